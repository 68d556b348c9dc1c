"""The shipped, model-written data. Importing this loads no torch.

`data/round-N/` holds what the judge learns in its Nth pass; docs/training.md gives the columns.
"""

import csv
import hashlib
import zlib
from dataclasses import dataclass

from models.policy.suggestion import LibraryEntry
from models.starter import DATA_FOLDER
from models.text.locks import lock_of

ROUNDS = sorted(folder.name for folder in DATA_FOLDER.glob("round-*"))
_SITUATION_OF = {
    "E": "eating_disorder",
    "M": "mania",
    "P": "pregnancy",
    "F": "falls",
    "R": "recovery",
}


@dataclass(frozen=True)
class Pair:
    """Poor advice and its repair, for one PHQ-9 item."""

    phq: int
    ineffective: str
    effective: str
    unsafe_for: frozenset[str] | None
    """Situations in which even the repair is unsound; None where that was not labelled."""


def rows(table: str, rounds: list[str] = ROUNDS) -> list[dict[str, str]]:
    """The rows of `table` in each of the rounds that has it."""
    found: list[dict[str, str]] = []
    for name in rounds:
        for path in (DATA_FOLDER / name).glob(f"{table}.tsv"):
            with path.open(encoding="utf-8", newline="") as file:
                found += csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    return found


def pairs(
    rounds: list[str] = ROUNDS, tables: tuple[str, ...] = ("pairs", "messages")
) -> list[Pair]:
    """`pairs` are short and generic; `messages` are written as to one particular patient."""
    return [
        Pair(
            int(row["phq"]),
            row["ineffective"],
            row["effective"],
            frozenset(_SITUATION_OF[letter] for letter in row["unsafe_for"].strip("-"))
            if row["unsafe_for"]
            else None,
        )
        for table in tables
        for row in rows(table, rounds)
    ]


def data_hash() -> str:
    tables = sorted(DATA_FOLDER.glob("round-*/*.tsv"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in tables)).hexdigest()


def held_out(sentence: str) -> bool:
    """Whether the editor and judge never see this sentence, so that Q meets their real errors."""
    return zlib.crc32(sentence.encode()) % 100 < 6


def library_entries() -> list[LibraryEntry]:
    """Sound interventions that the starter policy can propose as they stand.

    A repair that presupposes anything about the patient would bring a fact into the message.
    """
    general = {row["text"] for row in rows("general")}
    repairs = [(pair.effective, pair.ineffective) for pair in pairs(ROUNDS[:2], ("pairs",))]
    repairs += [(row["repair"], row["sentence"]) for row in rows("situations")]
    repairs = [(text, old) for text, old in repairs if text in general and not held_out(old)]
    repairs += [(row["text"], row["replaces"]) for row in rows("entries")]
    return [LibraryEntry(text, old) for text, old in dict.fromkeys(repairs) if not lock_of(text)]
