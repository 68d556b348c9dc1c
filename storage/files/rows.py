"""What the reader gives, whatever the format: a header, and rows of cells by column name."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

MAX_ROWS = 250_000
HEADER_WITHIN = 20
"""A title and notes may stand above the header, for up to this many rows."""


class UnreadableTable(ValueError):
    """The file as a whole cannot be read."""


@dataclass(frozen=True, slots=True)
class Row:
    """A row's filled cells by lower-case column name, or what is wrong with the row."""

    line: int
    cells: dict[str, Any] = field(default_factory=dict)
    problem: str = ""
    number: int | None = None
    """Its number in a spreadsheet, which line breaks in cells can set apart from its line."""

    @property
    def place(self) -> str:
        if self.number in (None, self.line):
            return f"Row {self.line}"
        return f"Row {self.number} (line {self.line})"


@dataclass(frozen=True)
class Table:
    header: list[str]
    """As the file spells it. For JSON Lines, the keys of the first rows."""
    rows: Callable[[], Iterator[Row]]
    """Reads the rows afresh at each call."""
    encoding: str | None = None

    def headers_found(self) -> str:
        names = [name if len(name) <= 30 else f"{name[:29]}…" for name in self.header if name]
        return f"The headers found are: {', '.join(names[:50]) or 'none'}."


def column(name: str) -> str:
    return name.strip().casefold()


def bare(name: str) -> str:
    """The same for "PHQ-9 total" and "phq9_total"."""
    return re.sub(r"[\W_]", "", name.casefold())


def known_names(cells: Iterable[str], known: Collection[str]) -> int:
    return len({bare(cell) for cell in cells if len(cell) < 200} & set(map(bare, known)))


def find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> int:
    """The first of the rows that name the most known columns, or else that is as wide as most."""
    named = [known_names(cells, known) for cells in rows]
    if any(named):
        return named.index(max(named))
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    usual = max(filter(None, widths), key=lambda width: (widths.count(width), width), default=0)
    return next((place for place, width in enumerate(widths) if width >= min(usual, 2)), 0)


def row_of(line: int, named: Iterable[tuple[str, Any]], number: int | None = None) -> Row:
    """`named` pairs each cell with its `column` name."""
    filled = [(name, cell) for name, cell in named if name and cell is not None and cell != ""]
    cells = dict(filled)
    if len(cells) < len(filled):
        return Row(line, {}, "Two of its columns have the same name. Rename one.", number)
    return Row(line, cells, "", number)


def holds_data(cells: list[str], header: list[str]) -> bool:
    """False for a row that is empty or repeats the header."""
    return any(cell.strip() for cell in cells) and cells != header


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise UnreadableTable(
            f"The file has more than {MAX_ROWS:,} rows or stages, which is the limit. Split it."
        )
