"""Differences between the arms of a randomised trial, adjusted for baseline and strata.

One least-squares fit serves scores and yes-or-no outcomes alike. For the latter its coefficient
is a difference in rates, which randomisation keeps consistent even if the model is wrong.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import pvariance

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm, t
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import confint_proportions_2indep

FEWEST_IN_ARM = 5
FEWEST_IN_GROUP = 4
"""A stratum needs this many outcomes for a term of its own. Smaller ones are pooled."""
FEWEST_OF_EACH = 3
"""With fewer of yes or of no in an arm, its estimated variance is too small to trust."""
_TINY = 1e-8


@dataclass(frozen=True)
class Observed:
    """A patient with an outcome."""

    arm: str
    outcome: float
    baseline: float | None = None
    stratum: int = 0


@dataclass(frozen=True)
class Difference:
    """One arm less another. `p` is two-sided, and not corrected for other comparisons."""

    estimate: float
    low: float
    high: float
    p: float
    adjusted: bool = True


class Analysis:
    """outcome ~ arm + baseline + baseline is missing + stratum, with HC2 standard errors."""

    def __init__(self, patients: Sequence[Observed]) -> None:
        sizes = Counter(patient.arm for patient in patients)
        self._arms = [arm for arm, size in sizes.items() if size >= FEWEST_IN_ARM]
        self._patients = [patient for patient in patients if patient.arm in self._arms]
        self.terms: set[str] = set()
        """The kinds of term that the outcomes were enough to fit."""
        if len(self._arms) > 1:
            outcomes = np.array([patient.outcome for patient in self._patients], dtype=float)
            self._fit = OLS(outcomes, self._design()).fit(cov_type="HC2")

    def difference(self, arm: str, other: str, alpha: float) -> Difference | None:
        """None if either arm has too few outcomes, or they do not vary enough for an interval."""
        if arm not in self._arms or other not in self._arms:
            return None
        first, second = ([p.outcome for p in self._patients if p.arm == a] for a in (arm, other))
        rarest = min(outcomes.count(answer) for outcomes in (first, second) for answer in (0, 1))
        if {*first, *second} <= {0, 1} and rarest < FEWEST_OF_EACH:
            return rate_difference(first.count(1), len(first), second.count(1), len(second), alpha)
        contrast = np.zeros(len(self._fit.params))
        contrast[[self._arms.index(arm), self._arms.index(other)]] = 1, -1
        variance = float(contrast @ self._fit.cov_params() @ contrast)
        varies = len(set(first)) > 1 or len(set(second)) > 1
        if not varies or variance <= _TINY**2 * pvariance(first + second):
            return None
        estimate, error = float(contrast @ self._fit.params), sqrt(variance)
        df = _degrees_of_freedom(self._fit.model.exog, contrast)
        half, p = float(t.isf(alpha / 2, df)) * error, float(2 * t.sf(abs(estimate) / error, df))
        return Difference(estimate, estimate - half, estimate + half, p)

    def _design(self) -> np.ndarray:
        """A term is left out if the others already imply it, or it would fit one patient exactly,
        which leaves that patient's variance unknown. Neither depends on the outcomes.
        """
        arms = np.array([patient.arm for patient in self._patients])
        columns = [(arms == arm).astype(float) for arm in self._arms]
        basis = np.array([column / np.linalg.norm(column) for column in columns])
        leverage = (basis**2).sum(axis=0)
        for kind, column in _covariates(self._patients):
            new = column - (basis @ column) @ basis
            if (length := np.linalg.norm(new)) > _TINY * np.linalg.norm(column):
                raised = leverage + (new / length) ** 2
                if raised.max() < 1 - _TINY:
                    columns.append(column)
                    basis, leverage = np.vstack([basis, new / length]), raised
                    self.terms.add(kind)
        return np.column_stack(columns)


def rate_difference(
    events: int, size: int, other_events: int, other_size: int, alpha: float
) -> Difference:
    """Newcombe's interval, which holds at rates of 0 and 1, and the p at which it reaches zero."""
    counts = events, size, other_events, other_size
    estimate = events / size - other_events / other_size

    def interval(alpha: float) -> tuple[float, float]:
        low, high = confint_proportions_2indep(*counts, method="newcomb", alpha=alpha)
        return float(low), float(high)

    def margin(z: float) -> float:
        low, high = interval(2 * norm.sf(z))
        return max(low, -high)

    z = 0 if margin(0) <= 0 else 30 if margin(30) > 0 else brentq(margin, 0, 30)
    return Difference(estimate, *interval(alpha), float(2 * norm.sf(z)), adjusted=False)


def _degrees_of_freedom(design: np.ndarray, contrast: np.ndarray) -> float:
    """Bell and McCaffrey's, which fall towards the smaller arm's size as Welch's do.

    (tr G)² / tr G², where G = (I − H) diag(w² / (1 − h)) (I − H). H is the hat matrix, h its
    diagonal, and w each outcome's weight in the contrast. No n-by-n matrix is formed.
    """
    basis, triangle = np.linalg.qr(design)
    weights, leverage = basis @ np.linalg.solve(triangle.T, contrast), (basis**2).sum(axis=1)
    scaled = weights**2 / (1 - leverage)
    square = scaled**2 @ (1 - 2 * leverage) + ((basis.T * scaled @ basis) ** 2).sum()
    return float((weights @ weights) ** 2 / square)


def _covariates(patients: Sequence[Observed]) -> Iterator[tuple[str, np.ndarray]]:
    """A missing baseline takes the mean, and a term of its own, so that nobody is dropped."""
    baseline = np.array([patient.baseline for patient in patients], dtype=float)
    missing = np.isnan(baseline)
    if (~missing).sum() >= FEWEST_IN_GROUP:
        yield "baseline", np.where(missing, np.nanmean(baseline), baseline)
        if missing.sum() >= FEWEST_IN_GROUP:
            yield "no_baseline", missing.astype(float)
    strata = np.array([patient.stratum for patient in patients])
    for stratum, size in Counter(sorted(strata)).most_common():
        if size >= FEWEST_IN_GROUP:
            yield "stratum", (strata == stratum).astype(float)
