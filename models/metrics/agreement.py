"""Agreement between raters on one question. A rating that was not given is simply absent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

MAX_PAIRS = 1_000_000
"""Pairs of raters grow with the square of the raters, so past this many they are not compared."""
_RATERS_AT_ONCE = 64

Level = Literal["nominal", "ordinal", "interval", "ratio"]


@dataclass(frozen=True)
class Undefined:
    """Stands in for a statistic that the data do not determine."""

    reason: str


Statistic = float | Undefined

NO_OVERLAP = Undefined("no output was rated by two raters")
NO_VARIATION = Undefined("all the ratings that can be compared are the same")


class Answers:
    """Ratings as parallel arrays, at most one for each unit and rater.

    `unit`, `rater` and `category` are renumbered from 0, and `category` indexes `scale`.
    """

    def __init__(
        self, unit: ArrayLike, rater: ArrayLike, value: ArrayLike, scale: ArrayLike
    ) -> None:
        self.scale = np.asarray(scale, dtype=float)
        self.category = np.searchsorted(self.scale, value)
        units, self.unit = np.unique(unit, return_inverse=True)
        raters, self.rater = np.unique(rater, return_inverse=True)
        self.units, self.raters = len(units), len(raters)

    @classmethod
    def from_table(cls, table: ArrayLike, scale: ArrayLike) -> "Answers":
        """From a table of units by raters, with NaN where a rating is missing."""
        values = np.asarray(table, dtype=float)
        unit, rater = np.nonzero(~np.isnan(values))
        return cls(unit, rater, values[unit, rater], scale)

    @cached_property
    def counts(self) -> NDArray:
        """(units, categories): how many raters chose each, for the units that have two or more."""
        size = len(self.scale)
        flat = np.bincount(self.unit * size + self.category, minlength=self.units * size)
        counts = flat.reshape(-1, size)
        return counts[counts.sum(axis=1) >= 2]

    def complete_table(self) -> NDArray:
        """(units, raters), for the units that every rater rated."""
        complete = np.bincount(self.unit)[self.unit] == self.raters
        order = np.lexsort((self.rater[complete], self.unit[complete]))
        return self.scale[self.category[complete][order]].reshape(-1, max(self.raters, 1))

    def obstacle(self) -> Undefined | None:
        """Why no measure that corrects for chance is defined, if none is."""
        if not len(self.counts):
            return NO_OVERLAP
        return NO_VARIATION if np.count_nonzero(self.counts.sum(axis=0)) < 2 else None


def raw_agreement(answers: Answers) -> Statistic:
    """Of all pairs of ratings of one unit, the share that are equal."""
    counts, raters = answers.counts, answers.counts.sum(axis=1)
    if not len(counts):
        return NO_OVERLAP
    return float((counts * (counts - 1)).sum() / (raters * (raters - 1)).sum())


def krippendorff_alpha(answers: Answers, level: Level = "ordinal") -> Statistic:
    """α = 1 − D_o / D_e, from the coincidences o_ck = Σ_u n_uc n_uk / (m_u − 1)."""
    if obstacle := answers.obstacle():
        return obstacle
    counts, totals = answers.counts, answers.counts.sum(axis=0)
    points = np.cumsum(totals) - totals / 2 if level == "ordinal" else answers.scale
    distance = np.subtract.outer(points, points)
    if level == "nominal":
        distance = np.sign(distance)
    elif level == "ratio":
        distance = distance / np.add.outer(points, points)
    observed = counts.T @ (counts / (counts.sum(axis=1, keepdims=True) - 1))
    expected = np.outer(totals, totals) / (totals.sum() - 1)
    return float(1 - (observed * distance**2).sum() / (expected * distance**2).sum())


def fleiss_kappa(answers: Answers) -> Statistic:
    """κ = (P − P_e) / (1 − P_e). Each unit weighs the same, however many raters it has."""
    if obstacle := answers.obstacle():
        return obstacle
    counts, raters = answers.counts, answers.counts.sum(axis=1, keepdims=True)
    observed = (counts * (counts - 1) / (raters * (raters - 1))).sum(axis=1).mean()
    chance = ((counts / raters).mean(axis=0) ** 2).sum()
    return float((observed - chance) / (1 - chance))


def fleiss_z(answers: Answers) -> Statistic:
    """Fleiss' κ over its standard error when raters agree only by chance."""
    kappa, raters = fleiss_kappa(answers), answers.counts.sum(axis=1)
    if isinstance(kappa, Undefined):
        return kappa
    if np.ptp(raters):
        return Undefined("the outputs have different numbers of raters")
    p = answers.counts.sum(axis=0) / raters.sum()
    spread = (p * (1 - p)).sum()
    skew = (p * (1 - p) * (1 - 2 * p)).sum()
    variance = 2 * (spread**2 - skew) / (spread**2 * (raters * (raters - 1)).sum())
    return float(kappa / np.sqrt(variance))


