"""Intraclass correlations, in the forms of Shrout and Fleiss (1979)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri

from models.metrics.agreement import NO_OVERLAP, NO_VARIATION, Answers, Statistic, Undefined

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Icc:
    """The reliability of one rater, and its 95% interval where there is one."""

    value: float
    interval: tuple[float, float] | None


def intraclass_correlation(table: NDArray, form: int = 2) -> Icc | Undefined:
    """ICC(form, 1) of a full table of units by raters.

    Form 1: each unit has its own raters. Form 2: the same raters, drawn from a population.
    Form 3: the same raters, and only they matter.
    """
    n, k = table.shape
    if k < 2:
        return NO_OVERLAP
    if n < 2:
        return Undefined("fewer than two outputs were rated by every rater")
    if not np.ptp(table):
        return NO_VARIATION
    units, raters = k * table.mean(axis=1).var(ddof=1), n * table.mean(axis=0).var(ddof=1)
    residuals = table - table.mean(axis=1, keepdims=True)
    if form > 1:
        residuals -= residuals.mean(axis=0)
    freedom = (n if form == 1 else n - 1) * (k - 1)
    error = (residuals**2).sum() / freedom
    noise = (k - 1) * error + (k * (raters - error) / n if form == 2 else 0)
    if units + noise < _ROUNDING:
        return Undefined("the outputs do not differ in their mean rating")
    value = float((units - error) / (units + noise))
    if form == 2 and value < 1 - _ROUNDING:  # Satterthwaite's approximation
        a, b = k * value * raters, (n * (1 + (k - 1) * value) - k * value) * error
        spread = a**2 / (k - 1) + b**2 / freedom
        freedom = (a + b) ** 2 / spread if spread > _ROUNDING else 0
    if freedom < 1 or value >= 1 - _ROUNDING:
        return Icc(value, None)
    ends = (units / fdtri(n - 1, freedom, 0.975), units * fdtri(freedom, n - 1, 0.975))
    low, high = (float((end - error) / (end + noise)) for end in ends)
    return Icc(value, (low, high))


def of_the_mean(reliability: float, raters: int) -> float:
    """ICC(form, k) from ICC(form, 1), by the Spearman-Brown formula."""
    return raters * reliability / (1 + (raters - 1) * reliability)


def one_way_icc(answers: Answers) -> Statistic:
    """ICC(1,1) of all units with two or more raters, who need not be the same or as many."""
    if obstacle := answers.obstacle():
        return obstacle
    counts, sizes = answers.counts, answers.counts.sum(axis=1)
    n, total = len(sizes), sizes.sum()
    if n < 2:
        return Undefined("only one output was rated by two raters")
    means = counts @ answers.scale / sizes
    between = sizes @ (means - sizes @ means / total) ** 2 / (n - 1)
    within = (counts * (answers.scale - means[:, None]) ** 2).sum() / (total - n)
    typical_size = (total - sizes @ sizes / total) / (n - 1)
    return float((between - within) / (between + (typical_size - 1) * within))
