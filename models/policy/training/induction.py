"""Backward induction with pseudo-outcomes (the paper's Algorithm 1), for any kind of Q."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Step = TypeVar("Step")
Q = TypeVar("Q")


@dataclass(frozen=True)
class Trajectory(Generic[Step]):
    """A session's stages, each a logged history and action, and its outcome."""

    steps: Sequence[Step]
    outcome: float


def backward_induction(
    trajectories: Sequence[Trajectory[Step]],
    fit: Callable[[list[list[tuple[Step, float]]]], Q],
    value_of_choice: Callable[[Q, list[Step]], list[float]],
) -> Q:
    """Fit Q to Y at each last stage, then to Ỹ_{t-1} = Q_t(H_t, a*_t) at each stage before.

    Sessions of any lengths are lined up by their ends. `fit` receives the (step, target) rows
    known so far, in layers counted back from the end: a Q for each stage fits the newest
    layer, and one Q shared by all stages fits them all. `value_of_choice` gives Q_t(H_t, a*_t).
    """
    waiting = [(list(trajectory.steps), trajectory.outcome) for trajectory in trajectories]
    layers: list[list[tuple[Step, float]]] = []
    while True:
        layers.append([(steps[-1], target) for steps, target in waiting])
        q = fit(layers)
        longer = [steps for steps, _ in waiting if len(steps) > 1]
        if not longer:
            return q
        pseudo_outcomes = value_of_choice(q, [steps[-1] for steps in longer])
        waiting = [(steps[:-1], y) for steps, y in zip(longer, pseudo_outcomes, strict=True)]
