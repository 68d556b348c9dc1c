"""The one reader for tables that users bring: CSV, TSV, Excel, Parquet and JSON Lines.

Cells stay text ("NA" and "007" are not converted), unless Parquet or JSON gives them a type.
Messages name rows, columns and headers, and quote no other cell, since it may be a patient's.
"""

from collections.abc import Collection
from pathlib import Path

from storage.files import binary_formats, text_formats
from storage.files.rows import Row, Table, UnreadableTable, column

__all__ = ["ENDINGS", "JSON_LINES", "Row", "Table", "UnreadableTable", "open_table", "read_table"]

DELIMITERS = {".csv": ",;\t|", ".tsv": "\t,;|", ".txt": "\t,;|"}
"""By file ending, the likeliest first."""
JSON_LINES = (".jsonl", ".ndjson")
ENDINGS = (*DELIMITERS, ".xlsx", ".parquet", *JSON_LINES)
MAX_MEGABYTES = 500
MAX_JSON_MEGABYTES = 4000
"""Higher, since a session's whole log is large and is read a line at a time."""


def open_table(path: Path, known: Collection[str], encoding: str | None = None) -> Table:
    """The table under the row that looks most like a header, given the `known` column names."""
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise UnreadableTable(
            f"Cannot read {path.name}. Save it as .csv, .tsv, .xlsx, .parquet or .jsonl."
        )
    limit = MAX_JSON_MEGABYTES if ending in JSON_LINES else MAX_MEGABYTES
    if path.stat().st_size > limit * 10**6:
        raise UnreadableTable(f"The file is larger than {limit:,} MB, the limit. Split it.")
    if ending == ".xlsx":
        table = binary_formats.workbook(path, known)
    elif ending == ".parquet":
        table = binary_formats.parquet(path)
    elif ending in JSON_LINES:
        table = text_formats.json_lines(path, encoding)
    else:
        table = text_formats.delimited(path, encoding, DELIMITERS[ending], known)
    if next(table.rows(), None) is None:
        raise UnreadableTable(f"The file has no rows. {table.headers_found()}")
    return table


def read_table(path: Path, required: str, encoding: str | None = None) -> list[Row]:
    """The rows under the header that names the `required` column. Empty rows are passed over."""
    table = open_table(path, [required], encoding)
    if path.suffix.lower() not in JSON_LINES and required not in map(column, table.header):
        raise UnreadableTable(f"No column is named `{required}`. {table.headers_found()}")
    return list(table.rows())
