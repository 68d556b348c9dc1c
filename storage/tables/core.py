"""The schema. What the policy offered, what the clinician chose and how the patient fared are
separate facts. Rounds, decisions, amendments, outcomes and changes are only ever added.
"""

from datetime import UTC, date, datetime
from typing import Annotated, Any
from uuid import uuid4

from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    ForeignKey,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """A moment in UTC. SQLite stores no zone, so it is put back on reading."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


Id = Annotated[int, mapped_column(primary_key=True)]
Created = Annotated[datetime, mapped_column(default=now)]
Prose = Annotated[str, mapped_column(Text, default="")]
UserId = Annotated[int, mapped_column(ForeignKey("users.id"))]
SessionId = Annotated[str, mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), index=True)]
StageId = Annotated[int, mapped_column(ForeignKey("stages.id", ondelete="CASCADE"), index=True)]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map = {
        str: Text,
        datetime: UtcTime,
        list[str]: JSON,
        list[dict[str, Any]]: JSON,
        dict[str, Any]: JSON,
    }


class SiteValue(Base):
    """A fact about this installation, such as the key behind its pseudonyms."""

    __tablename__ = "site_values"
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class User(Base):
    __tablename__ = "users"
    id: Mapped[Id]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    roles: Mapped[list[str]]
    password_hash: Mapped[str | None]
    disabled: Mapped[bool] = mapped_column(default=False)
    failed_sign_ins: Mapped[int] = mapped_column(default=0)
    blocked_until: Mapped[datetime | None]
    created_at: Mapped[Created]


class Token(Base):
    """A sign-in or a one-time link, by its hash. A link with no user creates the first admin."""

    __tablename__ = "tokens"
    digest: Mapped[str] = mapped_column(primary_key=True)
    purpose: Mapped[str]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    expires_at: Mapped[datetime]
    user: Mapped[User | None] = relationship()


class AuditEvent(Base):
    """Who did what. Holds names and ids, never clinical text."""

    __tablename__ = "audit_events"
    id: Mapped[Id]
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    created_at: Mapped[Created]


class Task(Base):
    __tablename__ = "tasks"
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    primary_outcome: Mapped[str]
    """The `Outcome.kind` that a policy learns from."""
    outcome_type: Mapped[str]
    outcome_label: Mapped[str]
    lowest: Mapped[float]
    highest: Mapped[float]
    higher_is_better: Mapped[bool]
    questions: Mapped[list[dict[str, Any]]]
    """Each has a `key` and a `text`. With none, a rating study asks its default questions."""
    locks: Mapped[list[str]]
    locked_phrases: Mapped[list[str]]
    created_at: Mapped[datetime | None] = mapped_column(default=now)


class Patient(Base):
    __tablename__ = "patients"
    id: Mapped[Id]
    code: Mapped[str]
    code_key: Mapped[str] = mapped_column(unique=True)
    cautions: Mapped[list[str]] = mapped_column(default=list)
    created_at: Mapped[Created]


class EditSession(Base):
    """One course of stages: `open`, `finished` or `abandoned`."""

    __tablename__ = "sessions"
    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: uuid4().hex)
    patient_id: Mapped[int] = mapped_column(ForeignKey("patients.id"), index=True)
    task_id: Mapped[int] = mapped_column(ForeignKey("tasks.id"))
    clinician_id: Mapped[UserId] = mapped_column(index=True)
    policy: Mapped[str]
    arm: Mapped[str | None]
    arm_probability: Mapped[float | None]
    """The chance with which the patient was assigned to the arm, if that was at random."""
    library_version: Mapped[int | None]
    """The last `LibraryChange.id` whose additions it gets, if its library is frozen."""
    status: Mapped[str] = mapped_column(default="open")
    planned_stages: Mapped[int | None]
    due_on: Mapped[date]
    end_reason: Mapped[Prose]
    created_at: Mapped[Created] = mapped_column(index=True)
    closed_at: Mapped[datetime | None]
    import_id: Mapped[str | None] = mapped_column(ForeignKey("imports.id"), index=True)

    patient: Mapped[Patient] = relationship()
    task: Mapped[Task] = relationship()
    clinician: Mapped[User] = relationship()
    stages: Mapped[list["Stage"]] = relationship(order_by="Stage.number", back_populates="session")
    outcomes: Mapped[list["Outcome"]] = relationship(order_by="Outcome.id")
    plan_changes: Mapped[list["PlanChange"]] = relationship(order_by="PlanChange.id")

    @property
    def committed_stages(self) -> list["Stage"]:
        return [stage for stage in self.stages if stage.committed_at]

    @property
    def current_outcomes(self) -> dict[str, "Outcome"]:
        """The latest entry of each kind, unless that entry withdrew the measure."""
        latest = {outcome.kind: outcome for outcome in self.outcomes}
        return {kind: outcome for kind, outcome in latest.items() if outcome.value is not None}


class PlanChange(Base):
    """A session's plan and status as they stood before the clinician changed them."""

    __tablename__ = "plan_changes"
    id: Mapped[Id]
    session_id: Mapped[SessionId]
    user_id: Mapped[UserId]
    old_status: Mapped[str]
    old_planned_stages: Mapped[int | None]
    old_end_reason: Mapped[Prose]
    created_at: Mapped[Created]
    user: Mapped[User] = relationship()


