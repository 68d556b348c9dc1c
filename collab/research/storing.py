"""Storing an import whole or not at all, without keeping a clinician's save waiting.

SQLite has one writer at a time, so an import writes in short transactions and rests between them.
Its sessions are hidden until it has finished. If it fails it removes them, and if it is killed
the next import does.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from collab.errors import Refused
from collab.research.incoming import NewSession
from collab.site import Site
from storage.tables.core import EditSession, Patient, Task, User, now
from storage.tables.research import Import

SILENCE = timedelta(seconds=10)
"""An import that has not written for this long is taken to have been killed."""
CHUNK = 1000


def chunks(sessions: Iterable[NewSession]) -> Iterator[list[NewSession]]:
    """About a transaction's worth each. A round is several times the size of a stage."""
    chunk, size = [], 0
    for session in sessions:
        chunk.append(session)
        size += 1 + sum(1 + 4 * len(stage.rounds) for stage in session.stages)
        if size >= CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


@contextmanager
def turn_to_import(site: Site) -> Iterator[Import]:
    """Wait for any other import. Unless the block sets `finished_at`, what it wrote is removed."""
    while not (run := _claim(site)):
        time.sleep(0.5)
    try:
        with site.database.read() as db:
            killed = db.scalars(select(Import).where(Import.alive_at.is_(None))).all()
        for other in killed:
            _remove(other, Steps(site, run))
        yield run
    finally:
        with site.database.write() as db:
            unfinished = update(Import).where(Import.id == run.id, Import.finished_at.is_(None))
            failed = db.connection().execute(unfinished.values(alive_at=None)).rowcount
        if failed:
            _remove(run, Steps(site, None))


class Steps:
    """Short transactions, with a rest after each in which other writers get their turn."""

    def __init__(self, site: Site, run: Import | None) -> None:
        self.site, self.run, self._rested_at = site, run, 0.0

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Whatever the caller did since the last, such as reading its file, counts as rest."""
        time.sleep(max(self._rested_at - time.monotonic(), 0))
        with self.site.database.write() as db:
            began = time.monotonic()
            if self.run:
                alive = update(Import).where(Import.id == self.run.id, Import.alive_at.is_not(None))
                if not db.connection().execute(alive.values(alive_at=now())).rowcount:
                    raise Refused(
                        "The import stalled, so it was given up. Nothing was added. Try again."
                    )
            yield db
        ended = time.monotonic()
        self._rested_at = ended + min((ended - began) / 2, 0.1)


def imported_since(site: Site, moment: datetime) -> bool:
    with site.database.read() as db:
        return bool(db.scalar(select(exists().where(Import.finished_at >= moment))))


def _claim(site: Site) -> Import | None:
    with site.database.write() as db:
        others = db.scalars(select(Import).where(Import.finished_at.is_(None))).all()
        if any(other.alive_at and abs(now() - other.alive_at) < SILENCE for other in others):
            return None
        for other in others:
            other.alive_at = None
        db.add(run := Import(alive_at=now()))
    return run


def _remove(failed: Import, steps: Steps) -> None:
    """The patients, users and tasks that it created are known by having its own `created_at`."""
    its = select(EditSession.id).where(EditSession.import_id == failed.id).limit(CHUNK // 4)
    sessions = delete(EditSession).where(EditSession.id.in_(its)).returning(EditSession.patient_id)
    unused = delete(Patient).where(
        Patient.created_at == failed.created_at,
        ~exists().where(EditSession.patient_id == Patient.id),
    )
    while True:
        with steps.write() as db:
            execute = db.connection().execute
            if patients := execute(sessions).scalars().all():
                execute(unused.where(Patient.id.in_(patients)))
                continue
            made = execute(select(User.id, User.roles).where(User.created_at == failed.created_at))
            for user_id in [user_id for user_id, roles in made if not roles]:
                execute(delete(User).where(User.id == user_id))
            in_use = exists().where(EditSession.task_id == Task.id)
            execute(delete(Task).where(Task.created_at == failed.created_at, ~in_use))
            execute(delete(Import).where(Import.id == failed.id))
            return
