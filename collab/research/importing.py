"""Importing a file: read it, check all of it against what is here, and only then store it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import select

from collab.access import Actor, audit, require
from collab.errors import Refused
from collab.names import name_key
from collab.privacy.consent import ATTESTATION
from collab.research.checking import Plan, check_sessions
from collab.research.columns import NAMES, OUTCOMES, Columns
from collab.research.from_log import check_log_size, is_log, log_sessions
from collab.research.from_table import table_sessions
from collab.research.incoming import Incoming, Options, Tasks
from collab.research.inserting import Inserter
from collab.research.late_outcomes import import_outcomes
from collab.research.storing import Steps, chunks, imported_since, turn_to_import
from collab.site import Site
from collab.tasks import definition, find_task
from storage.files.reader import Table, open_table
from storage.files.rows import column
from storage.tables.core import Task, now
from storage.tables.research import Import

PREVIEW_ROWS = 5
_MAIN_COLUMNS = ("session", "stage", "context", "draft", "final", "outcome")


@dataclass(frozen=True)
class Report:
    adds: bool
    """Whether the file holds anything that is not here."""
    summary: str
    notes: list[str]
    attests: bool = False
    """It adds sessions, so the user vouches for their patients' consent."""


def open_file(path: Path, options: Options) -> Table:
    headers = [*_MAIN_COLUMNS, *filter(None, options.mapping.values())]
    table = open_table(path, headers, options.encoding)
    if not table.header and (first := next(table.rows())).problem:
        raise Refused(f"{first.place}: {first.problem}")
    if is_log(table):
        check_log_size(path)
    return table


def read_sessions(table: Table, tasks: Tasks, options: Options) -> Incoming:
    """The sessions in a trajectory table or an exported log. It touches no database."""
    if is_log(table):
        notes: set[str] = set()
        return Incoming(lambda: log_sessions(table, tasks, options.task, notes), notes)
    columns = Columns(table, options.mapping)
    if "draft" not in columns.found:
        raise Refused(
            f"No column is named `draft`. {table.headers_found()} Say which holds the drafts, "
            "on the page or with --map draft=HEADER."
        )
    sessions = table_sessions(columns, tasks, options.task)
    notes = _reading_notes(columns)
    if any(
        session.task.outcome_type == "binary" and 0 < (outcome.value or 0) < 1
        for session in sessions
        for outcome in session.outcomes
    ):
        notes.add("Outcomes between 0 (no) and 1 (yes) are kept as shares.")
    return Incoming(lambda: sessions, notes)


def import_file(
    site: Site, actor: Actor, path: Path, options: Options, dry_run: bool = False
) -> Report:
    require(actor, "admin", "researcher")
    return _import(site, actor, open_file(path, options), options, dry_run)


def preview_file(site: Site, actor: Actor, path: Path, options: Options) -> dict[str, Any]:
    """The file's first rows and how its columns are read, with a dry run's report or refusal."""
    require(actor, "admin", "researcher")
    table = open_file(path, options)
    view: dict[str, Any] = {"attestation": ATTESTATION}
    try:
        if not is_log(table):
            header = [name for name in table.header if name]
            rows = [
                [str(row.cells.get(column(name), ""))[:200] for name in header]
                for row in islice(table.rows(), PREVIEW_ROWS)
            ]
            view |= {"header": header, "rows": rows, "names": NAMES, "mapping": options.mapping}
            view["mapping"] = Columns(table, options.mapping).found
        return view | {"report": _import(site, actor, table, options, dry_run=True)}
    except Refused as refusal:
        return view | {"problem": str(refusal)}


def _import(site: Site, actor: Actor, table: Table, options: Options, dry_run: bool) -> Report:
    with site.database.read() as db:
        if options.task is not None:
            options = options.model_copy(update={"task": find_task(db, options.task).name})
        tasks = {name_key(task.name): definition(task) for task in db.scalars(select(Task))}
    if not is_log(table) and _holds_only_outcomes(columns := Columns(table, options.mapping)):
        counts = import_outcomes(site, actor, columns, options, dry_run)
        summary = (
            f"New outcomes: {counts['new']:,}. Corrected: {counts['corrected']:,}. "
            f"Already here: {counts['known']:,}."
        )
        adds = bool(counts["new"] or counts["corrected"])
        return Report(adds, summary, sorted(_reading_notes(columns)))
    incoming = read_sessions(table, tasks, options)
    while True:
        checked_at = now()
        with site.database.read() as db:
            plan = check_sessions(db, actor, incoming.sessions())
        if dry_run or not plan.new:
            return _report(plan, incoming.notes)
        with turn_to_import(site) as run:
            if not imported_since(site, checked_at):  # else it may have added the same sessions
                _store(site, actor, run, incoming, plan)
                return _report(plan, incoming.notes)


def _store(site: Site, actor: Actor, run: Import, incoming: Incoming, plan: Plan) -> None:
    stored, steps = 0, Steps(site, run)
    for chunk in chunks(incoming.sessions()):
        with steps.write() as db:
            if new := [session for session in chunk if session.id in plan.new]:
                Inserter(db, run, new).add(actor, plan.consents)
        stored += len(new)
    if stored != len(plan.new):
        raise Refused("The file changed while it was being read. Nothing was added. Try again.")
    with steps.write() as db:
        db.get_one(Import, run.id).finished_at = now()
        audit(db, actor, "import", f"{stored} sessions")


def _holds_only_outcomes(columns: Columns) -> bool:
    found = columns.found.keys()
    return (
        "session" in found and bool(found & OUTCOMES) and not found & {"draft", "final", "context"}
    )


def _reading_notes(columns: Columns) -> set[str]:
    notes = set()
    if columns.unread:
        notes.add(f"Columns that are not read: {', '.join(sorted(columns.unread)[:20])}.")
    if columns.table.encoding == "cp1252":
        notes.add("The file is read as Windows-1252. If accents look wrong, save it as UTF-8.")
    return notes


def _report(plan: Plan, notes: Iterable[str]) -> Report:
    summary = (
        f"New sessions: {len(plan.new):,}. Their stages: {plan.stages:,}. "
        f"With an outcome: {plan.outcomes:,}. Sessions already here: {plan.known:,}."
    )
    counted = {
        "Sessions left out because their patient has withdrawn": plan.withdrawn,
        "Patients already here, whose consent and cautions stay as recorded": len(
            plan.known_patients
        ),
    }
    more = [f"{what}: {count:,}." for what, count in counted.items() if count]
    return Report(bool(plan.new), summary, [*more, *sorted(notes)], attests=bool(plan.new))
