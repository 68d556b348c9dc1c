"""Starting, listing and cancelling retraining jobs."""

from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.access import Actor, audit, require
from collab.errors import Refused
from collab.names import name_key
from collab.policies import STARTER
from collab.policies.registry import check_new_name, find_policy
from collab.policies.state import active_policy
from collab.site import Site
from collab.tasks import task_named
from collab.training import MOST_SEED
from collab.training.gathering import Source
from collab.training.queue import enqueue
from collab.training.readiness import outline
from collab.training.turns import clear_killed
from storage.tables.core import now
from storage.tables.training import UNFINISHED, TrainingJob

MOST_UNFINISHED = 10
LISTED = 20


def start_training(
    site: Site,
    actor: Actor,
    name: str,
    task: str,
    snapshot: str | None = None,
    base: str | None = None,
    seed: Annotated[int, Field(ge=0, le=MOST_SEED)] = 0,
) -> str:
    """Queue a job for the server's worker, and return its id."""
    require(actor, "admin", "researcher")
    name = free_name(site, name)
    (lessons := outline(site, actor, task, snapshot)).check()
    source = Source(lessons.task.name, snapshot)
    job = add_job(site, actor, name, source, base_for(site, lessons.task.name, base), seed)
    enqueue(site, job.id)
    return job.id


def list_jobs(site: Site, actor: Actor) -> list[dict[str, Any]]:
    """The latest, newest first."""
    require(actor, "admin", "researcher")
    clear_killed(site)
    columns = [column for column in TrainingJob.__table__.c if column.name != "user_id"]
    latest = select(*columns).order_by(TrainingJob.ended_at.is_not(None))
    with site.database.read() as db:
        rows = db.execute(latest.order_by(TrainingJob.created_at.desc()).limit(LISTED))
        return [row._asdict() for row in rows]


def cancel_job(site: Site, actor: Actor, job_id: str) -> None:
    """From this moment it cannot add a policy. Its process sees that, and stops."""
    require(actor, "admin", "researcher")
    with site.database.write() as db:
        job = db.scalar(select(TrainingJob).filter_by(id=job_id).where(UNFINISHED))
        if job is None:
            raise Refused("That job has already ended.")
        job.state, job.ended_at = "cancelled", now()
        audit(db, actor, "cancel training", job.name)


def free_name(site: Site, name: str) -> str:
    """Refuses a name that a policy has, or that a job is about to give to one."""
    clear_killed(site)
    name = check_new_name(site, name)
    with site.database.read() as db:
        _check_no_job_makes(db, name)
    return name


def base_for(site: Site, task_name: str, base: str | None) -> str:
    """The policy named, or else the task's active one. A file may bring a task of its own."""
    if base is None:
        with site.database.read() as db:
            task = task_named(db, task_name)
            base = active_policy(db, task) if task else STARTER
    found = find_policy(site, base)
    if not found.is_for(task_name):
        raise Refused(
            f"The policy {found.name} is of the task {found.task}. "
            f"Start from one of the task {task_name}, or from {STARTER}."
        )
    return found.name


def add_job(
    site: Site, actor: Actor, name: str, source: Source, base: str, seed: int, state: str = "queued"
) -> TrainingJob:
    with site.database.write() as db:
        _check_no_job_makes(db, name)
        job = TrainingJob(
            name=name,
            task=source.task,
            base=base,
            seed=seed,
            source=source.kind,
            snapshot=source.snapshot,
            user_id=actor.id,
            started_by=actor.name,
            state=state,
            started_at=now() if state == "running" else None,
        )
        db.add(job)
        origin = f"snapshot {source.snapshot}" if source.snapshot else source.kind
        attested = " (consent attested)" if source.file else ""
        audit(db, actor, "start training", f"{name} from {base}, on the {origin}{attested}")
    return job


def _check_no_job_makes(db: Session, name: str) -> None:
    coming = db.scalars(select(TrainingJob.name).where(UNFINISHED)).all()
    if name_key(name) in map(name_key, coming):
        raise Refused(
            f"A job is already making a policy {name}. "
            "Take another name, or cancel that job on the Research page."
        )
    if len(coming) >= MOST_UNFINISHED:
        raise Refused(f"{len(coming)} jobs are waiting, which is the limit. Try again later.")
