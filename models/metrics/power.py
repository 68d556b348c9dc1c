"""How many patients with an outcome each of two equal arms needs, for a two-sided test."""

from bisect import bisect_left
from collections.abc import Callable

from scipy.stats import nct, t
from statsmodels.stats.proportion import power_proportions_2indep

FEWEST, MOST = 10, 50_000
"""An answer is never under the first, and is the second where that many are not enough."""


def size_for_rates(control: float, treated: float, alpha: float, power: float) -> int:
    """By the normal approximation, with the variance pooled under the null."""

    def power_with(n: int) -> float:
        return power_proportions_2indep(treated - control, control, n, alpha=alpha).power

    return _least(power_with, power)


def size_for_means(difference: float, sd: float, alpha: float, power: float) -> int:
    """By the noncentral t. Only a rejection in the direction of the difference counts."""

    def power_with(n: int) -> float:
        df = 2 * n - 2
        return nct.sf(t.isf(alpha / 2, df), df, abs(difference) / sd * (n / 2) ** 0.5)

    return _least(power_with, power)


def _least(power_with: Callable[[int], float], power: float) -> int:
    return FEWEST + bisect_left(range(FEWEST, MOST), power, key=power_with)
