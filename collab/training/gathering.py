"""One task's `Logs`: masked, and only of patients who consent to training."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from collab.access import Actor, require
from collab.errors import Refused
from collab.names import name_key
from collab.privacy.consent import consents_to
from collab.privacy.pseudonyms import Pseudonyms
from collab.research.incoming import Options
from collab.research.selection import Selection, chosen_sessions
from collab.research.snapshots import list_snapshots, snapshot_sessions
from collab.site import Site
from collab.tasks import DEFAULT_TASK, definition, find_task
from collab.training.from_file import file_lessons
from collab.training.lessons import UNREAD, Lessons
from collab.training.rated import add_ratings
from models.policy.logs import Logs
from storage.tables.core import Patient
from storage.tables.privacy import Withdrawal


@dataclass(frozen=True)
class Source:
    """The database as it stands, unless a snapshot or a file is named."""

    task: str | None = None
    """By default the snapshot's or the file's own, or else the default task."""
    snapshot: str | None = None
    file: Path | None = None
    reading: Options | None = None
    """How to read the file."""

    @property
    def kind(self) -> str:
        return "file" if self.file else "database" if self.snapshot is None else "snapshot"


@dataclass(frozen=True)
class Gathered:
    logs: Logs
    left_out: dict[str, int]
    """How many things are missing from the logs, by reason."""
    remarks: list[str]
    """The same in words, and how a file was read."""
    last_withdrawal: int
    """The id of the latest before the gathering began."""

    def check_consent(self, db: Session) -> None:
        """Refuse if one of the patients has withdrawn or refused training since."""
        since = select(Withdrawal.pseudonym).where(Withdrawal.id > self.last_withdrawal)
        refusing = db.scalars(select(Patient.code).where(~consents_to("training", Patient.id)))
        gone = {*map(Pseudonyms.of(db).patient, refusing), *db.scalars(since)}
        if gone and not gone.isdisjoint(self.logs.patients):
            raise Refused(
                "A patient withdrew, or refused training, after their sessions had been read. "
                "Nothing that was learned is kept. Retrain again, which leaves them out."
            )


def gather(site: Site, actor: Actor, source: Source) -> Gathered:
    """Refuses, with what is needed, if there is too little to learn from."""
    require(actor, "admin", "researcher")
    with site.database.read() as db:
        last_withdrawal = db.scalar(select(func.max(Withdrawal.id))) or 0
    if source.file:
        options = (source.reading or Options()).model_copy(update={"task": source.task})
        lessons = file_lessons(site, source.file, options)
    elif source.snapshot is not None:
        lessons = snapshot_lessons(site, actor, source.snapshot, source.task)
    else:
        lessons = _log_lessons(site, actor, source.task)
    lessons.check()
    return Gathered(lessons.logs(), dict(+lessons.left_out), lessons.remarks(), last_withdrawal)


def snapshot_lessons(site: Site, actor: Actor, name: str, task: str | None) -> Lessons:
    """A snapshot holds no ratings, and none are added, so it teaches the same at any time."""
    identified = [each["name"] for each in list_snapshots(site, actor) if each["identified"]]
    if name_key(name) in map(name_key, identified):
        raise Refused("That snapshot is identified. A policy learns only from a masked one.")
    with snapshot_sessions(site, actor, name, ["training"], identified=False) as chosen:
        lessons = _no_lessons(site, chosen.selection.task if task is None else task)
        for _, record in chosen.records:
            lessons.add(record)
    lessons.left_out.update({**chosen.left_out, UNREAD: chosen.masked_unread})
    return lessons


def _log_lessons(site: Site, actor: Actor, task: str | None) -> Lessons:
    lessons = _no_lessons(site, task)
    selection = Selection(task=lessons.task.name)
    with chosen_sessions(site, actor, selection, ["training"], logged=True) as chosen:
        with site.database.read() as db:
            add_ratings(db, lessons)
        for _, record in chosen.records:
            lessons.add(record)
    lessons.left_out.update({**chosen.left_out, UNREAD: chosen.masked_unread})
    return lessons


def _no_lessons(site: Site, task: str | None) -> Lessons:
    with site.database.read() as db:
        return Lessons(definition(find_task(db, DEFAULT_TASK if task is None else task)))