def pairwise_agreement(answers: Answers) -> dict[str, Statistic]:
    """Cohen's κ (plain and weighted) and Pearson's r, each the mean over the pairs of raters who
    share at least two units and for whom it is defined.
    """
    distance = np.abs(np.subtract.outer(answers.scale, answers.scale))
    penalties = {"kappa": np.sign(distance), "kappa_linear": distance}
    penalties["kappa_quadratic"] = distance**2
    found: dict[str, list[NDArray]] = {name: [] for name in (*penalties, "pearson")}
    if obstacle := answers.obstacle():
        return dict.fromkeys(found, obstacle)
    pairs = 0
    for tables in _pair_tables(answers):
        pairs += len(tables)
        if pairs > MAX_PAIRS:
            return dict.fromkeys(found, Undefined(f"there are over {MAX_PAIRS:,} pairs of raters"))
        for name, penalty in penalties.items():
            found[name].append(_cohen_kappas(tables, penalty))
        found["pearson"].append(_correlations(tables, answers.scale))
    if not pairs:
        return dict.fromkeys(found, Undefined("no two raters share two outputs"))
    flat = Undefined("in every pair of raters, one gave all their shared outputs the same rating")
    values = {name: np.concatenate(parts) for name, parts in found.items()}
    return {name: float(each.mean()) if len(each) else flat for name, each in values.items()}


def _pair_tables(answers: Answers) -> Iterator[NDArray]:
    """(pairs, categories, categories): how often one rater said this when the other said that."""
    size, ones = len(answers.scale), np.ones(len(answers.unit), dtype=np.int32)
    rated = sparse.csc_array((ones, (answers.unit, answers.rater)))
    chose = sparse.csc_array(
        (ones, (answers.unit, answers.rater * size + answers.category)),
        shape=(answers.units, answers.raters * size),
    )
    rated_by_unit, chose_by_unit = rated.tocsr(), chose.tocsr()
    for start in range(0, answers.raters, _RATERS_AT_ONCE):
        stop = min(start + _RATERS_AT_ONCE, answers.raters)
        shared = (rated[:, start:stop].T @ rated_by_unit).tocoo()
        wanted = (shared.data >= 2) & (shared.col > shared.row + start)
        partners, partner = np.unique(shared.col[wanted], return_inverse=True)
        columns = (partners[:, None] * size + np.arange(size)).ravel()
        both = (chose[:, start * size : stop * size].T @ chose_by_unit)[:, columns].toarray()
        tables = both.reshape(stop - start, size, len(partners), size)
        yield tables[shared.row[wanted], :, partner, :].astype(float)


def _cohen_kappas(tables: NDArray, penalty: NDArray) -> NDArray:
    """κ = 1 − Σ w O / Σ w E, for the tables in which chance would give some disagreement."""
    first, second = tables.sum(axis=2), tables.sum(axis=1)
    observed = np.tensordot(tables, penalty)
    expected = (first @ penalty * second).sum(axis=1) / first.sum(axis=1)
    return 1 - observed[expected > 0] / expected[expected > 0]


def _correlations(tables: NDArray, scale: NDArray) -> NDArray:
    """Pearson's r, for the tables in which both raters vary."""
    first, second, n = tables.sum(axis=2), tables.sum(axis=1), tables.sum(axis=(1, 2))
    covariance = n * np.tensordot(tables, np.outer(scale, scale))
    covariance -= (first @ scale) * (second @ scale)
    variances = [n * (margin @ scale**2) - (margin @ scale) ** 2 for margin in (first, second)]
    product = variances[0] * variances[1]
    return covariance[product > 0] / np.sqrt(product[product > 0])
