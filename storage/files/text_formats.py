"""Tables in text files: delimited, or JSON Lines."""

import codecs
import csv
import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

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
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[^\W\d][³¹¿£¥¯][a-z]|[ÂÃ][\xa0-\xbf]|â€")
"""What another alphabet, Polish, or UTF-8 with a stray byte looks like in Windows-1252."""


def encoding_of(path: Path, named: str | None) -> str:
    """The named encoding, or else the one of Excel's three in which the whole file reads."""
    with path.open("rb") as file:
        start = file.read(2)
    if named:
        encodings = [named]
    elif start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        encodings = ["utf-16"]
    elif b"\0" in start:
        encodings = ["utf-16-le" if start[0] else "utf-16-be"]
    else:
        encodings = ["utf-8", "cp1252"]
    for encoding in encodings:
        try:
            with path.open(encoding=encoding) as file:
                blocks = iter(lambda: file.read(2**20), "")  # noqa: B023
                guessed = encoding == "cp1252" and not named
                if not any(guessed and _NOT_WESTERN.search(block) for block in blocks):
                    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        except LookupError:
            raise UnreadableTable(f"There is no encoding called {encoding}.") from None
        except UnicodeError:
            continue
    raise UnreadableTable(
        f"The file is not {named or 'UTF-8, UTF-16 or Windows-1252'} text. Save it as UTF-8 (in "
        "Excel, “CSV UTF-8”), or name its encoding, as in --encoding cp1251."
    )


def json_lines(path: Path, encoding: str) -> Table:
    def lines() -> Iterator[tuple[int, str]]:
        with path.open(encoding=encoding) as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if not line.isspace())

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


def delimited(path: Path, encoding: str, delimiters: str, known: Collection[str]) -> Table:
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding=encoding, newline="") as file:
        top = list(islice(file, HEADER_WITHIN)) or [""]
    skipped, delimiter, header = _layout(top, delimiters, known)
    spaced = f"{delimiter} " in top[skipped]
    names = [column(name) for name in header]

    def records() -> Iterator[tuple[int, int, list[str]]]:
        with path.open(encoding=encoding, newline="") as file:
            lines = islice(file, skipped + 1, None)
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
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

    check_rows(sum(1 for _ in islice(records(), MAX_ROWS + 1)))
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
