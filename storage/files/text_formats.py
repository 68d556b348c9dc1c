"""Tables in text files: delimited, or JSON Lines."""

import csv
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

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
_WINDOWS = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254")
"""Only the first is read unasked. The others show when it is in doubt."""
_TIE = 0.003
"""A lead in chardet's confidence that one word, such as "naïve", gives by chance."""
_ACCENTED = re.compile(rb"(?<!\w)(?:\w+ ){0,2}\w*[\x80-\xff][\w\x80-\xff]*(?: [\w\x80-\xff]+){0,2}")
_NOT_TEXT = (
    "The file's encoding could not be told: it is not UTF-8 throughout, and may not be Western "
    "Windows text. Save it as UTF-8 (in Excel, “CSV UTF-8”), or name its encoding, as in "
    "--encoding cp1252 (Western), cp1250 (Central European) or cp1251 (Cyrillic)."
)


def _encoding_of(path: Path) -> str:
    """Unicode, or else Windows-1252 unless its accented words read better another way."""
    with path.open("rb") as file:
        unicode = json.detect_encoding(file.peek(4)[:4])
        lines = b"".join(islice((line for line in file if not line.isascii()), 500))[:200_000]
    if unicode != "utf-8" or not lines or not lines.decode(errors="ignore").isascii():
        return unicode
    from chardet import detect_all  # slow to import

    words = b" ".join(_ACCENTED.findall(lines))
    guesses = detect_all(words, ignore_threshold=True, include_encodings=_WINDOWS)
    likely = [g["encoding"] for g in guesses if g["confidence"] >= guesses[0]["confidence"] - _TIE]
    if words.decode("cp1252", "replace") not in {words.decode(n, "replace") for n in likely if n}:
        raise UnreadableTable(_NOT_TEXT)
    return "cp1252"


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[Iterator[str]]:
    """The file's lines, with their endings as they are and no byte-order mark."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            first = file.readline().removeprefix("\ufeff")
            # What UTF-16 and UTF-8 decode to under another encoding's name.
            if "\0" in first or first.startswith("ï»¿"):
                raise UnicodeError
            yield chain([first], file)
    except (UnicodeError, LookupError):
        raise UnreadableTable(_NOT_TEXT) from None


def json_lines(path: Path, named: str | None) -> Table:
    encoding = named or _encoding_of(path)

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
