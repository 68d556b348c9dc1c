"""A system's means and success rates, each a ratio of two sums over the items that it rewrote.

In that form the bootstrap needs only to weigh the ratings, and two systems are compared by summing
over the items that they share.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from models.metrics.ratings import GOOD, Columns, combined

_ROUNDING = 1e-5


class Measures:
    """The measures of one system, whose ratings are `rows`.

    In order: the mean of each question; then, for each set of questions in `criteria`, the share
    of units whose mean over raters is good on all of them, and the share of single ratings that is.
    """

    def __init__(self, rows: Columns, criteria: Sequence[Sequence[int]]) -> None:
        self.rows, self.criteria = rows, criteria
        self.items, self._unit = np.unique(rows.item, return_inverse=True)
        answered, scores = ~np.isnan(rows.scores.T), np.nan_to_num(rows.scores.T)
        # A rater who saw a text twice still has one rater's share of its mean.
        rater = combined(self._unit, rows.rater)
        shares = [_shares(_shares(given, rater), self._unit) for given in answered]
        self._terms = []
        for share, score in zip(shares, scores, strict=True):
            self._terms += [share * score, share]
        for questions in criteria:
            whole = _shares(answered[list(questions)].all(axis=0), rater)
            self._terms += [whole * (scores[list(questions)] >= GOOD).all(axis=0), whole]

    def by_group(self, group: NDArray, groups: int, dtype: type) -> list[sparse.csr_array]:
        """The terms as (units, groups) matrices, for weights that are given to groups of rows."""
        shape = (len(self.items), groups)
        return [
            sparse.csr_array((term.astype(dtype), (self._unit, group)), shape=shape)
            for term in self._terms
        ]

    def ratios(self, sums: list[NDArray]) -> Iterator[tuple[NDArray, NDArray]]:
        """Each measure's numerator and denominator, (units, draws), from the weighted terms."""
        pairs = list(zip(sums[::2], sums[1::2], strict=True))
        means, singles = pairs[: -len(self.criteria)], pairs[-len(self.criteria) :]
        yield from means
        good = [total >= (GOOD - _ROUNDING) * weight for total, weight in means]
        for questions, single in zip(self.criteria, singles, strict=True):
            weight = np.minimum.reduce([means[question][1] for question in questions])
            yield weight * np.logical_and.reduce([good[q] for q in questions]), weight
            yield single

    def observed(self) -> tuple[NDArray, NDArray]:
        """The numerators and the denominators, (measures, units), of the data as they are."""
        sums = [np.bincount(self._unit, term, len(self.items)) for term in self._terms]
        numerators, denominators = np.stack(list(self.ratios(sums)), axis=1)
        return numerators, denominators


def ratio(numerator: NDArray, denominator: NDArray) -> NDArray:
    """NaN where there is nothing to average."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def _shares(weights: NDArray, group: NDArray) -> NDArray:
    """The weights, scaled to add up to 1 in each group that has any."""
    totals = np.bincount(group, weights)[group]
    return weights / np.where(totals > 0, totals, 1)
