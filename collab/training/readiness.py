"""What there is to learn from, and what is still needed. Nothing is masked, so it is quick."""

from collections import defaultdict
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.access import Actor, require
from collab.research.selection import Selection, consenting
from collab.site import Site
from collab.tasks import DEFAULT_TASK, definition, find_task
from collab.training.gathering import snapshot_lessons
from collab.training.lessons import NOTHING_COMMITTED, Lessons
from models.policy.logs import LoggedSession, Logs
from models.policy.suggestion import Stage as Texts
from storage.tables.core import EditSession, Outcome, Stage


def training_data(
    site: Site, actor: Actor, task: str | None, snapshot: str | None = None
) -> dict[str, Any]:
    """`needed` is empty if a job can start."""
    lessons = outline(site, actor, task, snapshot)
    return {
        "counts": session_counts(lessons.logs()),
        "left_out": +lessons.left_out,
        "needed": lessons.lack(),
    }


def outline(site: Site, actor: Actor, task: str | None, snapshot: str | None) -> Lessons:
    """Good for counting the sessions, and for nothing else."""
    require(actor, "admin", "researcher")
    if snapshot is not None:
        return snapshot_lessons(site, actor, snapshot, task)
    with site.database.read() as db:
        return _without_texts(db, DEFAULT_TASK if task is None else task)


def session_counts(logs: Logs) -> dict[str, int]:
    observed = [session for session in logs.sessions if session.outcome is not None]
    return {
        "sessions": len(logs.sessions),
        "stages": sum(len(session.stages) for session in logs.sessions),
        "patients with an outcome": len({session.patient for session in observed}),
        "sessions with no outcome": len(logs.sessions) - len(observed),
    }


def _without_texts(db: Session, task_name: str) -> Lessons:
    task = definition(find_task(db, task_name))
    lessons = Lessons(task)
    where, lessons.left_out = consenting(db, Selection(task=task.name).conditions(db), ["training"])
    entries = select(Outcome.session_id, Outcome.value).join(EditSession).order_by(Outcome.id)
    outcomes = dict(db.execute(entries.where(*where, Outcome.kind == task.kind)).all())
    stages = select(Stage.session_id, Stage.phq9["total"].as_integer()).join(EditSession)
    totals = defaultdict(list)
    for session, total in db.execute(
        stages.where(*where, Stage.committed_at.is_not(None)).order_by(Stage.number)
    ):
        totals[session].append(total)
    for session, patient in db.execute(
        select(EditSession.id, EditSession.patient_id).where(*where)
    ):
        if not (own := totals[session]):
            lessons.left_out[NOTHING_COMMITTED] += 1
            continue
        baseline = next((total for total in own if total is not None), None)
        reward = task.reward(outcomes.get(session), baseline)
        lessons.sessions.append(LoggedSession((Texts(),) * len(own), reward, patient=str(patient)))
    return lessons
