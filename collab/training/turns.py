"""One job runs at a time: the one whose process holds a file lock, which any death releases.

So a job that is marked as running while the lock is free has been killed.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.access import Actor, audit
from collab.errors import Refused
from collab.policies.folders import Found
from collab.site import Site
from storage.tables.core import now
from storage.tables.policies import PolicyChange
from storage.tables.training import UNFINISHED, TrainingJob

KILLED = "It was stopped before it finished: its process was killed, or ran out of memory."


def training_folder(site: Site) -> Path:
    """Holds the queue, the lock and the policy being written, outside what is backed up."""
    (folder := site.home / "training").mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def turn(site: Site, on_waiting: Callable[[], object] = lambda: None) -> Iterator[Path]:
    """Wait until no job is running. Yields a path to write at, which is removed afterwards."""
    lock = _lock(site)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        on_waiting()
        lock.acquire(poll_interval=0.5)
    try:
        _clear(site)
        yield _work(site)
    finally:
        _clear(site)
        lock.release()


def clear_killed(site: Site) -> None:
    """Mark a killed job as failed, and remove what it had written."""
    with suppress(Timeout), _lock(site).acquire(timeout=0):
        _clear(site)


def fail(site: Site, job_id: str, problem: str) -> None:
    """Does nothing to a job that has ended."""
    with site.database.write() as db:
        if job := db.scalar(select(TrainingJob).filter_by(id=job_id).where(UNFINISHED)):
            job.state, job.problem, job.ended_at = "failed", problem, now()
            audit(db, Actor(job.user_id, job.started_by, frozenset()), "training failed", job.name)


def _clear(site: Site) -> None:
    with site.database.read() as db:
        killed = db.scalars(select(TrainingJob.id).filter_by(state="running")).all()
        written = [_work(site), *_unrecorded(site, db)]
    for folder in written:
        shutil.rmtree(folder, ignore_errors=True)
    for job_id in killed:
        fail(site, job_id, KILLED)


def _unrecorded(site: Site, db: Session) -> Iterator[Path]:
    """The policies whose job died after moving them into place, and before recording that."""
    unknown = TrainingJob.name.not_in(select(PolicyChange.policy))
    for job_id, name in db.execute(select(TrainingJob.id, TrainingJob.name).where(unknown)):
        with suppress(Refused):
            found = Found.at(site.folder.policies / name, name)
            if found.provenance.get("job") == job_id:  # else somebody copied it in
                yield found.folder


def _lock(site: Site) -> FileLock:
    return FileLock(training_folder(site) / "lock", mode=0o600)


def _work(site: Site) -> Path:
    return training_folder(site) / "work"
