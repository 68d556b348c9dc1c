"""Time `stagewise ratings report`, start-up included, on ratings of three questions each."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import typer
from sqlalchemy import insert, select, update

from benchmarks.quality.tables import markdown
from benchmarks.studies.site import STUDY, open_study, scratch_site
from storage.files.writer import write_csv
from storage.tables.ratings import Assignment, Score

QUESTIONS = ("effective", "preserved", "fluent")
SHAPES = ((4, 3, 3), (8, 30, 5), (8, 40, 1), (1, 2000, 5), (50, 30, 2))
"""Systems, raters, and raters per item."""


def _rows(ratings: int, systems: int, raters: int, each: int) -> Iterator[dict[str, int]]:
    random = Random(0)
    for item in range(-(-ratings // (systems * each))):
        for rater in random.sample(range(raters), each):
            for system in range(systems):
                scores = {question: random.randint(1, 5) for question in QUESTIONS}
                yield {"item": item, "rater": rater, "system": system} | scores


def _fill_study(home: Path, ratings: int, systems: int, raters: int, each: int) -> None:
    site, random = scratch_site(home), Random(0)
    open_study(site, ratings // (systems * each), systems, raters, each)
    with site.database.write() as db:
        db.execute(update(Assignment).values(state="done", seconds=5))
        scores = [
            {"assignment_id": assignment, "question": question, "value": random.randint(1, 5)}
            for assignment in db.scalars(select(Assignment.id))
            for question in QUESTIONS
        ]
        db.connection().execute(insert(Score), scores)


def _timed(home: Path, source: str, shape: tuple[int, ...], *arguments: str) -> list[str]:
    command = [str(Path(sys.executable).with_name("stagewise")), "ratings", "report", "--json"]
    environment = os.environ | {"STAGEWISE_HOME": str(home), "STAGEWISE_DATABASE_URL": ""}
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    report = json.loads(subprocess.check_output([*command, *arguments], env=environment))
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    ratings = sum(system["ratings"] for system in report["systems"].values())
    return [source, f"{ratings:,}", *(f"{n:,}" for n in shape), f"{seconds:.1f} s", f"{cpu:.1f} s"]


def main(ratings: int = 100_000) -> None:
    """Print the table. Run it on an otherwise idle machine."""
    with TemporaryDirectory() as folder:
        home, table, rows = Path(folder) / "home", Path(folder) / "ratings.csv", []
        for shape in SHAPES:
            write_csv(table, ("item", "rater", "system", *QUESTIONS), _rows(ratings, *shape))
            rows.append(_timed(home, "CSV file", shape, str(table)))
        _fill_study(home, ratings, *SHAPES[1])
        rows.append(_timed(home, "Study", SHAPES[1], "--study", STUDY))
    print(markdown(["From", "Ratings", "Systems", "Raters", "Per item", "Time", "CPU time"], rows))


if __name__ == "__main__":
    typer.run(main)
