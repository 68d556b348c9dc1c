"""Writes exports. A file appears whole or not at all, and only its owner can read it.

The same rows always give the same bytes. A cell that a row lacks is left empty.
"""

import csv
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, TypeVar
from zipfile import ZipFile

from pydantic_core import to_json

from storage.files.cells import defused

Item = TypeVar("Item")
Rows = Iterable[Mapping[str, Any]]
Columns = Mapping[str, type]
"""Each column's type: str, int, float, or date or datetime for cells that hold ISO text."""


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A private file that takes the place of `path` if the block ends normally."""
    with TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
        partial = Path(folder) / path.name
        partial.touch(mode=0o600)
        yield partial
        partial.replace(path)


def write_json_lines(path: Path, records: Rows) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        for record in records:
            file.write(to_json(record, inf_nan_mode="null") + b"\n")


def write_csv(path: Path, columns: Iterable[str], rows: Rows, delimiter: str = ",") -> None:
    names = list(columns)
    # The byte-order mark makes Excel read accents correctly.
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(defused, names))
        for row in rows:
            writer.writerow([defused(c) if isinstance(c, str) else c for c in map(row.get, names)])


def write_xlsx(path: Path, columns: Iterable[str], rows: Rows) -> None:
    """Text is stored as text, so a spreadsheet neither runs nor converts it."""
    from xlsxwriter import Workbook

    names = list(columns)
    with replacing(path) as partial:
        options = {"constant_memory": True, "tmpdir": partial.parent, "use_zip64": True}
        with Workbook(partial, options) as book:
            book.set_properties({"created": datetime(2000, 1, 1)})
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, names, book.add_format({"bold": True}))
            for line, row in enumerate(rows, 1):
                for place, cell in enumerate(map(row.get, names)):
                    if cell is not None and not isinstance(cell, str):
                        sheet.write_number(line, place, cell)
                    elif cell:
                        sheet.write_string(line, place, cell)


def write_parquet(path: Path, columns: Columns, rows: Rows) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {str: pa.string(), int: pa.int64(), float: pa.float64()}
    types |= {date: pa.date32(), datetime: pa.timestamp("us", "UTC")}
    schema = pa.schema({name: types[kind] for name, kind in columns.items()})
    with replacing(path) as partial, ParquetWriter(partial, schema) as writer:
        for batch in batches(rows, 5000):
            cells = {name: pa.array([row.get(name) for row in batch]) for name in columns}
            writer.write_table(pa.table(cells).cast(schema))


def write_table(path: Path, ending: str, columns: Columns, rows: Rows) -> None:
    if ending == ".xlsx":
        write_xlsx(path, columns, rows)
    elif ending == ".parquet":
        write_parquet(path, columns, rows)
    else:
        write_csv(path, columns, rows, "\t" if ending == ".tsv" else ",")


def write_arrays(path: Path, shapes: Mapping[str, tuple[int, ...]], parts: Rows) -> int:
    """An .npz of float32 arrays, joined from `parts` without ever being whole in memory.

    `shapes` gives the shape of one row of each array. Returns the number of rows.
    """
    import numpy as np

    with replacing(path) as partial, ExitStack() as stack:
        files = {name: stack.enter_context(TemporaryFile(dir=partial.parent)) for name in shapes}
        length = 0
        for part in parts:
            for name, rows in part.items():
                files[name].write(np.asarray(rows, "<f4").tobytes())
            length += len(rows)
        archive = stack.enter_context(ZipFile(partial, "w"))
        for name, file in files.items():
            header = {"descr": "<f4", "fortran_order": False, "shape": (length, *shapes[name])}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, header)
                file.seek(0)
                shutil.copyfileobj(file, member)
    return length
