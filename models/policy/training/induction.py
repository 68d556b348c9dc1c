"""Backward induction with pseudo-outcomes (the paper's Algorithm 1), for any kind of Q."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Step = TypeVar("Step")
Q = TypeVar("Q")


@dataclass(frozen=True)
class Trajectory(Generic[Step]):
    """A session's stages, each a logged history and action, and its outcome if it has one."""

    steps: Sequence[Step]
    outcome: float | None


def backward_induction(
    trajectories: Sequence[Trajectory[Step]],
    fit: Callable[[list[list[tuple[Step, float]]]], Q],
    value_of_choice: Callable[[Q, list[Step]], list[float]],
) -> Q:
    """Fit Q to Y at each last stage, then to Ỹ_{t-1} = Q_t(H_t, a*_t) at each stage before.

    `fit` receives the (step, target) rows known so far, in layers: the outcomes, and then the
    pseudo-outcomes of one stage after another, from the latest back to the first. So every row
    of a stage is known before that stage is valued. `value_of_choice` gives Q_t(H_t, a*_t).
    """
    layers = [[(row.steps[-1], row.outcome) for row in trajectories if row.outcome is not None]]
    q = fit(layers)
    for index in range(max(len(row.steps) for row in trajectories) - 1, 0, -1):
        paths = [row.steps for row in trajectories if len(row.steps) > index]
        values = value_of_choice(q, [steps[index] for steps in paths])
        layers.append([(steps[index - 1], y) for steps, y in zip(paths, values, strict=True)])
        q = fit(layers)
    return q
