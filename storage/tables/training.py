"""Retraining jobs. A row holds names, counts and losses, and never a patient's text."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from storage.tables.core import Base, Created, Prose
from storage.tables.research import RandomId


class TrainingJob(Base):
    """`queued`, `running`, and then `finished`, `failed` or `cancelled`."""

    __tablename__ = "training_jobs"
    id: Mapped[RandomId]
    name: Mapped[str]
    """Of the policy that it makes."""
    task: Mapped[str]
    base: Mapped[str]
    seed: Mapped[int] = mapped_column(BigInteger)
    source: Mapped[str]
    """`database`, `snapshot` or `file`."""
    snapshot: Mapped[str | None]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """None for the command line."""
    started_by: Mapped[str]
    state: Mapped[str] = mapped_column(index=True)
    progress: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The step under way, and the loss curves so far."""
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """What was gathered, and what was left out."""
    problem: Mapped[Prose]
    created_at: Mapped[Created]
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]


UNFINISHED = TrainingJob.state.in_(["queued", "running"])
