"""Tables in text files: delimited, or JSON Lines."""

import csv
import json
import math
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from charset_normalizer import from_path
from pydantic_core import from_json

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
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1250", "cp1251"]
"""Excel's three, and two that are never chosen but show when Windows-1252 is in doubt."""
_NOT_TEXT = (
    "The file's encoding could not be told: it is not UTF-8 throughout, and does not look like "
    "Western Windows text. Save it as UTF-8 (in Excel, “CSV UTF-8”), or name its encoding, as in "
    "--encoding cp1251."
)


def _encoding_of(path: Path) -> str:
    """Valid Unicode is that, however odd it looks. Other text must read best as Windows-1252."""
    samples = min(path.stat().st_size // 512 + 1, 200)
    matches = from_path(path, samples, cp_isolation=_ENCODINGS, threshold=math.inf)
    chaos = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    name = next((name for name in _ENCODINGS[:3] if name in chaos), None)
    if name is None or (name == "cp1252" and chaos[name] > min(0.2, *chaos.values())):
        raise UnreadableTable(_NOT_TEXT)
    if name == "cp1252" and not path.read_bytes().decode(errors="ignore").isascii():
        raise UnreadableTable(_NOT_TEXT)  # UTF-8 with a stray byte
    return name


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[Iterator[str]]:
    """The file's lines, with their endings as they are and no byte-order mark."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            first = file.readline().removeprefix("\ufeff")
            # What UTF-16 with no byte-order mark, and broken UTF-8 with one, decode to.
            if "\0" in first or first.startswith("ï»¿"):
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
        value = from_json(text.rstrip())
    except ValueError as error:
        return Row(line, problem=f"It is not valid JSON: {str(error).replace('line 1 ', '')}.")
    if not isinstance(value, dict):
        return Row(line, problem="It is not a JSON object. Write one {...} to a line.")
    return row_of(line, ((column(name), cell) for name, cell in value.items()))


def delimited(path: Path, named: str | None, delimiters: str, known: Collection[str]) -> Table:
    encoding = named or _encoding_of(path)
    csv.field_size_limit(2**31 - 1)
    with _opened(path, encoding) as file:
        top = list(islice(file, HEADER_WITHIN))
    delimiter, header, rows_above, lines_above = _layout(top, delimiters, known)
    spaced = f"{delimiter} " in top[lines_above - 1]
    names = [column(name) for name in header]
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": spaced, "strict": True}

    def records() -> Iterator[tuple[int, int, list[str]]]:
        with _opened(path, encoding) as file:
            reader = csv.reader(islice(file, lines_above, None), **dialect)
            line = lines_above + 1
            try:
                for number, cells in enumerate(reader, rows_above + 1):
                    if holds_data(cells, header):
                        yield line, number, cells
                    line = lines_above + reader.line_num + 1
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


class _Layout(NamedTuple):
    delimiter: str
    header: list[str]
    rows: int
    lines: int
    """How many rows, and lines, the header and what stands above it take."""


def _layout(top: list[str], delimiters: str, known: Collection[str]) -> _Layout:
    """The delimiter is the one that finds the most known columns, then the most rows as wide."""
    options = []
    for delimiter in delimiters:
        reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        rows, ends = zip(*((cells, reader.line_num) for cells in reader), strict=True)
        header = rows[place := find_header(rows, known)]
        alike = sum(len(cells) == len(header) > 1 for cells in rows)
        used = delimiter if len(header) > 1 else NO_DELIMITER
        layout = _Layout(used, header, place + 1, ends[place])
        options.append(((known_names(header, known), alike), layout))
    return max(options, key=lambda option: option[0])[1]
