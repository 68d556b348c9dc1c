"""Differences between the arms of a randomised trial, adjusted for baseline and strata.

One least-squares fit serves scores and yes-or-no outcomes alike. For the latter its coefficient
is a difference in rates, which randomisation keeps consistent even if the model is wrong.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import fisher_exact
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import confint_proportions_2indep

FEWEST_IN_ARM = 5
FEWEST_IN_GROUP = 4
"""A stratum needs this many outcomes for a term of its own. Smaller ones are pooled."""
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
            self._fit = OLS(outcomes, self._design()).fit(cov_type="HC2", use_t=True)

    def difference(self, arm: str, other: str, alpha: float) -> Difference | None:
        """None if either arm has too few outcomes, or they do not vary enough for an interval."""
        if arm not in self._arms or other not in self._arms:
            return None
        first, second = ([p.outcome for p in self._patients if p.arm == a] for a in (arm, other))
        contrast = np.zeros(len(self._fit.params))
        contrast[[self._arms.index(arm), self._arms.index(other)]] = 1, -1
        varies = len(set(first)) > 1 or len(set(second)) > 1
        if varies and contrast @ self._fit.cov_params() @ contrast > _TINY**2 * np.var(
            first + second
        ):
            test = self._fit.t_test(contrast)
            [[low, high]] = test.conf_int(alpha)
            return Difference(float(test.effect[0]), float(low), float(high), float(test.pvalue))
        if {*first, *second} <= {0, 1}:
            return rate_difference(
                int(sum(first)), len(first), int(sum(second)), len(second), alpha
            )
        return None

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
            if (norm := np.linalg.norm(new)) > _TINY * np.linalg.norm(column):
                raised = leverage + (new / norm) ** 2
                if raised.max() < 1 - _TINY:
                    columns.append(column)
                    basis, leverage = np.vstack([basis, new / norm]), raised
                    self.terms.add(kind)
        return np.column_stack(columns)


def rate_difference(
    events: int, size: int, other_events: int, other_size: int, alpha: float
) -> Difference:
    """Newcombe's interval and Fisher's test, which hold at rates of 0 and 1."""
    low, high = confint_proportions_2indep(
        events, size, other_events, other_size, method="newcomb", alpha=alpha
    )
    p = fisher_exact([[events, size - events], [other_events, other_size - other_events]]).pvalue
    estimate = events / size - other_events / other_size
    return Difference(estimate, float(low), float(high), float(p), adjusted=False)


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
