"""`stagewise ratings`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from collab.access import COMMAND_LINE
from collab.cli.common import open_site, tell
from collab.errors import Refused
from collab.ratings.layout import as_text, report_tables

app = typer.Typer()
ratings = typer.Typer(help="Report on ratings, and export a study's.", no_args_is_help=True)
app.add_typer(ratings, name="ratings")


@ratings.command()
def report(
    file: Annotated[Path | None, Argument(help="A table with a row for each rating.")] = None,
    study: Annotated[str | None, Option(help="A study of this site, instead of a file.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    question: Annotated[
        list[str] | None, Option(help="A question's column in FILE. By default, all with numbers.")
    ] = None,
    repeats: Annotated[
        bool, Option("--repeats", help="Average a rater's repeated ratings of an output in FILE.")
    ] = False,
) -> None:
    """Print each system's scores, their differences, and how far the raters agree."""
    from collab.ratings import reports  # imports SciPy

    if file and study is None:
        found = reports.table_report(COMMAND_LINE, file, question or (), repeats)
    elif study is not None and not (file or question or repeats):
        site = open_site()
        study_id = reports.study_named(site, COMMAND_LINE, study)
        found = reports.study_report(site, COMMAND_LINE, study_id)
    else:
        raise Refused("Give either a FILE, with its options, or --study NAME.")
    for note in found.pop("notes"):
        tell(note)
    if as_json:
        print(json.dumps(found, allow_nan=False))
    else:
        print(*map(as_text, report_tables(found)), sep="\n\n")


@ratings.command()
def export(
    out: Annotated[Path, Argument(help="The CSV file to write.", dir_okay=False)],
    study: Annotated[str, Option(help="The study's name.")],
    history: Annotated[
        bool, Option("--history", help="Every answer as it was given, with its time.")
    ] = False,
) -> None:
    """Write a study's ratings as a ratings table."""
    from collab.ratings import reports

    if out.suffix.lower() != ".csv" or not out.parent.is_dir():
        raise Refused("Name a file that ends in .csv, in a folder that exists.")
    site = open_site()
    study_id = reports.study_named(site, COMMAND_LINE, study)
    reports.export_ratings(site, COMMAND_LINE, study_id, out, history)
    tell(f"Wrote the ratings to {out}.")
