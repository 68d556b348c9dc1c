"""Many sessions at once, as plain objects that have the tables' attributes and cannot be saved.

The ORM's own objects take three times as long to load and to read.
"""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, cast
from weakref import proxy

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from storage.tables import core
from storage.tables.core import EditSession, Stage


class _Plain:
    committed_stages = EditSession.committed_stages
    current_outcomes = EditSession.current_outcomes


class Loader:
    """Reads within one transaction."""

    def __init__(self, db: Session) -> None:
        self.db = db
        self.users = {user.id: user for user in self._rows(core.User)}
        self.tasks = {task.id: task for task in self._rows(core.Task)}

    def sessions(self, ids: Sequence[str]) -> dict[str, EditSession]:
        """Those that exist, with everything that hangs from them."""
        # Asked of the ORM, which hides an unfinished import's sessions.
        ids = self.db.scalars(select(EditSession.id).where(EditSession.id.in_(ids))).all()
        if not ids:
            return {}
        sessions = self._rows(EditSession, EditSession.id.in_(ids))
        wanted = core.Patient.id.in_({session.patient_id for session in sessions})
        patients = {patient.id: patient for patient in self._rows(core.Patient, wanted)}
        stages = self._rows(Stage, Stage.session_id.in_(ids))
        stages.sort(key=lambda stage: stage.number)
        self._attach(sessions, "stages", stages, "session_id")
        for name, table in (("outcomes", core.Outcome), ("plan_changes", core.PlanChange)):
            self._attach(
                sessions, name, self._entries(table, table.session_id.in_(ids)), "session_id"
            )
        their_stages = select(Stage.id).where(Stage.session_id.in_(ids))
        logs: dict[str, Any] = {
            "rounds": core.Round,
            "decisions": core.Decision,
            "amendments": core.Amendment,
        }
        for name, log in logs.items():
            self._attach(
                stages, name, self._entries(log, log.stage_id.in_(their_stages)), "stage_id"
            )
        for session in sessions:
            session.patient, session.task = (
                patients[session.patient_id],
                self.tasks[session.task_id],
            )
            session.clinician = self.users[session.clinician_id]
            for stage in session.stages:
                # With no cycle, a batch is freed at once and the collector has nothing to do.
                stage.session, stage.author = proxy(session), self.users.get(stage.author_id)
        return {session.id: cast(EditSession, session) for session in sessions}

    def _rows(self, table: Any, *where: ColumnElement[bool]) -> list[Any]:
        """By id. The database would copy every row, with its texts, to sort them."""
        result = self.db.connection().execute(select(table.__table__).where(*where))
        names, rows = list(result.keys()), []
        for values in result.all():
            rows.append(row := _Plain())
            row.__dict__ = dict(zip(names, values, strict=True))
        return sorted(rows, key=attrgetter("id"))

    def _entries(self, table: Any, where: ColumnElement[bool]) -> list[Any]:
        entries = self._rows(table, where)
        for entry in entries:
            entry.user = self.users[entry.user_id]
        return entries

    @staticmethod
    def _attach(parents: list[Any], name: str, children: list[Any], key: str) -> None:
        of = defaultdict(list)
        for child in children:
            of[getattr(child, key)].append(child)
        for parent in parents:
            setattr(parent, name, of[parent.id])
