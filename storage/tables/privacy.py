"""What patients agreed to, what went wrong for them, and what is left of those who withdrew."""

from datetime import date
from typing import Annotated, Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from storage.tables.core import Base, Created, Id, Prose, SessionId

PatientId = Annotated[int, mapped_column(ForeignKey("patients.id", ondelete="CASCADE"), index=True)]


class Consent(Base):
    """A patient's three answers. Rows are only ever added, and the last one added holds."""

    __tablename__ = "consents"
    id: Mapped[Id]
    patient_id: Mapped[PatientId]
    training: Mapped[bool]
    rating: Mapped[bool]
    export: Mapped[bool]
    given_on: Mapped[date]
    basis: Mapped[str]
    """`asked` for the patient's own answers, `attested` where someone vouched for many at once."""
    recorded_by: Mapped[str]
    created_at: Mapped[Created]


class AdverseEvent(Base):
    """Harm to a patient during or after a session, whose arm it counts against."""

    __tablename__ = "adverse_events"
    id: Mapped[Id]
    session_id: Mapped[SessionId]
    occurred_on: Mapped[date]
    kind: Mapped[str]
    serious: Mapped[bool]
    related: Mapped[str]
    description: Mapped[Prose]
    recorded_by: Mapped[str]
    retracted_by: Mapped[str | None]
    created_at: Mapped[Created]


class HiddenPhrase(Base):
    """Words that a clinician asked to have masked in all of a patient's texts."""

    __tablename__ = "hidden_phrases"
    id: Mapped[Id]
    patient_id: Mapped[PatientId]
    session_id: Mapped[SessionId]
    """Only this session's clinicians may read or remove it."""
    text: Mapped[str]
    created_at: Mapped[Created]


class EntityReading(Base):
    """The entity model's answer on one doubtful word, filed under a keyed hash of the question."""

    __tablename__ = "entity_readings"
    id: Mapped[Id]
    patient_id: Mapped[PatientId]
    digest: Mapped[str] = mapped_column(index=True)
    kind: Mapped[str]


class Withdrawal(Base):
    """All that stays of an erased patient, so that an old file cannot bring them back."""

    __tablename__ = "withdrawals"
    id: Mapped[Id]
    pseudonym: Mapped[str]
    tallies: Mapped[list[dict[str, Any]]]
    """Their share of the adverse-event counts, since harm is a common reason to withdraw."""
    scrubbed: Mapped[bool] = mapped_column(default=False)
    """The files have been rewritten, so the deleted rows cannot be recovered from them."""
    created_at: Mapped[Created]
