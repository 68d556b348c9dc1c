"""Commands that take trajectories in and out, lock snapshots and define tasks."""

import gc
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from typer import Argument, Option

from collab import tasks
from collab.access import COMMAND_LINE
from collab.cli.common import open_site, tell
from collab.cli.suggest import Encoding
from collab.errors import Refused
from collab.export import companions, export_summary
from collab.export import export as export_sessions
from collab.privacy.consent import ATTESTATION
from collab.research import snapshots
from collab.research.formats import FORMATS
from collab.research.importing import import_file
from collab.research.incoming import Options
from collab.research.selection import Selection, Status
from collab.site import Site
from models.policy.suggestion import LOCKS

app = typer.Typer()
snapshots_app = typer.Typer(
    help="Lock sessions as they are, to export later.", no_args_is_help=True
)
tasks_app = typer.Typer(help="List and define tasks.", no_args_is_help=True)
app.add_typer(snapshots_app, name="snapshots")
app.add_typer(tasks_app, name="tasks")

TaskName = Annotated[str | None, Option("--task", help="Only this task's sessions.")]
Since = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="Begun on or after this day.")]
Until = Annotated[
    datetime | None, Option(formats=["%Y-%m-%d"], help="Begun on or before this day.")
]
InStatus = Annotated[Status | None, Option("--status", case_sensitive=False)]
Policy = Annotated[str | None, Option("--policy", help="Only sessions begun with this policy.")]
Identified = Annotated[
    bool, Option("--identified", help="Keep real names, ids and dates. Audited.")
]
Mapping = Annotated[
    list[str] | None, Option("--map", help="COLUMN=HEADER, as in draft=Message. Repeatable.")
]


@app.command("import")
def import_(
    file: Annotated[
        Path, Argument(help="csv, tsv, xlsx, parquet or jsonl.", exists=True, dir_okay=False)
    ],
    task: Annotated[str | None, Option(help="The task of the file's sessions.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check it, and store nothing.")] = False,
    mapping: Mapping = None,
    correct: Annotated[
        bool, Option("--correct", help="Outcomes imported alone may replace earlier ones.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Add a file's sessions, or its outcomes alone. All or nothing."""
    options = reading_options(mapping, encoding, task=task, correct=correct)
    report = import_file(_site_for_bulk(), COMMAND_LINE, file, options, dry_run)
    print(report.summary, *report.notes, sep="\n")
    if report.attests:
        tell(ATTESTATION)
    if dry_run:
        tell("This was a dry run. Nothing was stored.")


@app.command()
def export(
    out: Annotated[Path, Argument(help="The file to write.")],
    task: TaskName = None,
    file_format: Annotated[
        str | None, Option("--format", help=f"{', '.join(FORMATS)}. By default, OUT's ending.")
    ] = None,
    identified: Identified = False,
    since: Since = None,
    until: Until = None,
    status: InStatus = None,
    policy: Policy = None,
    snapshot: Annotated[str | None, Option(help="Export this snapshot instead.")] = None,
) -> None:
    """Write sessions to a file, with a codebook and a manifest beside it."""
    selection = _selection(task=task, since=since, until=until, status=status, policy=policy)
    site = _site_for_bulk()
    manifest = export_sessions(
        site, COMMAND_LINE, out, selection, file_format, identified, snapshot
    )
    tell(f"Wrote {out}, with {' and '.join(path.name for path in companions(out))}.")
    tell("\n".join(export_summary(manifest)))


@snapshots_app.command()
def lock(
    name: str,
    task: TaskName = None,
    identified: Identified = False,
    since: Since = None,
    until: Until = None,
    status: InStatus = None,
    policy: Policy = None,
) -> None:
    """Lock the sessions as they stand. `export --snapshot NAME` then always writes the same."""
    selection = _selection(task=task, since=since, until=until, status=status, policy=policy)
    locked = snapshots.lock_snapshot(_site_for_bulk(), COMMAND_LINE, name, selection, identified)
    print(_snapshot_line(locked))


@snapshots_app.command("list")
def list_snapshots() -> None:
    """Print each snapshot's name, date, kind and size, separated by tabs."""
    for snapshot in snapshots.list_snapshots(open_site(), COMMAND_LINE):
        print(_snapshot_line(snapshot))


@tasks_app.command()
def add(
    name: str,
    outcome: Annotated[tasks.OutcomeType, Option(help="How the outcome is measured.")] = "binary",
    label: Annotated[str, Option(help="What the outcome is called, or asks.")] = "Outcome",
    lowest: Annotated[float | None, Option(help="A score's lowest value.")] = None,
    highest: Annotated[float | None, Option(help="A score's highest value.")] = None,
    lower_is_better: Annotated[bool, Option("--lower-is-better", help="Or no is.")] = False,
    question: Annotated[
        list[str] | None, Option(help="KEY=TEXT: what raters answer from 1 to 5. Repeatable.")
    ] = None,
    locks: Annotated[str, Option(help="What is never edited, with commas, or `none`.")] = ",".join(
        LOCKS
    ),
    lock_phrase: Annotated[
        list[str] | None, Option(help="A sentence that holds this is never edited. Repeatable.")
    ] = None,
) -> None:
    """Define a task, or define again one that has no sessions."""
    given = {
        "name": name,
        "outcome_type": outcome,
        "outcome_label": label,
        "lowest": lowest,
        "highest": highest,
        "higher_is_better": not lower_is_better,
        "questions": [{"key": key, "text": text} for key, text in _pairs("--question", question)],
        "locks": [lock for lock in locks.lower().replace(",", " ").split() if lock != "none"],
        "locked_phrases": lock_phrase,
    }
    task = _checked(tasks.Definition, given)
    tell(f"Defined the task {tasks.define_task(open_site(), COMMAND_LINE, task)}.")


@tasks_app.command("list")
def list_tasks() -> None:
    """Print each task's name, outcome and number of sessions, separated by tabs."""
    for task in tasks.list_tasks(open_site(), COMMAND_LINE):
        best = task["highest" if task["higher_is_better"] else "lowest"]
        scale = f"{task['outcome_type']} {task['lowest']:g} to {task['highest']:g}, best {best:g}"
        print(task["name"], scale, f"{task['sessions']} sessions", sep="\t")


def reading_options(mapping: list[str] | None, encoding: str | None, **more: Any) -> Options:
    headers = {name.lower(): header for name, header in _pairs("--map", mapping)}
    return Options(mapping=headers, encoding=encoding, **more)


def _site_for_bulk() -> Site:
    """Millions of short-lived objects follow, and the collector would keep stopping for them."""
    gc.set_threshold(100_000)
    return open_site()


def _selection(**given: Any) -> Selection:
    return _checked(Selection, given)


def _checked(model: Any, given: dict[str, Any]) -> Any:
    try:
        return model(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused(
            f"Check the {str(first['loc'][0]).replace('_', ' ')}: {first['msg']}."
        ) from None


def _pairs(option: str, values: list[str] | None) -> list[tuple[str, str]]:
    parts = [value.partition("=") for value in values or []]
    if not all(sign for _, sign, _ in parts):
        raise Refused(f"{option} takes two parts with = between them. See --help.")
    return [(name.strip(), text) for name, _, text in parts]


def _snapshot_line(snapshot: dict[str, Any]) -> str:
    kind = "identified" if snapshot["identified"] else "masked"
    size = f"{snapshot['sessions']} sessions\t{snapshot['stages']} stages"
    return f"{snapshot['name']}\t{snapshot['created_at']:%Y-%m-%d}\t{kind}\t{size}"
