"""Randomised comparisons, and each patient's arm."""

from datetime import datetime
from typing import Annotated, Any
from uuid import uuid4

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from storage.tables.core import Base, Created, Id, Task, UserId

TrialId = Annotated[int, mapped_column(ForeignKey("trials.id"))]


class Trial(Base):
    __tablename__ = "trials"
    id: Mapped[Id]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    task_id: Mapped[int] = mapped_column(ForeignKey("tasks.id"))
    protocol: Mapped[dict[str, Any]]
    """All that was frozen at the start. It never changes."""
    excluded: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """How many new patients were not randomised, by reason."""
    started_by: Mapped[str]
    created_at: Mapped[Created]
    stopped_at: Mapped[datetime | None]
    """When enrolment ended."""
    closed_at: Mapped[datetime | None]
    final_report: Mapped[dict[str, Any] | None]
    """Counts and estimates as they stood at the close. No patient is in it."""

    task: Mapped[Task] = relationship()
    arms: Mapped[list["TrialArm"]] = relationship(order_by="TrialArm.place", back_populates="trial")

    @property
    def randomised(self) -> int:
        return sum(arm.randomised for arm in self.arms)


class TrialArm(Base):
    __tablename__ = "trial_arms"
    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: uuid4().hex)
    """Never given out again, since a withdrawal's tally names it and outlives a restore."""
    trial_id: Mapped[TrialId]
    place: Mapped[int]
    """The control is 0."""
    policy: Mapped[str]
    randomised: Mapped[int] = mapped_column(default=0)
    """It outlives an erasure, so that the flow of patients still adds up."""

    trial: Mapped[Trial] = relationship(back_populates="arms")


class TrialBlock(Base):
    """The places left in a clinician's current block. Only the draw may read it."""

    __tablename__ = "trial_blocks"
    trial_id: Mapped[TrialId] = mapped_column(primary_key=True)
    clinician_id: Mapped[UserId] = mapped_column(primary_key=True)
    remaining: Mapped[list[str]]
    """Policies, in no meaningful order: each is drawn only when its patient arrives."""


class Enrolment(Base):
    """A patient's one randomisation."""

    __tablename__ = "enrolments"
    patient_id: Mapped[int] = mapped_column(
        ForeignKey("patients.id", ondelete="CASCADE"), primary_key=True
    )
    arm_id: Mapped[str] = mapped_column(ForeignKey("trial_arms.id"), index=True)
    clinician_id: Mapped[UserId]
    """Who recorded their consent. It is their stratum, whoever takes over later."""
    probability: Mapped[float]
    created_at: Mapped[Created]
    left_at: Mapped[datetime | None]

    arm: Mapped[TrialArm] = relationship()
