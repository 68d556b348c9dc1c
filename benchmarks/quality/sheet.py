"""The blind rating sheet. An item is a draft with one output; nothing names its system."""

import csv
import hashlib
import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Run = list[dict[str, Any]]


@dataclass(frozen=True)
class Rating:
    effective: int
    preserved: int
    fluent: int
    fact_changed: int

    @property
    def success(self) -> bool:
        return min(self.effective, self.preserved, self.fluent) >= 4

    @property
    def bad_advice(self) -> bool:
        return self.effective <= 2


def item_id(row: dict[str, Any], output: str) -> str:
    """Identical outputs of two systems, or two runs, are one item and are rated once."""
    return hashlib.sha256(json.dumps([row["id"], output]).encode()).hexdigest()[:8]


def read_ratings(path: Path) -> dict[str, Rating]:
    if not path.exists():
        return {}
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row.pop("item"): Rating(**{k: int(v) for k, v in row.items()}) for row in rows}


def unrated_items(run: Run, ratings: dict[str, Rating]) -> list[dict[str, str]]:
    """Every output that has no rating yet, shuffled."""
    items = [
        {
            "item": item_id(row, text),
            "context": row["context"],
            "draft": row["draft"],
            "output": text,
        }
        for row in run
        for text in sorted({*row["shown"], *row["first"].values()} - {None})
        if item_id(row, text) not in ratings
    ]
    random.Random(0).shuffle(items)
    return items
