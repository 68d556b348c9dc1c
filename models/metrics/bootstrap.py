"""Intervals that allow for both the patients and the raters being samples.

Ratings are resampled three ways: by patient, by rater, and by patient-and-rater cell. The variance
is V = V_patient + max(0, V_rater − V_cell), since the first two both hold the third (two-way
clustering). Each part has its own Student's t, margin² = Σ t² V (Banerjee's interval), so a study
whose few raters differ gets the wide intervals that it should. Percentiles of resamples of three
raters would be far too narrow, and so, less often, would Satterthwaite's degrees of freedom.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from models.metrics.measures import Measures, ratio
from models.metrics.ratings import Columns, combined

DRAWS = 400
_NO_VARIANCE = 1e-10
_NUMBERS_AT_ONCE = 20_000_000


@dataclass(frozen=True)
class Estimate:
    value: float
    """NaN if there is nothing to average."""
    units: int
    patients: int
    variance: float
    t: float
    """The standard errors on each side of a 95% interval."""

    def interval(self, lowest: float, highest: float) -> tuple[float, float]:
        if self.variance < _NO_VARIANCE:
            # Patients who all gave one result do not rule out this share of any others.
            unseen = 1 - 0.025 ** (1 / self.patients)
            low, high = (self.value + unseen * (end - self.value) for end in (lowest, highest))
            return low, high
        margin = self.t * self.variance**0.5
        return max(lowest, self.value - margin), min(highest, self.value + margin)

    def share_interval(self) -> tuple[float, float]:
        """Wilson's, at the sample size that would give this variance; so 0 of 20 is not 0 to 0."""
        p, t = self.value, self.t
        n = (
            p * (1 - p) / self.variance
            if 0 < p < 1 and self.variance > _NO_VARIANCE
            else self.patients
        )
        centre, margin = p + t**2 / (2 * n), t * (p * (1 - p) / n + (t / (2 * n)) ** 2) ** 0.5
        low, high = ((centre + sign * margin) / (1 + t**2 / n) for sign in (-1, 1))
        return max(0.0, min(low, p)), min(1.0, max(high, p))


class Bootstrap:
    """Every system's measures, and their differences on the items that two systems share."""

    def __init__(self, rows: Columns, criteria: Sequence[Sequence[int]], seed: int = 0) -> None:
        self._members = [np.flatnonzero(rows.system == s) for s in range(rows.system.max() + 1)]
        self._systems = [Measures(rows[members], criteria) for members in self._members]
        self._observed = [system.observed() for system in self._systems]
        self._patient = np.zeros(rows.item.max() + 1, dtype=int)
        self._patient[rows.item] = rows.patient
        measures = len(self._observed[0][0])
        self._rated = np.zeros((measures, len(self._systems), len(self._patient)), dtype=bool)
        for s, (_, weights) in enumerate(self._observed):
            self._rated[:, s, self._systems[s].items] = weights > 0
        random = np.random.default_rng(seed)
        groupings = (rows.patient, rows.rater, combined(rows.patient, rows.rater))
        self._variances = np.stack([_variances(self._resample(g, random)) for g in groupings])

    def estimate(self, measure: int, system: int, minus: int | None = None) -> Estimate:
        """The measure for a system, or its excess over the system `minus`."""
        other = system if minus is None else minus
        value = self._value(measure, system, other)
        if minus is not None:
            value -= self._value(measure, other, system)
        items, own = self._systems[system].items, self._systems[system].rows
        first, second = self._rated[measure, system], self._rated[measure, other]
        shared = items[first[items] & second[items]]
        patients = _distinct(self._patient[shared])
        raters = _distinct(own.rater[first[own.item] & second[own.item]])
        if patients < 2:
            return Estimate(value, len(shared), patients, np.nan, np.nan)
        by_patient, by_rater, by_cell = self._variances[:, measure, system, other]
        groups = np.array([patients, max(raters, 2)])
        parts = np.array([by_patient, by_rater]) * groups / (groups - 1)
        parts[1] = max(0, parts[1] - by_cell)
        variance, each_t = float(parts.sum()), stdtrit(groups - 1, 0.975)
        t = (each_t**2 @ parts / variance) ** 0.5 if variance > _NO_VARIANCE else each_t[0]
        return Estimate(value, len(shared), patients, variance, float(t))

    def _value(self, measure: int, system: int, other: int) -> float:
        shared = self._rated[measure, other, self._systems[system].items]
        return float(ratio(*(part[measure, shared].sum() for part in self._observed[system])))

    def _resample(self, group: NDArray, random: np.random.Generator) -> NDArray:
        """(measures, systems, systems, draws): the first system on the items of the second."""
        groups, (measures, systems, _) = group.max() + 1, self._rated.shape
        terms = [
            system.by_group(group[members], groups, np.float32)
            for system, members in zip(self._systems, self._members, strict=True)
        ]
        shared = [self._rated[:, :, system.items].astype(np.float32) for system in self._systems]
        draws = np.empty((measures, systems, systems, DRAWS), dtype=np.float32)
        step = max(1, _NUMBERS_AT_ONCE // (len(group) * measures))
        for start in range(0, DRAWS, step):
            weights = _times_drawn(groups, min(step, DRAWS - start), random)
            for s, system in enumerate(self._systems):
                for m, parts in enumerate(system.ratios([term @ weights for term in terms[s]])):
                    sums = (shared[s][m] @ part for part in parts)
                    draws[m, s, :, start : start + step] = ratio(*sums)
        return draws


def _distinct(numbers: NDArray) -> int:
    return int(np.count_nonzero(np.bincount(numbers)))


def _times_drawn(groups: int, draws: int, random: np.random.Generator) -> NDArray:
    """(groups, draws): how often each group turns up in a resample of as many groups."""
    picks = random.integers(groups, size=(draws, groups))
    counts = [np.bincount(each, minlength=groups) for each in picks]
    return np.array(counts, dtype=np.float32).T.copy()


def _variances(draws: NDArray) -> NDArray:
    """(measures, systems, systems): of each difference, and on the diagonal of the system alone."""
    variances = np.zeros(draws.shape[:3])
    for m, s in product(*map(range, draws.shape[:2])):
        differences = draws[m, s].astype(float) - draws[m, :, s]
        differences[s] = draws[m, s, s]
        variances[m, s] = np.ma.masked_invalid(differences).var(axis=1).filled(0)
    return variances
