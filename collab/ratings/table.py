"""Reads a ratings table: a row per rating, with `item`, `rater` and a 1-5 column per question."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from collab.errors import Refused
from collab.names import name_key
from models.metrics.ratings import SCALE, Rating
from storage.files.cells import number, text, yes_or_no
from storage.files.reader import Row, read_table

MAX_SYSTEMS = 50
MAX_QUESTIONS = 20
SHARED_BY = "|"
NOT_QUESTIONS = (
    *("item", "rater", "system", "systems", "patient", "unchanged", "excluded", "seconds"),
    *("harmful", "skipped", "comment", "source", "output", "context"),
)
ANNOTATIONS = ("comments", "note", "notes", "timestamp", "date", "time", "id")
_LABELLED = re.compile(r"(\d+)\s*(?:/\s*5|[-–:=.(]\s*[^\W\d].*)")
"""As survey tools write a score: "4 - Agree", "4 (good)" or "4/5"."""


@dataclass
class RatingsTable:
    questions: list[str]
    ratings: list[Rating] = field(default_factory=list)
    seconds: dict[str, list[float]] = field(default_factory=dict)
    """By rater, the time that each rating took."""
    notes: list[str] = field(default_factory=list)


class Spellings(dict[str, str]):
    """Each name as it was first spelled, so that "R1" and " r1" are one."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __missing__(self, name: str) -> str:
        self[name] = self._first.setdefault(name_key(name), " ".join(name.split()))
        return self[name]


def cell_text(row: Row, column: str) -> str:
    try:
        return text(row.cells.get(column, "")).strip()
    except ValueError as error:
        raise Refused(f"Row {row.line}: `{column}` {error}.") from None


def same_text(first: str, second: str) -> bool:
    return first.split() == second.split()


def check_rows(rows: Sequence[Row]) -> None:
    for row in rows:
        if row.problem:
            raise Refused(f"Row {row.line}: {row.problem}")


def check_systems(count: int) -> None:
    if count > MAX_SYSTEMS:
        raise Refused(f"There are {count:,} systems; the limit is {MAX_SYSTEMS}.")


def read_ratings(path: Path, questions: Sequence[str] = (), repeats: bool = False) -> RatingsTable:
    """`questions` names the columns to read, and `repeats` lets a rater rate an output again."""
    rows = read_table(path, "item")
    check_rows(rows)
    table = _with_questions(rows, questions)
    items, raters, systems, patients = Spellings(), Spellings(), Spellings(), Spellings()
    seen: dict[tuple[str, str, str], tuple[int, tuple[int | None, ...], int]] = {}
    passed_over: Counter[str] = Counter()
    for row in rows:
        scores = tuple(_score(row, question) for question in table.questions)
        if not any(scores) or _yes(row, "excluded"):
            passed_over["marked `excluded`" if any(scores) else "with no score"] += 1
            continue
        item, rater = items[cell_text(row, "item")], raters[cell_text(row, "rater")]
        if not item or not rater:
            raise Refused(f"Row {row.line} has no `{'rater' if item else 'item'}`. Each needs one.")
        shared, credited = _systems(row, systems)
        patient, unchanged = patients[cell_text(row, "patient")], _unchanged(row)
        for system in credited:
            line, earlier, times = seen.get((item, system, rater), (row.line, scores, 0))
            # Where a text is listed once for each system that wrote it, it was rated each time.
            if times >= len(credited) and not repeats:
                if scores == earlier:
                    passed_over["repeating an earlier row"] += 1
                    break
                raise Refused(
                    f"Rows {line} and {row.line} give different scores for one item, system and "
                    "rater. Remove one, or add a `system` column if they are different outputs. "
                    "If both count, ask for repeats to be averaged (--repeats)."
                )
            seen[item, system, rater] = (line, earlier, times + 1)
            rating = Rating(item, system, rater, scores, patient, SHARED_BY.join(shared), unchanged)
            table.ratings.append(rating)
        else:
            if "seconds" in row.cells and shared[:1] in ([], credited[:1]):
                with suppress(ValueError):
                    if seconds := number(row.cells["seconds"]):
                        table.seconds.setdefault(rater, []).append(seconds)
    check_systems(len({rating.system for rating in table.ratings}))
    table.notes += [f"Rows left out, {why}: {count:,}." for why, count in passed_over.items()]
    return table


def _with_questions(rows: Sequence[Row], named: Sequence[str]) -> RatingsTable:
    """Unless the questions are named, any other column with a number in it is one."""
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    if "rater" not in columns:
        raise Refused("No column is named `rater`, or it is empty. Say who gave each rating.")
    others = [column for column in columns if column not in NOT_QUESTIONS]
    questions = list(dict.fromkeys(name.strip().casefold() for name in named)) or [
        column
        for column in others
        if column not in ANNOTATIONS
        and any(isinstance(_value(str(row.cells.get(column, ""))), float) for row in rows)
    ]
    if unknown := [question for question in questions if question not in others]:
        raise Refused(f"The table has no ratings under `{unknown[0]}`.")
    if not questions:
        raise Refused("No column holds ratings. Give each question a column of numbers, 1 to 5.")
    if len(questions) > MAX_QUESTIONS:
        raise Refused(f"There are {len(questions):,} questions; the limit is {MAX_QUESTIONS}.")
    unread = ", ".join(column for column in others if column not in questions)
    return RatingsTable(questions, notes=[f"Not read as questions: {unread}."] if unread else [])


@lru_cache(maxsize=256)
def _value(cell: str) -> float | str | None:
    """A number, None for a missing rating, or the empty string for any other text."""
    labelled = _LABELLED.fullmatch(cell.strip())
    try:
        return number(labelled[1] if labelled else cell)
    except ValueError:
        return ""


def _score(row: Row, question: str) -> int | None:
    value = _value(cell_text(row, question))
    if value is None or value in SCALE:
        return None if value is None else int(value)
    found = "text" if value == "" else f"{value:g}"
    raise Refused(
        f"Row {row.line} has {found} under `{question}`. A rating is a whole number from 1 to 5, "
        "and a missing one is left empty. If this column is not a question, remove it or name the "
        "questions (--question)."
    )


def _systems(row: Row, names: Spellings) -> tuple[list[str], list[str]]:
    """The systems that wrote this text, where the row says so, and those that the row is for."""
    listed = cell_text(row, "systems").split(SHARED_BY) if "systems" in row.cells else []
    shared = sorted({names[name] for name in listed if name.strip()})
    system = names[cell_text(row, "system")]
    return shared, [system] if system else shared or ["all"]


def _yes(row: Row, column: str) -> bool:
    try:
        return column in row.cells and bool(yes_or_no(row.cells[column]))
    except ValueError as error:
        raise Refused(f"Row {row.line}: `{column}` {error}.") from None


def _unchanged(row: Row) -> bool:
    if "unchanged" in row.cells:
        return _yes(row, "unchanged")
    return "output" in row.cells and same_text(cell_text(row, "source"), cell_text(row, "output"))
