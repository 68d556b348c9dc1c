"""The trajectory table's columns: which of a file's headers is which, and what their cells mean."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime
from functools import cache, partial
from typing import Any

from collab.errors import Refused
from collab.phq9 import Phq9
from collab.requests import MAX_CONTEXT
from collab.research.incoming import MAX_SESSION_STAGES, NewOutcome, label
from collab.research.tables import COLUMNS, PHQ9_ITEMS
from collab.sessions import TIME_ZONES
from collab.tasks import Definition
from models.policy.suggestion import MAX_CHARACTERS
from storage.files import cells
from storage.files.rows import Table, bare, column

Values = dict[str, Any]
"""A row's filled cells by our column names, with its `place` in the file."""

_STATUSES = {
    **dict.fromkeys(("open", "ongoing", "inprogress", "active"), "open"),
    **dict.fromkeys(("finished", "completed", "complete", "done"), "finished"),
    **dict.fromkeys(("abandoned", "endedearly", "dropped", "droppedout", "dropout"), "abandoned"),
}
_HELPED = {"helped": "1", "didnothelp": "0"}


def _prose(limit: int, cell: object) -> str | None:
    text = cells.text(cell)
    if len(text) > limit:
        raise ValueError(f"must have at most {limit:,} characters, and has {len(text):,}")
    return text if text.strip() else None


def _label(cell: object) -> str | None:
    text = cells.text(cell)
    return label(text) if text.strip() else None


def _status(cell: object) -> str | None:
    word = cells.text(cell).strip().casefold()
    if word not in cells.MISSING and bare(word) not in _STATUSES:
        raise ValueError("must be open, finished or abandoned")
    return _STATUSES.get(bare(word))


def _chance(cell: object) -> float | None:
    value = cells.number(cell)
    if value is not None and not 0 < value <= 1:
        raise ValueError("must be above 0 and at most 1")
    return value


def _unless_missing(cell: object) -> str | None:
    text = cells.text(cell).strip()
    return None if text.casefold() in cells.MISSING else text


def _whole(lowest: int, highest: int) -> Callable[[object], int | None]:
    return partial(cells.whole_number, lowest=lowest, highest=highest)


_READERS: dict[str, Callable[[object], Any]] = {
    "session": _label,
    "stage": _whole(1, MAX_SESSION_STAGES),
    "context": partial(_prose, MAX_CONTEXT),
    **dict.fromkeys(("draft", "final"), partial(_prose, MAX_CHARACTERS)),
    "outcome": _unless_missing,  # what it means depends on the session's task
    **dict.fromkeys(("patient", "clinician", "arm"), _label),
    "stages": _whole(1, MAX_SESSION_STAGES),
    "status": _status,
    **dict.fromkeys(("task", "policy"), _label),
    "arm_probability": _chance,
    **dict.fromkeys(("phq9_total", "followup_phq9"), _whole(0, 27)),
    **dict.fromkeys((*PHQ9_ITEMS, "followup_phq9_item9"), _whole(0, 3)),
    **dict.fromkeys(
        ("sent", "consent_training", "consent_rating", "consent_export"), cells.yes_or_no
    ),
}
_MOMENTS = [name for name, kind in COLUMNS.items() if kind in (date, datetime)]
NAMES = (*_READERS, *_MOMENTS)
OUTCOMES = ("outcome", "followup_phq9", "followup_phq9_item9")
OUTCOME_DATES = ("outcome_date", "followup_phq9_date")

_SPELLINGS = {
    **{bare(name): name for name in NAMES},
    **{f"{name}id": name for name in ("session", "patient", "clinician")},
    **{f"phq9{number}": name for number, name in enumerate(PHQ9_ITEMS, 1)},
    **{"stagenumber": "stage", "plannedstages": "stages", "phq9": "phq9_total"},
}


def bad_cell(values: Values, name: str, problem: object) -> Refused:
    return Refused(f"{values['place']}, column `{name}`: it {problem}.")


