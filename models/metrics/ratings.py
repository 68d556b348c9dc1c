"""Likert ratings as the statistics take them: a row for each rater, item and system."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SCALE = (1, 2, 3, 4, 5)
GOOD = 4
"""An output succeeds if it gets at least this on every question."""


class Rating(NamedTuple):
    """One rater's scores for one system's output, with None for a question left unanswered."""

    item: str
    system: str
    rater: str
    scores: tuple[int | None, ...]
    patient: str = ""
    """Items of one patient are resampled together. An item with none stands alone."""
    shared: str = ""
    """The same for the systems that wrote this very text, if it was rated once for them all."""
    unchanged: bool = False
    """The output is its source."""


@dataclass(frozen=True)
class Columns:
    """Ratings as parallel arrays, with each kind of name numbered from 0 in order of appearance."""

    item: NDArray
    system: NDArray
    rater: NDArray
    patient: NDArray
    output: NDArray
    unchanged: NDArray
    scores: NDArray
    """(ratings, questions), with NaN where a score is missing."""

    @classmethod
    def of(cls, ratings: Sequence[Rating], questions: int) -> "Columns":
        patients = {rating.item: rating.patient for rating in ratings if rating.patient}
        unchanged = {(rating.item, rating.system) for rating in ratings if rating.unchanged}
        return cls(
            item=numbered(r.item for r in ratings),
            system=numbered(r.system for r in ratings),
            rater=numbered(r.rater for r in ratings),
            patient=numbered(patients.get(r.item) or (r.item,) for r in ratings),
            output=numbered((r.item, r.shared or r.system) for r in ratings),
            unchanged=np.array([(r.item, r.system) in unchanged for r in ratings], dtype=bool),
            scores=np.array([r.scores for r in ratings], dtype=float).reshape(-1, questions),
        )

    def __getitem__(self, rows: NDArray) -> "Columns":
        return Columns(**{name: column[rows] for name, column in vars(self).items()})


def numbered(names: Iterable[Hashable]) -> NDArray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int64)


def combined(first: NDArray, second: NDArray) -> NDArray:
    """A number from 0 for each distinct pair."""
    return np.unique(first * (second.max(initial=0) + 1) + second, return_inverse=True)[1]
