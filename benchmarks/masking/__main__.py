"""`python -m benchmarks.masking [SET] [--data DIR] [--errors]`, for test or development."""

import csv
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.masking.score import Score, marked_texts, score
from collab.privacy.masking import masking
from collab.settings import Settings
from collab.site import Site


def main(
    name: Annotated[str, typer.Argument()] = "test", data: Path | None = None, errors: bool = False
) -> None:
    """Print recall and over-masking. --data is the folder that holds pair/."""
    with tempfile.TemporaryDirectory() as home:
        site = Site(Settings(home=Path(home), database_url=None))
        with masking(site) as masker:
            result = score(masker, marked_texts(name))
            unmarked = score(masker, _pair(data)) if data else Score()
    print("| Measure | Count | Share |\n|---|---|---|")
    for kind in result.kinds:
        _row(f"Caught: {kind}", result.total[kind] - result.wrong[kind], result.total[kind])
    total = sum(result.total[kind] for kind in result.kinds)
    _row("**Recall**", round(result.recall * total), total)
    for label, kind, source in (
        ("Drug names and crisis lines changed", "protected", result),
        ("Other words changed", "other", result),
        ("Words changed in PAIR", "other", unmarked),
    ):
        if source.total[kind]:
            _row(label, source.wrong[kind], source.total[kind])
    if errors:
        print(*map(repr, result.errors + unmarked.errors), sep="\n")


def _pair(data: Path) -> list[str]:
    """Clients' statements and counsellors' replies, written by people, with hardly a name."""
    with (data / "pair" / "pair.csv").open(encoding="utf-8", newline="") as file:
        return [text for row in csv.DictReader(file) for key, text in row.items() if key != "topic"]


def _row(label: str, count: int, total: int) -> None:
    print(f"| {label} | {count:,} of {total:,} | {count / total:.2%} |")


typer.run(main)
