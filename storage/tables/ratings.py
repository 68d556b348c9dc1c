"""Rating studies. An item from a logged stage holds masked text, and is erased with its patient."""

from datetime import datetime
from typing import Annotated, Any
from uuid import uuid4

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from storage.tables.core import Base, Created, Id, Prose, User, UserId

RandomId = Annotated[str, mapped_column(primary_key=True, default=lambda: uuid4().hex)]
"""Tells a browser nothing, and is never given out again after a deletion."""
StudyId = Annotated[str, mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))]
AssignmentId = Annotated[str, mapped_column(ForeignKey("assignments.id", ondelete="CASCADE"))]


class Study(Base):
    """`draft`, `open` or `closed`. Its design and items change only while it is a draft."""

    __tablename__ = "studies"
    id: Mapped[RandomId]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    task: Mapped[str]
    status: Mapped[str] = mapped_column(default="draft")
    design: Mapped[dict[str, Any]]
    sample: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """Where the items came from, with the systems, the size and the seed."""
    run: Mapped[str | None]
    """Names the one background job that may add policies' outputs."""
    problem: Mapped[Prose]
    """Why that job stopped."""
    created_at: Mapped[Created]
    opened_at: Mapped[datetime | None]


class StudyRater(Base):
    __tablename__ = "study_raters"
    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    briefed_at: Mapped[datetime | None]
    """When they had accepted the content warning and finished the practice round."""
    user: Mapped[User] = relationship()


class StudyReader(Base):
    """Somebody who has been shown the study's results, and so which system wrote what."""

    __tablename__ = "study_readers"
    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)


class StudyItem(Base):
    """A source text, with what a rater needs to judge a rewrite of it."""

    __tablename__ = "study_items"
    id: Mapped[Id]
    study_id: Mapped[StudyId] = mapped_column(index=True)
    stage_id: Mapped[int | None] = mapped_column(
        ForeignKey("stages.id", ondelete="CASCADE"), index=True
    )
    patient_id: Mapped[int | None] = mapped_column(
        ForeignKey("patients.id", ondelete="CASCADE"), index=True
    )
    label: Mapped[str]
    patient: Mapped[Prose]
    """A pseudonym, or the uploaded table's name for the patient."""
    source: Mapped[str]
    context: Mapped[Prose]
    earlier: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    authors: Mapped[list[str]] = mapped_column(default=list)
    """The name keys of those who may have written any of it."""
    awaited: Mapped[list[str]] = mapped_column(default=list)
    """The policies that have yet to give their output."""
    outputs: Mapped[list["StudyOutput"]] = relationship(
        order_by="StudyOutput.id", back_populates="item"
    )


class StudyOutput(Base):
    """One distinct text, credited to every system that wrote it; or an attention check."""

    __tablename__ = "study_outputs"
    id: Mapped[Id]
    item_id: Mapped[int] = mapped_column(
        ForeignKey("study_items.id", ondelete="CASCADE"), index=True
    )
    text: Mapped[str]
    systems: Mapped[list[str]]
    unchanged: Mapped[bool] = mapped_column(default=False)
    expected: Mapped[int | None]
    """The answer that an attention check asks for."""
    item: Mapped[StudyItem] = relationship(back_populates="outputs")


class Assignment(Base):
    """An output for one rater: `open`, `done`, `skipped`, or `moved` to somebody else."""

    __tablename__ = "assignments"
    __table_args__ = (
        UniqueConstraint("output_id", "user_id"),
        Index("ix_assignments_queue", "study_id", "user_id", "position", unique=True),
    )
    id: Mapped[RandomId]
    study_id: Mapped[StudyId]
    output_id: Mapped[int] = mapped_column(ForeignKey("study_outputs.id", ondelete="CASCADE"))
    user_id: Mapped[UserId]
    position: Mapped[int]
    state: Mapped[str] = mapped_column(default="open")
    skip_reason: Mapped[Prose]
    comment: Mapped[Prose]
    harmful: Mapped[bool] = mapped_column(default=False)
    seconds: Mapped[float] = mapped_column(default=0.0)
    """Active time in all."""
    output: Mapped[StudyOutput] = relationship()
    scores: Mapped[list["Score"]] = relationship(cascade="all, delete-orphan")


class Score(Base):
    """The one current value for a rater, an output and a question."""

    __tablename__ = "scores"
    __table_args__ = (CheckConstraint("value BETWEEN 1 AND 5", name="ck_scores_value"),)
    assignment_id: Mapped[AssignmentId] = mapped_column(primary_key=True)
    question: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[int]


class AnswerChange(Base):
    """Everything a rater did to an output, in order, with the time that each step took."""

    __tablename__ = "answer_changes"
    __table_args__ = (UniqueConstraint("assignment_id", "token"),)
    id: Mapped[Id]
    assignment_id: Mapped[AssignmentId]
    token: Mapped[str]
    """Made by the browser, so that a change which is sent twice is applied once."""
    change: Mapped[dict[str, Any]]
    seconds: Mapped[float]
    created_at: Mapped[Created]