class Columns:
    """A table read as ours. `mapping` gives the header of a column that is named otherwise."""

    def __init__(self, table: Table, mapping: Mapping[str, str]) -> None:
        self.table = table
        self._mapped = {name: column(header) for name, header in mapping.items()}
        for name, header in self._mapped.items():
            if name not in NAMES:
                raise Refused(f"Cannot map `{name}`. Our columns are: {', '.join(NAMES)}.")
            if header and header not in map(column, table.header):
                raise Refused(f"No column is named `{mapping[name]}`. {table.headers_found()}")
        self._names_for = cache(self._ours)
        self._day_first = cache(self._read_date_order)
        self.unread: set[str] = set()
        self.found: dict[str, str] = {}
        """The file's header for each of our columns that it has."""
        for header in table.header:
            for name in self._names_for(column(header)):
                if self.found.setdefault(name, header) != header:
                    raise Refused(
                        f"Both `{self.found[name]}` and `{header}` could be the column `{name}`. "
                        "Rename one, or map the one you mean."
                    )

    def rows(self) -> Iterator[Values]:
        for row in self.table.rows():
            if row.problem:
                raise Refused(f"{row.place}: {row.problem}")
            values: Values = {"place": row.place}
            for header, cell in row.cells.items():
                for name in self._names_for(header):
                    try:
                        value = _READERS.get(name, self._moment)(cell)
                    except ValueError as error:
                        raise bad_cell(values, header, error) from None
                    if value is not None:
                        values[name] = value
            yield values

    def _ours(self, header: str) -> list[str]:
        names = [name for name, mapped in self._mapped.items() if header and mapped == header]
        spelled = _SPELLINGS.get(bare(header))
        if not names and spelled and spelled not in self._mapped:
            return [spelled]
        if header and not names and header not in COLUMNS:
            self.unread.add(header[:30])
        return names

    def _moment(self, cell: object) -> datetime | None:
        year_first = cells.text(cell)[:4].isdigit()
        return cells.moment(cell, None if year_first else self._day_first())

    def _read_date_order(self) -> bool | None:
        return cells.day_comes_first(
            cell
            for row in self.table.rows()
            for header, cell in row.cells.items()
            if any(name in _MOMENTS for name in self._names_for(header))
        )


def outcome_value(values: Values, task: Definition) -> float | None:
    """A yes-or-no task also takes a share, such as that of judges who said yes."""
    word = values.get("outcome", "").casefold()
    if task.lowest > -1000 and task.highest < 1000:
        word = word.replace(",", ".")  # 7,125 cannot be thousands
    try:
        if task.outcome_type == "binary" and word in cells.YES | cells.NO:
            return float(word in cells.YES)
        value = cells.number(_HELPED.get(bare(word), word) if task.kind == "helped" else word)
        task.check(task.kind, value)
    except ValueError as error:
        if task.outcome_type != "binary":
            raise bad_cell(values, "outcome", error) from None
        problem = (
            f"must be yes or no, or 1 or 0, in the task {task.name}. A score needs its own task"
        )
        raise bad_cell(values, "outcome", problem) from None
    return value


def outcomes_in(values: Values, task: Definition) -> list[NewOutcome]:
    own = outcome_value(values, task)
    total, item9 = values.get("followup_phq9"), values.get("followup_phq9_item9")
    own_on, phq9_on = (_day(values, name) for name in OUTCOME_DATES)
    if task.kind == "phq9" and own is not None:
        if total is not None and total != own:
            raise bad_cell(values, "outcome", "must equal `followup_phq9` in this task")
        total, phq9_on, own = int(own), phq9_on or own_on, None
    checked_phq9(values, "followup_phq9", Phq9(total=total, item9=item9))
    measures = ((task.kind, own, own_on), ("phq9", total, phq9_on), ("phq9_item9", item9, phq9_on))
    return [
        NewOutcome(kind=kind, value=value, observed_on=day)
        for kind, value, day in measures
        if value is not None
    ]


def checked_phq9(values: Values, name: str, phq9: Phq9) -> dict[str, Any]:
    try:
        phq9.check()
    except Refused:
        raise bad_cell(values, name, "is not possible with that answer to item 9") from None
    return phq9.model_dump(exclude_none=True)


def _day(values: Values, name: str) -> date | None:
    if name in values and values[name].date() > date.today() + TIME_ZONES:
        raise bad_cell(values, name, "must not be in the future")
    return values[name].date() if name in values else None
