"""The export formats. Each writes records to a file, and counts what it has to leave out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from collab.errors import Refused
from collab.privacy.consent import Purpose
from collab.records import Record
from collab.research.selection import Logged
from collab.research.tables import COLUMNS, preference_rows, stage_rows, wide_table, with_stages
from models.pinned import MEANING
from storage.files.writer import write_arrays, write_json_lines, write_table


@dataclass
class Output:
    """A file being written, and what its manifest will say of it."""

    path: Path
    left_out: Counter[str]
    rows: int = 0
    versions: dict[str, Any] = field(default_factory=dict)

    def counted(self, rows: Iterable[Record]) -> Iterator[Record]:
        for row in rows:
            self.rows += 1
            yield row


@dataclass(frozen=True)
class Format:
    title: str
    ending: str
    codebook: str
    write: Callable[[Output, Iterable[Record]], None]
    omits: str = "Rounds, decisions, amendments, changes of plan and replaced outcomes."
    logged: Logged = False
    purposes: tuple[Purpose, ...] = ("export",)


def _log(out: Output, records: Iterable[Record]) -> None:
    write_json_lines(out.path, out.counted(records))


def _table(ending: str, out: Output, records: Iterable[Record]) -> None:
    rows = stage_rows(with_stages(records, out.left_out))
    write_table(out.path, ending, COLUMNS, out.counted(rows))


def _wide(out: Output, records: Iterable[Record]) -> None:
    columns, rows = wide_table(with_stages(records, out.left_out, or_randomised=True))
    write_table(out.path, out.path.suffix.lower(), columns, out.counted(rows))


def _preferences(out: Output, records: Iterable[Record]) -> None:
    rows = preference_rows(with_stages(records, out.left_out), out.left_out)
    write_json_lines(out.path, out.counted(rows))


def _arrays(by_words: bool, out: Output, records: Iterable[Record]) -> None:
    from collab.research.episodes import SHAPES, episodes  # imports NumPy
    from models.embedding import Embedder

    out.versions["embedding"] = f"{MEANING.name}@{MEANING.revision}"
    try:
        embed = Embedder(by_words)
    except OSError as error:
        raise Refused(f"The embedding model could not be loaded: {error}") from None
    parts = episodes(with_stages(records, out.left_out), embed, out.left_out)
    out.rows = write_arrays(out.path, SHAPES, parts)


def _table_format(title: str, ending: str) -> Format:
    return Format(f"A row per stage, as {title}", ending, "table", partial(_table, ending))


def _arrays_format(title: str, by_words: bool) -> Format:
    omits = "The texts themselves, ids, times, rounds and decisions."
    write = partial(_arrays, by_words)
    return Format(title, ".npz", "d3rlpy", write, omits, purposes=("export", "training"))


FORMATS = {
    "csv": _table_format("CSV", ".csv"),
    "tsv": _table_format("TSV", ".tsv"),
    "xlsx": _table_format("an Excel workbook", ".xlsx"),
    "parquet": _table_format("Parquet", ".parquet"),
    "jsonl": Format("Everything logged, as JSON Lines", ".jsonl", "jsonl", _log, "", logged=True),
    "wide": Format("A row per session, for DynTxRegime", ".csv", "wide", _wide),
    "trl": Format(
        "Preference pairs, for TRL",
        ".jsonl",
        "trl",
        _preferences,
        omits="Outcomes, scores and times.",
        logged="choices",
        purposes=("export", "training"),
    ),
    "d3rlpy": _arrays_format("Arrays for d3rlpy", by_words=False),
    "d3rlpy-words": _arrays_format("Arrays for d3rlpy, from word vectors (faster)", by_words=True),
}


def format_name(out: Path, named: str | None) -> str:
    """The named format, or else the first that has the file's ending."""
    fitting = (name for name, each in FORMATS.items() if each.ending == out.suffix.lower())
    name = named.lower() if named else next(fitting, "")
    if name not in FORMATS:
        raise Refused(
            "Name a file that ends in .jsonl or .csv, .tsv, .xlsx, .parquet or .npz, "
            f"or give --format with one of: {', '.join(FORMATS)}."
        )
    return name
