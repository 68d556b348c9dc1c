"""A job from its start to its end, in the command's process or in one that the worker started."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sqlalchemy.orm import Session

from collab.access import COMMAND_LINE, Actor, require
from collab.errors import Refused, log_failure
from collab.policies.registry import add_policy, find_policy
from collab.site import Site
from collab.training.gathering import Gathered, Source, gather
from collab.training.jobs import add_job, base_for, free_name
from collab.training.lessons import in_words
from collab.training.readiness import outline, session_counts
from collab.training.turns import fail, turn
from collab.training.watching import Watch
from models.policy.logs import CannotTrain, Progress
from storage.database import StorageError
from storage.tables.core import User, now
from storage.tables.training import TrainingJob

STOPPED = "It was stopped before it finished, with the server, worker or command that ran it."


def train(
    site: Site,
    actor: Actor,
    name: str,
    source: Source,
    base: str | None = None,
    seed: int = 0,
    tell: Callable[[str], object] = lambda news: None,
    progress: Progress = lambda *_: None,
) -> str:
    """Run a job here and now, and return the new policy's name. What is wrong is refused first."""
    require(actor, "admin", "researcher")
    name = free_name(site, name)
    if base is not None:
        find_policy(site, base)
    if source.kind == "database":
        outline(site, actor, source.task, None).check()
    gathered = gather(site, actor, source)
    tell(f"To learn from: {in_words(_counts(gathered))}.")
    for remark in gathered.remarks:
        tell(remark)
    source = replace(source, task=gathered.logs.task)
    with turn(site, lambda: tell("Waiting for another job to end.")) as out:
        base = base_for(site, gathered.logs.task, base)
        job = add_job(site, actor, free_name(site, name), source, base, seed, state="running")
        _run(site, job, out, lambda _: (actor, gathered), progress)
    with site.database.read() as db:
        job = db.get_one(TrainingJob, job.id)
    if job.state != "finished":
        raise Refused(f"No policy was made. {job.problem or 'The job was cancelled.'}")
    return name


def run_queued(site: Site, job_id: str) -> None:
    """Does nothing if the job was cancelled, has been run, or was removed by a restore."""

    def prepare(job: TrainingJob) -> tuple[Actor, Gathered]:
        actor = _as_they_are_now(site, job.user_id)
        return actor, gather(site, actor, Source(job.task, job.snapshot))

    with turn(site) as out:
        with site.database.write() as db:
            job = db.get(TrainingJob, job_id)
            if job is None or job.state != "queued":
                return
            job.state, job.started_at = "running", now()
        _run(site, job, out, prepare, lambda *_: None)


def _run(
    site: Site,
    job: TrainingJob,
    out: Path,
    prepare: Callable[[TrainingJob], tuple[Actor, Gathered]],
    progress: Progress,
) -> None:
    """However it ends, the job's row says so."""
    watch = Watch(site, job.id)

    def report(title: str, done: int, total: int, loss: float | None) -> None:
        watch.progress(title, done, total, loss)
        progress(title, done, total, loss)

    def finish(db: Session) -> None:
        """In the transaction that adds the policy, so nothing can come between the two."""
        row = db.get_one(TrainingJob, job.id)
        if row.state != "running":
            raise Refused("The job has ended.")
        gathered.check_consent(db)
        row.state, row.ended_at, row.progress = "finished", now(), watch.view()

    try:
        with watch.watching():
            watch.progress("Reading and masking the sessions", 0, 1, None)
            actor, gathered = prepare(job)
            watch.gathered = gathered
            with site.database.write() as db:
                counts = {"gathered": _counts(gathered), "left_out": gathered.left_out}
                db.get_one(TrainingJob, job.id).counts = counts
            _learn(site, job, gathered, out, report)
        add_policy(site, actor, out, job.name, finish)
    except KeyboardInterrupt:
        fail(site, job.id, STOPPED)
    except (Refused, CannotTrain, StorageError) as refusal:
        fail(site, job.id, str(refusal))
    except Exception as error:
        log_failure("Retraining", error)
        # Any other message may quote a patient.
        cause = isinstance(error, OSError) and error.strerror or type(error).__name__
        fail(site, job.id, f"It failed unexpectedly ({cause}). The log says where.")


def _learn(site: Site, job: TrainingJob, gathered: Gathered, out: Path, report: Progress) -> None:
    report("Loading", 0, 1, None)
    from models.policy.training.retrain import retrain  # imports torch

    provenance = {
        "job": job.id,
        "source": job.source,
        "snapshot": job.snapshot,
        "left_out": gathered.left_out,
        "trained_by": job.started_by,
    }
    base = find_policy(site, job.base)
    retrain(gathered.logs, base.folder, base.name, out, job.seed, provenance, report)


def _counts(gathered: Gathered) -> dict[str, int]:
    logs = gathered.logs
    feedback = {"corrections": len(logs.corrections), "flags and ratings": len(logs.verdicts)}
    return session_counts(logs) | feedback


def _as_they_are_now(site: Site, user_id: int | None) -> Actor:
    """They may have lost their role or their account while the job waited."""
    if user_id is None:
        return COMMAND_LINE
    with site.database.read() as db:
        user = db.get_one(User, user_id)
        return Actor(user.id, user.name, frozenset(() if user.disabled else user.roles))
