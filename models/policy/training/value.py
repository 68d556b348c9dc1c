"""What held-out sessions say of a policy: how well Q predicts, and what its choices are worth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from models.policy.comparison import Accuracy, Bin, Estimate
from models.policy.outcomes import BLOCKS, GROUPS
from models.policy.training.regime import Choose, Course, slopes_at

LEAST_HELD_OUT = 30
"""Patients with an outcome. With fewer, a bootstrap interval is too narrow."""
_DRAWS, _BINS, _CONTROLS = 2000, 5, 20


def accuracy(courses: Sequence[Course], predictions: Sequence[float]) -> Accuracy | None:
    if not courses:
        return None
    q, (y, w) = np.array(predictions), _outcomes(courses)
    ordered = np.outer(w, w) * (y[:, None] > y)
    agreeing = (np.sign(q[:, None] - q) + 1) / 2
    groups = np.array_split(q.argsort(), min(_BINS, len(q)))
    bins = [
        Bin(
            sessions=len(rows),
            mean_q=np.average(q[rows], weights=w[rows]),
            mean_outcome=np.average(y[rows], weights=w[rows]),
        )
        for rows in groups
    ]
    gaps = [abs(row.mean_q - row.mean_outcome) for row in bins]
    return Accuracy(
        squared_error=np.average((q - y) ** 2, weights=w),
        concordance=np.average(agreeing, weights=ordered) if ordered.any() else None,
        calibration_error=np.average(gaps, weights=[w[rows].sum() for rows in groups]),
        bins=bins,
    )


@dataclass(frozen=True)
class Valuation:
    """A policy's value on the held-out sessions, and then on each bootstrap draw of patients."""

    values: np.ndarray

    def __sub__(self, other: "Valuation") -> "Valuation":
        return Valuation(self.values - other.values)

    @property
    def estimate(self) -> Estimate:
        low, high = np.quantile(self.values[1:], [0.025, 0.975])
        return Estimate(value=self.values[0], low=low, high=high)


def value(courses: Sequence[Course], outcomes: Tensor, choose: Choose, seed: int) -> Valuation:
    """mean Y + b * mean sum_t g_t, where g_t = Q_t(H_t, a*) - Q_t(H_t, A_t) is the gain Q expects.

    b says how much of an expected gain is real. It is the g-estimate (Robins, 2004) from these
    sessions, which Q never saw: the root of sum_t r_t (Y + b * sum_{s>=t} g_s) = 0, where r_t is
    the part of g_t that the history does not predict. If Q has learned only noise, b is about 0.
    """
    y, w = _outcomes(courses)
    longest = max(len(course.steps) for course in courses)
    gains, later = np.zeros((2, len(courses), longest))
    numerator, denominator = np.zeros((2, len(courses)))
    for group in reversed(range(min(GROUPS, longest))):
        places = [
            (row, t)
            for row, course in enumerate(courses)
            for t, step in enumerate(course.steps)
            if step.group == group
        ]
        rows, stages = np.array(places).T
        steps = [courses[row].steps[t] for row, t in places]
        sloped = zip(steps, slopes_at(steps, outcomes[group]), strict=True)
        chosen, logged = np.array([s.values([choose(s, m), s.final], m) for s, m in sloped]).T
        gains[rows, stages] = chosen - logged
        later = gains[:, ::-1].cumsum(1)[:, ::-1]
        columns = np.column_stack([gains[rows, stages], later[rows, stages], y[rows]])
        histories = torch.stack([step.history for step in steps])
        r, gain, outcome = _unexplained(columns, histories, chosen, w[rows]).T
        np.add.at(numerator, rows, -r * outcome)
        np.add.at(denominator, rows, r * gain)

    draws = _patient_draws(courses, seed) * w
    support = draws @ denominator
    real = np.divide(draws @ numerator, support, out=np.zeros(len(draws)), where=support > 1e-9)
    return Valuation(((draws @ y + real * (draws @ later[:, 0])) / draws.sum(1)).clip(0, 1))


def _unexplained(
    columns: np.ndarray, histories: Tensor, q: np.ndarray, w: np.ndarray
) -> np.ndarray:
    """The residuals on Q of the choice and the leading components of the history."""
    known = histories - histories.mean(0)
    known[:, BLOCKS["draft"]] = 0
    axes = torch.linalg.eigh((known @ known.T).double())
    count = min(_CONTROLS, len(known) // 10, int((axes.eigenvalues > 1e-4).sum()))
    x = np.column_stack([np.ones(len(q)), q, axes.eigenvectors.flip(1)[:, :count].numpy()])
    root = np.sqrt(w)[:, None]
    return columns - x @ np.linalg.lstsq(x * root, columns * root, rcond=1e-8)[0]


def _patient_draws(courses: Sequence[Course], seed: int) -> np.ndarray:
    """How often each session counts: once in the first row, and then by resampling patients."""
    patients, own = np.unique([course.patient for course in courses], return_inverse=True)
    n = len(patients)
    counts = np.random.default_rng(seed % 2**63).multinomial(n, np.full(n, 1 / n), _DRAWS)
    return np.vstack([np.ones(n), counts])[:, own]


def _outcomes(courses: Sequence[Course]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([c.outcome for c in courses]), np.array([c.weight for c in courses])
