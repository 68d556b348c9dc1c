"""Outcomes that arrive after their sessions, in a table of `session` and `outcome`."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import exists, insert, select
from sqlalchemy.orm import Session

from collab.access import Actor, audit
from collab.errors import Refused
from collab.research.columns import Columns, Values, bad_cell, outcomes_in
from collab.research.incoming import Options
from collab.research.inserting import user_ids
from collab.research.selection import by_pseudonym
from collab.site import Site
from collab.tasks import definition, find_task
from storage.files.writer import batches
from storage.tables.core import EditSession, Outcome, Stage, Task, now

Key = tuple[str, str]
"""A session and a kind of measure."""


def import_outcomes(
    site: Site, actor: Actor, columns: Columns, options: Options, dry_run: bool
) -> Counter[str]:
    """Counts the measures that are `new`, `corrected` and `known`. A blank cell changes nothing."""
    with site.database.read() as db:
        stated = _stated(db, columns, options.task)
        newest = db.scalar(select(Outcome.id).order_by(Outcome.id.desc()).limit(1)) or 0
        held = _held(db, sorted({session for session, _ in stated}))
    counts: Counter[str] = Counter()
    rows = []
    for key, (values, row) in stated.items():
        before = held.get(key)
        change = "new" if before is None else "known" if before == row["value"] else "corrected"
        if change == "corrected" and not options.correct:
            raise Refused(
                f"{values['place']}: Session {values['session']} already has another outcome. "
                "To replace it, allow corrections (--correct); the earlier entry is kept."
            )
        counts[change] += 1
        if change != "known":
            rows.append(row)
    if rows and not dry_run:
        # Everything was checked beforehand, so that the one transaction is short.
        with site.database.write() as db:
            since = select(Outcome.session_id, Outcome.kind).where(Outcome.id > newest)
            if not stated.keys().isdisjoint(db.execute(since)):
                raise Refused(
                    "One of these outcomes has just been recorded. Import the file again."
                )
            user_id = actor.id or user_ids(db, [], now())[None]
            db.connection().execute(insert(Outcome).values(user_id=user_id, created_at=now()), rows)
            audit(db, actor, "import outcomes", f"{len(rows)} outcomes")
    return counts


def _stated(
    db: Session, columns: Columns, task_name: str | None
) -> dict[Key, tuple[Values, dict[str, Any]]]:
    """Each measure's row in the file and in the database. A pseudonym names a session too."""
    tasks = {task.id: definition(task) for task in db.scalars(select(Task))}
    begun = exists().where(Stage.session_id == EditSession.id, Stage.committed_at.is_not(None))
    randomised = EditSession.arm_probability.is_not(None)
    listed = select(EditSession.id, EditSession.task_id).where(begun | randomised)
    if task_name:
        listed = listed.where(EditSession.task_id == find_task(db, task_name).id)
    task_of, real_ids = dict(db.execute(listed).all()), by_pseudonym(db)
    stated: dict[Key, tuple[Values, dict[str, Any]]] = {}
    for values in columns.rows():
        if "session" not in values:
            raise bad_cell(values, "session", "must not be empty")
        session = real_ids.get(values["session"], values["session"])
        if session not in task_of:
            within = f" in the task {task_name}" if task_name else ""
            problem = (
                f"is {session}, but no such session{within} has a committed stage. "
                f"{columns.table.headers_found()} With no `draft`, it is a file of outcomes alone"
            )
            raise bad_cell(values, "session", problem)
        for outcome in outcomes_in(values, tasks[task_of[session]]):
            row = {
                "session_id": session,
                "kind": outcome.kind,
                "value": outcome.value,
                "observed_on": outcome.observed_on or date.today(),
            }
            earlier, first = stated.setdefault((session, outcome.kind), (values, row))
            if first["value"] != outcome.value:
                problem = (
                    f"differs from {earlier['place'].lower()}, for session {values['session']}"
                )
                raise bad_cell(values, "outcome", problem)
    return stated


def _held(db: Session, sessions: Sequence[str]) -> dict[Key, float | None]:
    entries = select(Outcome.session_id, Outcome.kind, Outcome.value).order_by(Outcome.id)
    return {
        (session, kind): value
        for batch in batches(sessions, 1000)
        for session, kind, value in db.execute(entries.where(Outcome.session_id.in_(batch)))
    }
