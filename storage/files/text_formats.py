"""Tables in text files: delimited, or JSON Lines."""

import csv
import json
import math
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_path

from storage.files.cells import restored
from storage.files.rows import (
    HEADER_WITHIN,
    MAX_ROWS,
    Row,
    Table,
    UnreadableTable,
    check_rows,
    column,
    find_header,
    holds_data,
    known_names,
    row_of,
)

NO_DELIMITER = "\x1f"
"""In a table of one column, a comma or a semicolon is part of the text."""
_NOT_TEXT = (
    "The file's encoding could not be read. Save it as UTF-8 (in Excel, “CSV UTF-8”), or name its "
    "encoding, as in --encoding cp1251."
)


def _encoding_of(path: Path) -> str:
    """Which of Excel's three it is. Text that is valid Unicode is that, however odd it looks."""
    matches = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    match = min(matches, key=lambda each: each.encoding == "cp1252", default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos > 0.2):
        raise UnreadableTable(_NOT_TEXT)
    return match.encoding


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[Iterator[str]]:
    """The file's lines, with their endings as they are and no byte-order mark."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            first = file.readline().removeprefix("\ufeff")
            if "\0" in first:  # UTF-16 with no byte-order mark decodes, but to this
                raise UnicodeError
            yield chain([first], file)
    except (UnicodeError, LookupError):
        raise UnreadableTable(_NOT_TEXT) from None


def json_lines(path: Path, named: str | None) -> Table:
    with path.open("rb") as start:
        encoding = named or json.detect_encoding(start.read(4))

    def lines() -> Iterator[tuple[int, str]]:
        with _opened(path, encoding) as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())

    def rows() -> Iterator[Row]:
        return (_json_row(number, line) for number, line in lines())

    check_rows(sum(1 for _ in islice(lines(), MAX_ROWS + 1)))
    keys = dict.fromkeys(name for row in islice(rows(), 100) for name in row.cells)
    return Table(list(keys), rows, encoding)


def _json_row(line: int, text: str) -> Row:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        return Row(line, problem=f"It is not valid JSON (character {getattr(error, 'colno', 1)}).")
    if not isinstance(value, dict):
        return Row(line, problem="It is not a JSON object. Write one {...} to a line.")
    return row_of(line, ((column(name), cell) for name, cell in value.items()))


def delimited(path: Path, named: str | None, delimiters: str, known: Collection[str]) -> Table:
    encoding = named or _encoding_of(path)
    csv.field_size_limit(2**31 - 1)
    with _opened(path, encoding) as file:
        top = list(islice(file, HEADER_WITHIN))
    skipped, delimiter, header = _layout(top, delimiters, known)
    spaced = f"{delimiter} " in top[skipped]
    names = [column(name) for name in header]

    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": spaced, "strict": True}

    def records() -> Iterator[tuple[int, int, list[str]]]:
        with _opened(path, encoding) as file:
            lines = islice(file, skipped + 1, None)
            reader = csv.reader(lines, **dialect)
            line = skipped + 2
            try:
                for number, cells in enumerate(reader, line):
                    if holds_data(cells, header):
                        yield line, number, cells
                    line = skipped + reader.line_num + 2
            except csv.Error:
                raise UnreadableTable(
                    f"Line {line} has a quotation mark out of place. Put the whole cell in "
                    'quotation marks and double the ones inside it ("").'
                ) from None

    def rows() -> Iterator[Row]:
        for line, number, cells in records():
            if any(cell.strip() for cell in cells[len(header) :]):
                problem = f"It has more cells than the header. Quote text that has {delimiter!r}."
                yield Row(line, {}, problem, number)
            else:
                yield row_of(line, zip(names, map(restored, cells), strict=False), number)

    def widths() -> Counter[int]:
        return Counter(len(cells) for *_, cells in islice(records(), MAX_ROWS + 1))

    try:
        check_rows(widths().total())
    except UnreadableTable:
        # Many programs write TSV with no quoting at all, and then every line is a whole row.
        dialect["quoting"] = csv.QUOTE_NONE
        if delimiter != "\t" or (unquoted := widths()).keys() != {len(header)}:
            raise
        check_rows(unquoted.total())
    return Table([name.strip() for name in header], rows, encoding)


def _layout(top: list[str], delimiters: str, known: Collection[str]) -> tuple[int, str, list[str]]:
    """The header's line (from 0), the delimiter and the header.

    The delimiter is the one that finds the most known columns, then the most rows as wide.
    """
    options = []
    for delimiter in delimiters:
        rows = [
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in top
        ]
        place = find_header(rows, known)
        header = rows[place]
        alike = sum(len(cells) == len(header) > 1 for cells in rows)
        options.append(((known_names(header, known), alike), place, delimiter, header))
    _, place, delimiter, header = max(options, key=lambda option: option[0])
    return place, delimiter if len(header) > 1 else NO_DELIMITER, header