class Stage(Base):
    __tablename__ = "stages"
    __table_args__ = (UniqueConstraint("session_id", "number"),)
    id: Mapped[Id]
    session_id: Mapped[SessionId]
    number: Mapped[int]
    context: Mapped[Prose]
    phq9: Mapped[dict[str, Any]] = mapped_column(default=dict)
    text: Mapped[Prose]
    """The message as it stands: the working text until the commit, then the final."""
    draft: Mapped[Prose]
    """The clinician's own words, before any suggestion was accepted."""
    locked: Mapped[list[str]] = mapped_column(default=list)
    """Sentences the clinician locked, by their text, so that a lock survives edits around it."""
    revision: Mapped[int] = mapped_column(default=0)
    """Still 0 in a committed stage only if it was imported."""
    writer: Mapped[str | None]
    """The browser tab whose typing made this revision."""
    failed_asks: Mapped[int] = mapped_column(default=0)
    risk_found: Mapped[bool] = mapped_column(default=False)
    """A policy found language about suicide or self-harm in it."""
    opened_at: Mapped[Created]
    first_typed_at: Mapped[datetime | None]
    committed_at: Mapped[datetime | None]
    author_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """Who committed it."""
    sent: Mapped[bool | None]
    planned_stages: Mapped[int | None]
    """The session's plan at the commit."""
    cautions: Mapped[list[str]] = mapped_column(default=list)
    """The patient's cautions at the commit."""
    final_q: Mapped[float | None]
    final_q_fingerprint: Mapped[str | None]

    session: Mapped[EditSession] = relationship(back_populates="stages")
    author: Mapped[User | None] = relationship()
    rounds: Mapped[list["Round"]] = relationship(order_by="Round.id")
    decisions: Mapped[list["Decision"]] = relationship(order_by="Decision.id")
    amendments: Mapped[list["Amendment"]] = relationship(order_by="Amendment.id")


class Round(Base):
    """One request to the policy and its whole answer."""

    __tablename__ = "rounds"
    id: Mapped[Id]
    stage_id: Mapped[StageId]
    user_id: Mapped[UserId]
    policy: Mapped[str]
    fingerprint: Mapped[str]
    library_version: Mapped[int]
    """The last `LibraryChange.id` in force."""
    request: Mapped[dict[str, Any]]
    suggestion: Mapped[dict[str, Any]]
    shown: Mapped[bool]
    """False if the stage had changed, or the policy was suspended, before the answer came."""
    asked_at: Mapped[datetime]
    answered_at: Mapped[Created]
    user: Mapped[User] = relationship()


class Decision(Base):
    """What the clinician did with a round."""

    __tablename__ = "decisions"
    id: Mapped[Id]
    stage_id: Mapped[StageId]
    round_id: Mapped[int] = mapped_column(ForeignKey("rounds.id", ondelete="CASCADE"), index=True)
    user_id: Mapped[UserId]
    kind: Mapped[str]
    candidate: Mapped[int | None]
    """Its place on screen, from 0."""
    edits: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    """All the round's edits that are in the message after an acceptance."""
    text_before: Mapped[Prose]
    text_after: Mapped[Prose]
    note: Mapped[Prose]
    created_at: Mapped[Created]
    user: Mapped[User] = relationship()


class Amendment(Base):
    """What a committed stage said before it was corrected."""

    __tablename__ = "amendments"
    id: Mapped[Id]
    stage_id: Mapped[StageId]
    user_id: Mapped[UserId]
    old_text: Mapped[Prose]
    old_sent: Mapped[bool]
    reason: Mapped[Prose]
    created_at: Mapped[Created]
    user: Mapped[User] = relationship()


class Outcome(Base):
    """A raw measure. A later row of the same kind corrects it; a missing value withdraws it."""

    __tablename__ = "outcomes"
    id: Mapped[Id]
    session_id: Mapped[SessionId]
    user_id: Mapped[UserId]
    kind: Mapped[str]
    value: Mapped[float | None]
    observed_on: Mapped[date]
    created_at: Mapped[Created]
    user: Mapped[User] = relationship()


class LibraryChange(Base):
    """A library text added or retired. The latest change to a text holds."""

    __tablename__ = "library_changes"
    id: Mapped[Id]
    text: Mapped[str]
    replaces: Mapped[Prose]
    retired: Mapped[bool]
    created_at: Mapped[Created]
