"""Exports: JSON Lines with everything logged, or the trajectory table. Masked unless asked."""

from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.access import Actor, audit, require
from collab.errors import Refused
from collab.masking import Mask, outbound_text, pseudonym
from collab.masking_names import names_among, names_in
from collab.records import Record, session_record
from collab.site import Site
from storage.files.writer import write_csv, write_json_lines
from storage.tables.core import EditSession, Patient, SiteValue, Task, User

FORMATS = ("jsonl", "csv")
COLUMNS = (
    *("session", "stage", "context", "draft", "final", "outcome"),
    *("patient", "clinician", "arm", "stages", "status", "sent", "committed_at"),
    *("phq9_total", "phq9_item9", "outcome_date", "followup_phq9", "followup_phq9_date"),
)

_VOCABULARY = {"task", "policy", "arm", "status", "state", "kind", "source", "cautions"}
_HASHES = {"fingerprint", "final_q_fingerprint"}
_OF_UNMASKED_TEXT = {"start", "end", "replacement"}
_UNVERIFIED = {"trace", "dropped"}


def export(
    site: Site,
    actor: Actor,
    out: Path,
    task: str | None = None,
    file_format: str | None = None,
    identified: bool = False,
) -> int:
    """Write the sessions to `out` from one snapshot, and return how many it holds."""
    require(actor, *(["admin"] if identified else ["admin", "researcher"]))
    file_format = (file_format or out.suffix.removeprefix(".")).lower()
    if file_format not in FORMATS:
        raise Refused("Name a file that ends in .jsonl or .csv, or give --format jsonl or csv.")
    out = out.resolve()
    if (out.exists() and not out.is_file()) or not out.parent.is_dir():
        raise Refused(f"Cannot write {out}. Name a file in a folder that exists.")
    if out.parent == site.home and out.name.startswith("stagewise.db"):
        raise Refused("That is the database itself. Name another file.")
    with site.database.write() as db:
        tasks = db.scalars(select(Task.name)).all()
        if task is not None and task not in tasks:
            raise Refused(f"There is no task {task}. The tasks are: {', '.join(tasks)}.")
        audit(db, actor, "export identified" if identified else "export", str(out))
    count = 0

    def counted(records: Iterator[Record]) -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += file_format == "jsonl" or bool(_committed(record))
            yield record

    with site.database.read() as db:
        records = counted(_records(db, task, identified))
        if file_format == "jsonl":
            write_json_lines(out, records)
        else:
            write_csv(out, COLUMNS, (row for record in records for row in _rows(record)))
    return count


def _records(db: Session, task: str | None, identified: bool) -> Iterator[Record]:
    """Patient by patient, because a name found in one of their texts is masked in all of them."""
    key = db.get_one(SiteValue, "pseudonym_key").value
    users = db.scalars(select(User.name)).all()
    in_order = select(EditSession).order_by(EditSession.created_at)
    for patient in db.scalars(select(Patient).order_by(Patient.id)).all():
        sessions = db.scalars(in_order.where(EditSession.patient == patient))
        records = [session_record(session) for session in sessions]
        if not identified:
            names = names_in(set(_strings(records))) | names_among([patient.code, *users])
            mask = Mask(key, patient.id, patient.code, names)
            records = _masked("", records, mask)
        yield from (record for record in records if task in (None, record["task"]))


def _strings(value: Any) -> Iterator[str]:
    """Every text but the model's unverified ones, whose stray capitals would be read as names."""
    if isinstance(value, dict):
        value = [item for field, item in value.items() if field not in _UNVERIFIED]
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _masked(field: str, value: Any, mask: Mask) -> Any:
    """Any string is clinical text unless its field is known not to be, so new fields are safe."""
    if isinstance(value, dict):
        return {k: _masked(k, v, mask) for k, v in value.items() if k not in _OF_UNMASKED_TEXT}
    if isinstance(value, list):
        return [_masked(field, item, mask) for item in value]
    if not isinstance(value, str) or field in _VOCABULARY or field in _HASHES:
        return value
    if field == "patient":
        return mask.patient
    if field in ("session", "clinician", "user"):
        return pseudonym(mask.key, "session" if field == "session" else "user", value)
    if field.endswith("_at"):
        return (datetime.fromisoformat(value) + mask.shift).isoformat()
    if field.endswith("_on"):
        return (date.fromisoformat(value) + mask.shift).isoformat()
    return outbound_text(value, mask)


def _committed(record: Record) -> list[Record]:
    return [stage for stage in record["stages"] if stage["committed_at"]]


def _rows(record: Record) -> Iterator[Record]:
    """A row per committed stage, with the outcomes on the last."""
    stages = _committed(record)
    current = {outcome["kind"]: outcome for outcome in record["outcomes"] if outcome["current"]}
    outcomes = {
        "outcome": record["outcome"],
        "outcome_date": current.get("helped", {}).get("observed_on"),
        "followup_phq9": current.get("phq9", {}).get("value"),
        "followup_phq9_date": current.get("phq9", {}).get("observed_on"),
    }
    for stage in stages:
        yield {
            **record,
            **stage,
            "final": stage["final"] if stage["sent"] else "",
            "sent": int(stage["sent"]),
            "stages": stage["planned_stages"],
            "phq9_total": stage["phq9"].get("total"),
            "phq9_item9": stage["phq9"].get("item9"),
            **(outcomes if stage is stages[-1] else dict.fromkeys(outcomes)),
        }
