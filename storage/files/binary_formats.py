"""Tables in Excel workbooks and Parquet files. Their libraries are slow to import."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from storage.files.cells import text
from storage.files.rows import (
    HEADER_WITHIN,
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

MAX_UNPACKED = 1_000_000_000
MAX_CELLS = 25_000_000
_TOO_LARGE = (
    "The file holds too much to read at once. Remove the columns you do not need, or split it."
)
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def workbook(path: Path, known: Collection[str]) -> Table:
    """The first sheet of those that name the most known columns, with its formulas' values."""
    from python_calamine import CalamineError, CalamineWorkbook

    options = []
    try:
        _check_extent(path)
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                above = sheet.to_python(skip_empty_area=False, nrows=HEADER_WITHIN) or [[]]
                top = [[text(cell) for cell in cells] for cells in above]
                place = find_header(top, known)
                options.append((sheet, place, top[place]))
    except (BadZipFile, CalamineError):
        raise UnreadableTable(
            "The file is not an Excel workbook, or it has a password. Save it again as .xlsx."
        ) from None
    sheet, place, header = max(options, key=lambda o: (known_names(o[2], known), o[0].height > 1))
    check_rows(sheet.total_height - place)
    # Rows are given from the first column that is in use.
    header = header[sheet.start[1] :] if sheet.start else header
    names = [column(name) for name in header]

    def rows() -> Iterator[Row]:
        for line, values in enumerate(sheet.iter_rows() if sheet.start else (), 1):
            if line > place + 1 and holds_data(cells := list(map(text, values)), header):
                yield row_of(line, zip(names, cells, strict=False))

    return Table([name.strip() for name in header], rows)


def _check_extent(path: Path) -> None:
    """A sheet is read as a whole rectangle, which one stray cell can make enormous."""
    with ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise UnreadableTable(_TOO_LARGE)
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = _EXTENT.search(part.read(4096))
            if extent:
                width = sum((letter - 64) * 26**n for n, letter in enumerate(extent[1][::-1]))
                check_rows(int(extent[2]) - HEADER_WITHIN)
                if width * int(extent[2]) > MAX_CELLS:
                    raise UnreadableTable(_TOO_LARGE)


def parquet(path: Path) -> Table:
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    damaged = UnreadableTable("The file is not Parquet, or it is damaged.")
    try:
        with ParquetFile(path) as file:
            header, about = file.schema_arrow.names, file.metadata
    except (ArrowException, OSError):
        raise damaged from None
    check_rows(about.num_rows)
    if sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups)) > MAX_UNPACKED:
        raise UnreadableTable(_TOO_LARGE)
    names = [column(name) for name in header]

    def values() -> Iterator[tuple[object, ...]]:
        try:
            with ParquetFile(path) as file:
                for batch in file.iter_batches(1000):
                    yield from zip(*(cells.to_pylist() for cells in batch.columns), strict=True)
        except (ArrowException, OSError):
            raise damaged from None

    def rows() -> Iterator[Row]:
        numbered = enumerate(values(), 1)
        found = (row_of(line, zip(names, cells, strict=True)) for line, cells in numbered)
        return (row for row in found if row.cells or row.problem)

    return Table(header, rows)
