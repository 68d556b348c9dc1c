"""Which policy serves each task, and which are suspended."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from storage.tables.core import Base, Created, Id, Task


class PolicyChange(Base):
    """Rows are only ever added, and each policy's state is what they add up to."""

    __tablename__ = "policy_changes"
    id: Mapped[Id]
    policy: Mapped[str]
    """For a rollback, the policy that became active."""
    kind: Mapped[str]
    """`added`, `promote`, `rollback`, `suspend`, `resume` or `delete`."""
    task_id: Mapped[int | None] = mapped_column(ForeignKey("tasks.id"))
    fingerprint: Mapped[str | None]
    actor: Mapped[str]
    created_at: Mapped[Created]
    task: Mapped[Task | None] = relationship()
