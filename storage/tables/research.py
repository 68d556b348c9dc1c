"""Imports, snapshots, and the figures behind the Research page's charts."""

from datetime import datetime
from typing import Annotated, Any
from uuid import uuid4

from sqlalchemy import ForeignKey, event, select
from sqlalchemy.orm import Mapped, ORMExecuteState, Session, mapped_column, with_loader_criteria

from storage.tables.core import Base, Created, EditSession, Id, SessionId

RandomId = Annotated[str, mapped_column(primary_key=True, default=lambda: uuid4().hex)]


class Import(Base):
    """A file's sessions arrive in many short transactions, and are hidden until the last."""

    __tablename__ = "imports"
    id: Mapped[RandomId]
    alive_at: Mapped[datetime | None]
    """When it last wrote. None once it has been given up."""
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]


_UNFINISHED = select(Import.id).where(Import.finished_at.is_(None))
_WHOLE_IMPORTS_ONLY = with_loader_criteria(
    EditSession,
    EditSession.import_id.is_(None) | EditSession.import_id.not_in(_UNFINISHED),
    include_aliases=True,
    propagate_to_loaders=False,
)


@event.listens_for(Session, "do_orm_execute")
def _hide_unfinished_imports(state: ORMExecuteState) -> None:
    """Applies to every query of sessions, so that no reader has to remember it."""
    if state.is_select and not state.is_column_load and not state.is_relationship_load:
        state.statement = state.statement.options(_WHOLE_IMPORTS_ONLY)


class Snapshot(Base):
    __tablename__ = "snapshots"
    id: Mapped[RandomId]
    name: Mapped[str | None] = mapped_column(unique=True)
    """None until all its records are stored."""
    identified: Mapped[bool]
    selection: Mapped[dict[str, Any]]
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    created_at: Mapped[Created]


class SnapshotRecord(Base):
    """A session as it was exported then. It goes with the session when a patient is erased."""

    __tablename__ = "snapshot_records"
    id: Mapped[Id]
    snapshot_id: Mapped[str] = mapped_column(
        ForeignKey("snapshots.id", ondelete="CASCADE"), index=True
    )
    session_id: Mapped[SessionId]
    record: Mapped[dict[str, Any]]


class StageMeasures(Base):
    """What a committed stage's rounds and decisions add up to, so charts need not read them."""

    __tablename__ = "stage_measures"
    stage_id: Mapped[int] = mapped_column(
        ForeignKey("stages.id", ondelete="CASCADE"), primary_key=True
    )
    revision: Mapped[int]
    """The stage's revision when it was measured."""
    offered: Mapped[bool]
    accepted: Mapped[bool]
    edit_distance: Mapped[int | None]
    flags: Mapped[int]
    draft_q: Mapped[float | None]
    draft_q_fingerprint: Mapped[str | None]
