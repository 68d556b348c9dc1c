"""Writes exports. A file appears whole or not at all, and only its owner can read it."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def write_json_lines(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    with _replacing(path, "utf-8") as file:
        for record in records:
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    # The byte-order mark makes Excel read accents correctly.
    with _replacing(path, "utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([spreadsheet_safe(row[name]) for name in columns] for row in rows)


def spreadsheet_safe(cell: object) -> object:
    """An apostrophe goes before text that a spreadsheet would run as a formula.

    Text that begins with an apostrophe gets one too, so removing one always restores the text.
    """
    if isinstance(cell, str) and (cell.startswith("'") or cell.lstrip().startswith(FORMULA_STARTS)):
        return "'" + cell
    return cell


@contextmanager
def _replacing(path: Path, encoding: str) -> Iterator[TextIO]:
    with TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
        partial = Path(folder) / path.name
        partial.touch(mode=0o600)
        with partial.open("w", encoding=encoding, newline="") as file:
            yield file
        partial.replace(path)
