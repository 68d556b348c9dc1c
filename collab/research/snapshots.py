"""A snapshot keeps its sessions' records as they were, so it exports the same bytes later.

Only a patient's withdrawal or refusal, or a name found to be missed, takes a session out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from collab.access import Actor, audit, require
from collab.errors import Refused
from collab.names import name_key, tidy_name
from collab.privacy.consent import Purpose
from collab.privacy.missed import sessions_with_missed_names
from collab.research.selection import (
    COUNTS,
    Chosen,
    Selection,
    chosen_sessions,
    consenting,
    count_into,
)
from collab.site import Site
from storage.files.writer import batches
from storage.tables.core import EditSession, now
from storage.tables.research import Snapshot, SnapshotRecord

GIVEN_UP_AFTER = timedelta(hours=6)


def lock_snapshot(
    site: Site, actor: Actor, name: str, selection: Selection, identified: bool = False
) -> dict[str, Any]:
    started = now()
    with chosen_sessions(site, actor, selection, ["export"], identified, logged=True) as chosen:
        name = tidy_name(name, "snapshot name")
        with site.database.write() as db:
            _check_free(db, name)
            unfinished = Snapshot.name.is_(None) & (Snapshot.created_at < now() - GIVEN_UP_AFTER)
            db.execute(delete(Snapshot).where(unfinished))
            stated = chosen.selection.model_dump(mode="json")
            db.add(
                snapshot := Snapshot(identified=identified, selection=stated, created_at=started)
            )
        counts = dict.fromkeys(COUNTS, 0)
        for batch in batches(chosen.records, 200):
            rows = [{"snapshot_id": snapshot.id, "session_id": s, "record": r} for s, r in batch]
            with site.database.write() as db:
                db.connection().execute(insert(SnapshotRecord), rows)
            for _, record in batch:
                count_into(counts, record)
    with site.database.write() as db:
        _check_free(db, name)
        snapshot = db.get_one(Snapshot, snapshot.id)
        snapshot.name = name
        snapshot.counts = counts | {"left_out": +chosen.left_out, "unread": chosen.masked_unread}
        audit(db, actor, "lock identified snapshot" if identified else "lock snapshot", name)
    return _listed(snapshot)


def list_snapshots(site: Site, actor: Actor) -> list[dict[str, Any]]:
    require(actor, "admin", "researcher")
    with site.database.read() as db:
        return [_listed(s) for s in _finished(db) if "admin" in actor.roles or not s.identified]


@contextmanager
def snapshot_sessions(
    site: Site, actor: Actor, name: str, purposes: Sequence[Purpose], identified: bool
) -> Iterator[Chosen]:
    require(actor, *(["admin"] if identified else ["admin", "researcher"]))
    with site.database.read() as db:
        snapshot = _named(db, name)
        if snapshot is None:
            raise Refused(f"There is no snapshot {name}. `stagewise snapshots list` names them.")
        if snapshot.identified != identified:
            how = "identified" if snapshot.identified else "masked"
            raise Refused(f"That snapshot was locked {how}, and exports only that way.")
        kept = select(SnapshotRecord.session_id).where(SnapshotRecord.snapshot_id == snapshot.id)
        where, missing = consenting(db, [EditSession.id.in_(kept)], purposes)
        remaining = db.scalars(select(func.count()).select_from(kept.subquery())).one()
        missing["sessions of patients who have withdrawn"] = snapshot.counts["sessions"] - remaining
        allowed = set(db.scalars(select(EditSession.id).where(*where)))
        showing = allowed & sessions_with_missed_names(db, snapshot)
        missing["sessions that show a name hidden since"] = len(showing)
        allowed -= showing
        stored = kept.add_columns(SnapshotRecord.record).order_by(SnapshotRecord.id)
        rows = db.execute(stored.execution_options(yield_per=200))
        yield Chosen(
            records=((session_id, record) for session_id, record in rows if session_id in allowed),
            selection=Selection(**snapshot.selection),
            left_out=missing + Counter(snapshot.counts["left_out"]),
            as_of=snapshot.created_at,
            masked_unread=snapshot.counts["unread"],
        )


def _finished(db: Session) -> Sequence[Snapshot]:
    named = select(Snapshot).where(Snapshot.name.is_not(None))
    return db.scalars(named.order_by(Snapshot.created_at.desc())).all()


def _named(db: Session, name: str) -> Snapshot | None:
    return next((s for s in _finished(db) if name_key(s.name or "") == name_key(name)), None)


def _check_free(db: Session, name: str) -> None:
    if _named(db, name):
        raise Refused(f"There is already a snapshot {name}, and it is locked. Take another name.")


def _listed(snapshot: Snapshot) -> dict[str, Any]:
    about = {name: getattr(snapshot, name) for name in ("name", "created_at", "identified")}
    return about | {"selection": snapshot.selection} | {n: snapshot.counts[n] for n in COUNTS}
