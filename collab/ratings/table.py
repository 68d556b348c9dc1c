"""Reads a ratings table: a row per rating, with `item`, `rater` and a 1-5 column per question."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

from collab.errors import Refused
from collab.names import name_key
from models.metrics.ratings import SCALE, Rating
from storage.files.cells import number, text, yes_or_no
from storage.files.reader import open_table
from storage.files.rows import Row
from storage.files.rows import column as column_name

MAX_SYSTEMS = 50
MAX_QUESTIONS = 20
SHARED_BY = "|"
NOT_QUESTIONS = (
    *("item", "rater", "system", "systems", "patient", "unchanged", "excluded", "seconds"),
    *("harmful", "skipped", "comment", "source", "output", "context"),
)
ANNOTATIONS = (
    *("comments", "note", "notes", "timestamp", "date", "time"),
    *("id", "index", "batch", "session", "stage"),
)
_MAYBE_QUESTIONS = ("harmful", "context")
"""A study's export has these columns, but other tables have questions of the same name."""
_WHOLE = re.compile(r"^(\d+)[.,]0$")
_LABELLED = re.compile(r"(\d+)\s*(?:/\s*5|[-–:=.(]\s*[^\W\d]\D*)")
"""As survey tools write a score: "4 - Agree", "4 (good)" or "4/5"."""


@dataclass
class RatingsTable:
    questions: list[str]
    ratings: list[Rating] = field(default_factory=list)
    seconds: dict[str, list[float]] = field(default_factory=dict)
    """By rater, the time that each rating took."""
    notes: list[str] = field(default_factory=list)


class Spellings(dict[str, str]):
    """One spelling for each name, so that "R1" and " r1" are one, and so are 7 and 7.0.

    It is the commonest among `used`, or else the first to be looked up.
    """

    def __init__(self, ignored_ending: str = "", used: Iterable[str] = ()) -> None:
        self._ignored_ending = ignored_ending
        self._first: dict[str, str] = {}
        for name, _ in Counter(used).most_common():
            self.__missing__(name)

    def __missing__(self, name: str) -> str:
        key = _WHOLE.sub(r"\1", name_key(name)).removesuffix(self._ignored_ending)
        self[name] = self._first.setdefault(key, " ".join(normalize("NFC", name).split()))
        return self[name]


def cell_text(row: Row, column: str) -> str:
    try:
        return text(row.cells.get(column, "")).strip()
    except ValueError as error:
        raise Refused(f"{row.place}: `{column}` {error}.") from None


def same_text(first: str, second: str) -> bool:
    return first.split() == second.split()


def read_rows(
    path: Path, required: Sequence[str], known: Sequence[str]
) -> tuple[list[str], list[Row]]:
    """The names of the columns, and the rows, all of which must be readable."""
    table = open_table(path, known)
    rows = list(table.rows())
    named = [*map(column_name, table.header), *(name for row in rows for name in row.cells)]
    columns = list(filter(None, dict.fromkeys(named)))
    for name in required:
        if name not in columns:
            raise Refused(f"No column is named `{name}`. {table.headers_found()}")
    for row in rows:
        if row.problem:
            raise Refused(f"{row.place}: {row.problem}")
    return columns, rows


def check_systems(count: int) -> None:
    if count > MAX_SYSTEMS:
        raise Refused(f"There are {count:,} systems; the limit is {MAX_SYSTEMS}.")


def read_ratings(path: Path, questions: Sequence[str] = (), repeats: bool = False) -> RatingsTable:
    """`questions` names the columns to read, and `repeats` lets a rater rate an output again."""
    columns, rows = read_rows(path, ("item", "rater"), NOT_QUESTIONS)
    table = _with_questions(columns, rows, questions)
    items, patients = Spellings(), Spellings()
    raters, systems = (
        Spellings(".", (cell_text(row, column) for row in rows)) for column in ("rater", "system")
    )
    seen: dict[tuple[str, str, str], tuple[Row, tuple[int | None, ...], int]] = {}
    passed_over: Counter[str] = Counter()
    for row in rows:
        scores = tuple(_score(row, question) for question in table.questions)
        if not any(scores) or _yes(row, "excluded"):
            passed_over["marked `excluded`" if any(scores) else "with no score"] += 1
            continue
        item, rater = items[cell_text(row, "item")], raters[cell_text(row, "rater")]
        if not item or not rater:
            raise Refused(f"{row.place} has no `{'rater' if item else 'item'}`. Each needs one.")
        shared, credited = _systems(row, systems)
        patient, unchanged = patients[cell_text(row, "patient")], _unchanged(row)
        for system in credited:
            first, earlier, times = seen.get((item, system, rater), (row, scores, 0))
            # Where a text is listed once for each system that wrote it, it was rated each time.
            if times >= len(credited) and not repeats:
                if scores == earlier:
                    passed_over["repeating an earlier row"] += 1
                    break
                raise Refused(
                    f"{row.place} has the item, system and rater of {first.place.lower()}, with "
                    "other scores. Remove one, or add a `system` column if they are different "
                    "outputs. If both count, ask for repeats to be averaged (--repeats)."
                )
            seen[item, system, rater] = (first, earlier, times + 1)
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


def _with_questions(columns: list[str], rows: Sequence[Row], named: Sequence[str]) -> RatingsTable:
    """Unless the questions are named, any other column with a number in it is one."""

    def values(column: str) -> Iterator[float | str | None]:
        return (_value(str(row.cells.get(column, ""))) for row in rows)

    def holds_scores(column: str) -> bool:
        found = set(values(column)) - {None}
        return found <= set(SCALE) and bool(found - {1})  # 1 alone is a flag

    others = [
        column
        for column in columns
        if column not in NOT_QUESTIONS or (column in _MAYBE_QUESTIONS and holds_scores(column))
    ]
    questions = list(dict.fromkeys(map(column_name, named))) or [
        column
        for column in others
        if column not in ANNOTATIONS and any(isinstance(each, float) for each in values(column))
    ]
    if unknown := [question for question in questions if question not in others]:
        raise Refused(f"`{unknown[0]}` is not a column of ratings in this table.")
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
        f"{row.place} has {found} under `{question}`. A rating is a whole number from 1 to 5, "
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
        raise Refused(f"{row.place}: `{column}` {error}.") from None


def _unchanged(row: Row) -> bool:
    if "unchanged" in row.cells:
        return _yes(row, "unchanged")
    return "output" in row.cells and same_text(cell_text(row, "source"), cell_text(row, "output"))
