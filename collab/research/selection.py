"""Which sessions a researcher is looking at, and their records. The page, exports, snapshots and
training all choose through here, so their counts agree and consent is checked once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from collab.access import Actor, require
from collab.errors import Refused
from collab.privacy.consent import (
    Purpose,
    consents_to,
    current_consents,
    explain_left_out,
    left_out,
)
from collab.privacy.masking import Masker, masking
from collab.privacy.pseudonyms import Pseudonyms
from collab.records import Record, add_choices, add_log, committed, session_record
from collab.research.loading import Loader
from collab.research.masked import mask_record
from collab.site import Site
from collab.tasks import definition, find_task
from storage.files.rows import MAX_ROWS
from storage.files.writer import batches
from storage.tables.core import EditSession, Stage, now
from storage.tables.privacy import AdverseEvent, HiddenPhrase

Status = Literal["open", "finished", "abandoned"]
Logged = bool | Literal["choices"]
"""Whether records have their rounds and decisions, or of those only what was offered and chosen."""
Conditions = list[ColumnElement[bool]]
Day = Annotated[date, Field(lt=date(9999, 1, 1))]
COUNTS = ("sessions", "stages", "with_outcome", "open", "finished", "abandoned")
BATCH = 200
PATIENTS_AT_ONCE = 8_000
"""Many, since the entity model takes twice as long over a word that it is asked about alone."""


class Selection(BaseModel):
    """`since` and `until` are the first and the last day, in UTC, on which a session began."""

    task: str | None = None
    since: Day | None = None
    until: Day | None = None
    status: Status | None = None
    policy: str | None = None

    def allowed_to(self, actor: Actor) -> "Selection":
        """Whole months, unless an admin asks: single days would give away a shifted date."""
        require(actor, "admin", "researcher")
        if self.since and self.until and self.since > self.until:
            raise Refused("The first date is after the last. Change one of them.")
        if "admin" in actor.roles:
            return self
        since = self.since and self.since.replace(day=1)
        after = self.until and (self.until.replace(day=1) + timedelta(days=31)).replace(day=1)
        return self.model_copy(
            update={"since": since, "until": after and after - timedelta(days=1)}
        )

    def conditions(self, db: Session) -> Conditions:
        where: Conditions = []
        if self.task is not None:
            where.append(EditSession.task_id == find_task(db, self.task).id)
        if self.since:
            where.append(EditSession.created_at >= datetime.combine(self.since, time.min, UTC))
        if self.until:
            where.append(EditSession.created_at <= datetime.combine(self.until, time.max, UTC))
        if self.status:
            where.append(EditSession.status == self.status)
        if self.policy is not None:
            where.append(EditSession.policy == self.policy)
        return where


@dataclass
class Chosen:
    """Records, to be read once, each with its real session id."""

    records: Iterator[tuple[str, Record]]
    selection: Selection
    left_out: Counter[str]
    """How many things are missing from the records, by reason."""
    as_of: datetime = field(default_factory=now)
    masked_unread: int = 0
    """Doubtful words masked without asking the model. Known once the records have been read."""


@contextmanager
def chosen_sessions(
    site: Site,
    actor: Actor,
    selection: Selection,
    purposes: Sequence[Purpose],
    identified: bool = False,
    logged: Logged = False,
) -> Iterator[Chosen]:
    """The sessions whose patients consent to all the purposes, as they stand at one moment.

    A record has its `stages`, and a `reward` from 0 to 1 or None. With `logged` it also has the
    rounds and decisions.
    """
    selection = selection.allowed_to(actor)
    if identified:
        require(actor, "admin")
    with nullcontext() if identified else masking(site) as masker, site.database.read() as db:
        where, missing = consenting(db, selection.conditions(db), purposes)
        _check_size(db, where)
        listed = select(EditSession.id, EditSession.patient_id).where(*where)
        in_order = listed.order_by(EditSession.patient_id, EditSession.created_at, EditSession.id)
        sessions = db.execute(in_order).all()
        records = records_of(db, sessions, masker, logged)
        chosen = Chosen(records, selection, missing)
        yield chosen
        chosen.masked_unread = masker.unread if masker else 0


def _check_size(db: Session, where: Conditions) -> None:
    """No more than can be imported again, and than a worksheet holds."""
    written_in = Stage.committed_at.is_not(None) | Stage.first_typed_at.is_not(None)
    stages = select(func.count(Stage.id)).join(EditSession).where(*where, written_in)
    if db.scalars(stages).one() > MAX_ROWS:
        raise Refused(
            f"These sessions have more than {MAX_ROWS:,} stages, which is the limit. "
            "Take them in parts, by task or by dates."
        )


def consenting(
    db: Session, where: Conditions, purposes: Sequence[Purpose]
) -> tuple[Conditions, Counter[str]]:
    """`where` with consent added, and what that leaves out. Refuses if it leaves nothing."""
    missing: Counter[str] = Counter()
    for purpose in purposes:
        counts = left_out(db, purpose, *where)
        where = [*where, consents_to(purpose)]
        missing[f"sessions whose patient refused {purpose}"] += counts["refused"]
        missing["sessions with no consent recorded"] += counts["unrecorded"]
        if any(counts.values()) and not db.scalar(select(EditSession.id).where(*where).limit(1)):
            raise Refused(explain_left_out(purpose, counts))
    return where, missing


def records_of(
    db: Session, sessions: Sequence[tuple[str, int]], masker: Masker | None, logged: Logged
) -> Iterator[tuple[str, Record]]:
    """The records of these (session id, patient id), a patient's together, a batch at a time."""
    loader = Loader(db)
    tasks = {task_id: definition(task) for task_id, task in loader.tasks.items()}
    by_patient = defaultdict(list)
    for session_id, patient_id in sessions:
        by_patient[patient_id].append(session_id)
    for patients in batches(by_patient, PATIENTS_AT_ONCE):
        masks = masker.masks(db, patients) if masker else {}
        consents = current_consents(db, patients)
        for ids in batches((each for patient in patients for each in by_patient[patient]), BATCH):
            events, phrases = (_by_session(db, kind, ids) for kind in (AdverseEvent, HiddenPhrase))
            loaded = loader.sessions(ids)
            for session in map(loaded.__getitem__, ids):
                task, consent = tasks[session.task_id], consents[session.patient_id]
                record = session_record(session, task, consent, events[session.id])
                if logged == "choices":
                    add_choices(record, session)
                elif logged:
                    add_log(record, session, phrases[session.id])
                if masker:
                    mask_record(record, masks[session.patient_id], masker.ids)
                yield session.id, record
            for done in {each.patient_id for each in loaded.values()} - {session.patient_id}:
                masks.pop(done, None)  # it holds every text that it has masked


def _by_session(db: Session, table: Any, ids: Sequence[str]) -> dict[str, list[Any]]:
    rows = defaultdict(list)
    for row in db.scalars(select(table).where(table.session_id.in_(ids)).order_by(table.id)):
        rows[row.session_id].append(row)
    return rows


def by_pseudonym(db: Session) -> dict[str, str]:
    """Each session's real id, by the pseudonym that researchers know it by."""
    ids = Pseudonyms.of(db)
    return {
        ids.session(session_id): session_id for session_id in db.scalars(select(EditSession.id))
    }


def count_into(counts: dict[str, int], record: Record) -> None:
    counts["sessions"] += 1
    counts["stages"] += len(committed(record))
    counts["with_outcome"] += record["outcome"] is not None
    counts[record["status"]] += 1
