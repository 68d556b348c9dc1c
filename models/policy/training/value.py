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
    """A policy's value on the held-out sessions, and on draws of their patients and outcomes."""

    value: float
    draws: np.ndarray
    """A row for each kind of draw. The interval is wide enough for both."""

    def __sub__(self, other: "Valuation") -> "Valuation":
        return Valuation(self.value - other.value, self.draws - other.draws)

    @property
    def estimate(self) -> Estimate:
        lows, highs = np.quantile(self.draws, [0.025, 0.975], axis=1)
        return Estimate(value=self.value, low=lows.min(), high=highs.max())


def value(courses: Sequence[Course], outcomes: Tensor, choose: Choose, seed: int) -> Valuation:
    """mean Y + b * mean sum_t g_t, where g_t = Q_t(H_t, a*) - Q_t(H_t, A_t) is the gain Q expects.

    b says how much of an expected gain is real. It is the g-estimate (Robins, 2004) from these
    sessions, which Q never saw: the root of sum_t r_t (Y + b * sum_{s>=t} g_s) = 0, where r_t is
    the part of g_t that the history does not predict. If Q has learned only noise, b is about 0.
    """
    y, w = _outcomes(courses)
    longest = max(len(course.steps) for course in courses)
    gains, later = np.zeros((2, len(courses), longest))
    leverage, numerator, denominator = np.zeros((3, len(courses)))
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
        np.add.at(leverage, rows, -r)
        np.add.at(numerator, rows, -r * outcome)
        np.add.at(denominator, rows, r * gain)

    def solved(counts: np.ndarray, noise: np.ndarray | float = 0.0) -> np.ndarray:
        weights = counts * w
        support, evidence = weights @ denominator, weights @ numerator - noise
        real = np.divide(evidence, support, out=np.zeros_like(evidence), where=support > 1e-9)
        return ((weights @ y + real * (weights @ later[:, 0])) / weights.sum(1)).clip(0, 1)

    # Resampling patients alone is too sure of itself when a few sessions carry all the gain.
    rng, once = np.random.default_rng(seed % 2**63), np.ones((1, len(y)))
    luck = rng.choice(y - y.mean(), (_DRAWS, len(y))) @ (leverage * w)
    draws = [solved(_patient_draws(courses, rng)), solved(once, luck)]
    return Valuation(float(solved(once)[0]), np.stack(draws))


def _unexplained(
    columns: np.ndarray, histories: Tensor, q: np.ndarray, w: np.ndarray
) -> np.ndarray:
    """The residuals on Q of the choice and the leading components of the history."""
    known = histories - histories.mean(0)
    known[:, BLOCKS["draft"]] = 0
    scores, sizes, _ = torch.linalg.svd(known[:, known.any(0)], full_matrices=False)
    count = min(_CONTROLS, len(known) // 10, int((sizes > 1e-2).sum()))
    x = np.column_stack([np.ones(len(q)), q, scores[:, :count].numpy()])
    root = np.sqrt(w)[:, None]
    return columns - x @ np.linalg.lstsq(x * root, columns * root, rcond=1e-8)[0]


def _patient_draws(courses: Sequence[Course], rng: np.random.Generator) -> np.ndarray:
    """How often each session counts when the patients are resampled."""
    patients, own = np.unique([course.patient for course in courses], return_inverse=True)
    n = len(patients)
    return rng.multinomial(n, np.full(n, 1 / n), _DRAWS)[:, own]


def _outcomes(courses: Sequence[Course]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([c.outcome for c in courses]), np.array([c.weight for c in courses])
