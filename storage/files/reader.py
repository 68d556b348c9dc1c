"""The one reader for tables that users bring: CSV, TSV, Excel and JSON Lines.

Cells stay text ("NA" and "007" are not converted). Messages name lines and columns, and quote no
cell, since any of them may be a patient's.
"""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

DELIMITERS = {".csv": ",;\t|", ".tsv": "\t,;|", ".txt": "\t,;|"}
"""By file ending, the likeliest first."""
NO_DELIMITER = "\x1f"
"""In a table of one column, a comma or a semicolon is part of the text."""
JSON_LINES = (".jsonl", ".ndjson")
HEADER_WITHIN = 20
"""A title and notes may stand above the header, for up to this many rows."""


class UnreadableTable(ValueError):
    """The file as a whole cannot be read."""


@dataclass(frozen=True)
class Row:
    """A row's filled cells by lower-case column name, or what is wrong with the row."""

    line: int
    cells: dict[str, Any] = field(default_factory=dict)
    problem: str = ""


def read_table(path: Path, required: str, encoding: str = "utf-8-sig") -> list[Row]:
    """The rows under the header that names the `required` column. Empty rows are passed over."""
    ending = path.suffix.lower()
    if ending in DELIMITERS:
        rows = list(_delimited_rows(_decoded(path, encoding), DELIMITERS[ending], required))
    elif ending in JSON_LINES:
        lines = enumerate(_decoded(path, encoding).split("\n"), 1)
        rows = [_json_row(number, line) for number, line in lines if line.strip()]
    elif ending == ".xlsx":
        rows = list(_sheet_rows(path, required))
    else:
        raise UnreadableTable(f"Cannot read {path.name}. Save it as .csv, .tsv, .xlsx or .jsonl.")
    if not rows:
        raise UnreadableTable(f"{path.name} has no rows.")
    return rows


def _decoded(path: Path, encoding: str) -> str:
    """The file's text, with the line breaks inside its cells as they are."""
    raw = path.read_bytes()
    try:
        text = raw.decode(encoding)
    except LookupError:
        raise UnreadableTable(f"There is no encoding called {encoding}.") from None
    except UnicodeError:
        text = None
    if text is None or "\0" in text:  # UTF-16 with no byte-order mark decodes, but to this
        name, option = ("UTF-16", "utf-16") if b"\0" in raw else ("Windows-1252", "cp1252")
        raise UnreadableTable(
            f"{path.name} is not {encoding.removesuffix('-sig').upper()} text; it may be {name}. "
            f"Add --encoding {option}, or save it as UTF-8 (in Excel, “CSV UTF-8”)."
        )
    return text


def _column(name: str) -> str:
    return name.strip().casefold()


def _row(line: int, named: list[tuple[str, Any]]) -> Row:
    filled = [(_column(name), cell) for name, cell in named if cell not in (None, "")]
    cells = dict(filled)
    if len(cells) < len(filled):
        return Row(line, problem="Two of its columns have the same name. Rename one.")
    return Row(line, cells)


def _json_row(line: int, text: str) -> Row:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        return Row(line, problem=f"It is not valid JSON (character {error.colno}).")
    if not isinstance(value, dict):
        return Row(line, problem="It is not a JSON object. Write one {...} to a line.")
    return _row(line, list(value.items()))


def _no_header(required: str) -> UnreadableTable:
    return UnreadableTable(
        f"No column is named `{required}` in the first {HEADER_WITHIN} lines. Add a header row."
    )


def _under_header(header: list[str], line: int, cells: list[str]) -> Iterator[Row]:
    """The row, unless it is empty or repeats the header."""
    if any(cell.strip() for cell in cells) and cells != header:
        named = zip(header, cells, strict=False)
        yield _row(line, [(name, cell) for name, cell in named if name.strip()])


def _sheet_rows(path: Path, required: str) -> Iterator[Row]:
    """The first sheet, with the values of its formulas. A row's line is its number in Excel."""
    from openpyxl import load_workbook  # slow to import
    from openpyxl.utils.escape import unescape

    try:
        sheet = load_workbook(path, data_only=True).worksheets[0]
    except (BadZipFile, KeyError):
        raise UnreadableTable(
            f"{path.name} is not an Excel workbook, or it has a password. Save it again as .xlsx."
        ) from None
    rows = enumerate((["" if c is None else unescape(str(c)) for c in r] for r in sheet.values), 1)
    above = islice(rows, HEADER_WITHIN)
    header = next((cells for _, cells in above if required in map(_column, cells)), None)
    if header is None:
        raise _no_header(required)
    for line, cells in rows:
        yield from _under_header(header, line, cells)


def _find_header(text: str, delimiters: str, required: str) -> tuple[int, str]:
    """The header's line (from 0), and the delimiter that makes `required` one of its cells."""
    for index, line in enumerate(islice(io.StringIO(text, newline=""), HEADER_WITHIN)):
        for delimiter in delimiters:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if required in map(_column, cells):
                return index, delimiter if _column(line) != required else NO_DELIMITER
    raise _no_header(required)


def _delimited_rows(text: str, delimiters: str, required: str) -> Iterator[Row]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    skipped, delimiter = _find_header(text, delimiters, required)
    lines = islice(io.StringIO(text, newline=""), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        header = next(reader)
        line = skipped + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                problem = f"It has more cells than the header. Quote text that has {delimiter!r}."
                yield Row(line, problem=problem)
            else:
                yield from _under_header(header, line, cells)
            line = skipped + reader.line_num + 1
    except csv.Error:
        raise UnreadableTable(
            f"Line {line} has a quotation mark out of place. Put the whole cell in "
            'quotation marks and double the ones inside it ("").'
        ) from None
