"""Learn the outcome layer for a way of choosing, by backward induction on cached steps."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor

from models.policy.logs import Progress
from models.policy.outcomes import ADVICE, BLOCKS, group_after
from models.policy.training.induction import Trajectory, backward_induction
from models.policy.training.regression import (
    Fitted,
    Rows,
    components,
    dispersion_of,
    fit_layer,
    untrained,
)
from models.policy.training.steps import Step

FOLDS = 5
_LEAST_ROWS = 10
_KINDS, _RIDGE = 5, 0.04
"""Components of advice in which a choice is likened to what was sent, and their least variance."""
_LEAST_OBSERVED = 0.1
"""No session is taken to have had a smaller chance than this of getting an outcome."""

Choose = Callable[[Step, Tensor], str]
"""The message to send at a step, given the layer's slope there."""


@dataclass(frozen=True)
class Course(Trajectory[Step]):
    patient: str
    weights: Sequence[float] = ()
    """For each step, the inverse of the chance that a next stage or an outcome was logged."""

    @property
    def weight(self) -> float:
        return min(math.prod(self.weights), 1 / _LEAST_OBSERVED)


def weighted(courses: Sequence[Course], parts: Collection[str]) -> list[Course]:
    """Sessions that go on, or have an outcome, stand in for those like them that stop with none."""
    lost = {course.steps[-1] for course in courses if course.outcome is None}
    weights: dict[Step, float] = defaultdict(lambda: 1.0)
    for group in {step.group for step in lost}:
        steps = [step for course in courses for step in course.steps if step.group == group]
        followed, ones = torch.tensor([float(s not in lost) for s in steps]), torch.ones(len(steps))
        rows = Rows(*_stacked(steps), followed, ones, ones)
        matrix = fit_layer(rows, untrained(0), parts, monotone=False).whole
        chances = ((rows.histories @ matrix) * rows.actions).sum(1).sigmoid()
        weights.update(zip(steps, (1 / chances.clamp(_LEAST_OBSERVED)).tolist(), strict=True))
    return [replace(c, weights=[weights[step] for step in c.steps]) for c in courses]


def learn(
    courses: Sequence[Course],
    start: Tensor,
    parts: Collection[str],
    choose: Choose,
    seed: int,
    progress: Progress = lambda *_: None,
) -> Tensor:
    """M for each group of stages, if `choose` decides what is sent at the later ones.

    The stage before is fitted to the pseudo-outcome Q_t(H_t, a*) plus what Q missed here,
    w (Y_t - Q_t(H_t, A_t)). So only Q's differences between actions need be right, and a missing Y
    adds nothing. The miss counts for more where what was sent is like the choice, which undoes both
    the shrinking of true gains and the upward bias of a maximum. Q_t and a* come from a fit that
    left the session's patient out.
    """
    course_of = {step: course for course in courses for step in course.steps}
    fold = {
        step: zlib.crc32(f"{seed} {c.patient}".encode()) % FOLDS for step, c in course_of.items()
    }
    weight = dict.fromkeys(course_of, 1.0)
    weight.update(pair for c in courses for pair in zip(c.steps, c.weights, strict=False))
    usual = dispersion_of(torch.tensor([c.outcome for c in courses if c.outcome is not None]))
    longest = max(len(course.steps) for course in courses)
    fits = [Fitted(matrix, [matrix] * FOLDS) for matrix in start]
    targets: dict[Step, float] = {}
    extra: dict[Step, float] = defaultdict(float)
    earlier = {step: before for c in courses for before, step in pairwise(c.steps)}

    def fit(layers: list[list[tuple[Step, float]]]) -> list[Fitted]:
        targets.update(layers[-1])
        stage = longest + 1 - len(layers)
        group = group_after(stage - 1)
        steps = [step for step in targets if step.group == group]
        if len(steps) >= _LEAST_ROWS:
            # A long session's stages share one outcome, and so share one session's weight.
            shared = Counter(id(course_of[step]) for step in steps)
            weights = torch.tensor([weight[step] for step in steps])
            weights *= weights.sum() / weights.square().sum()
            rows = Rows(
                *_stacked(steps),
                torch.tensor([targets[step] for step in steps]),
                weights / torch.tensor([shared[id(course_of[step])] for step in steps]),
                torch.tensor([fold[step] for step in steps]),
            )
            report = partial(progress, f"Q at stage {stage}")
            fits[group] = fit_layer(rows, start[group], parts, FOLDS * (stage > 1), usual, report)
        return fits

    def value_of_choice(fits: list[Fitted], steps: list[Step]) -> list[float]:
        slopes: dict[Step, Tensor] = {}
        for left_out, matrix in enumerate(fits[steps[0].group].without):
            own = [step for step in steps if fold[step] == left_out]
            slopes |= dict(zip(own, slopes_at(own, matrix), strict=True))
        chosen = [choose(step, slopes[step]) for step in steps]
        values = []
        for step, message, ratio in zip(steps, chosen, _ratios(steps, chosen, parts), strict=True):
            best, logged = step.values([message, step.final], slopes[step])
            missed = weight[step] * (targets.get(step, logged) - extra[step] - logged)
            # Each stage's ratio weighs its own miss alone: their product would be all noise.
            extra[earlier[step]] = extra[step] + (ratio - 1) * missed
            values.append(best + missed + extra[earlier[step]])
        return values

    return torch.stack([each.whole for each in backward_induction(courses, fit, value_of_choice)])


def slopes_at(steps: Sequence[Step], matrix: Tensor) -> list[Tensor]:
    return list(torch.stack([step.history for step in steps]) @ matrix) if steps else []


def _ratios(steps: Sequence[Step], chosen: Sequence[str], parts: Collection[str]) -> list[float]:
    """How much likelier the policy is than the clinicians to send advice like that which was sent.

    1 + e' C^-1 d, where e is the part of the advice that the history does not predict, C is its
    covariance, and d is the change that the policy tends to make at that history.
    """
    histories, actions = _stacked(steps)
    advice = components(actions, ADVICE, min(_KINDS, len(steps) // 40)).double()
    bases = [components(histories, BLOCKS[name], min(8, len(steps) // 100)) for name in parts]
    x = torch.cat([histories[:, -1:], histories @ torch.cat(bases, 1)], 1).double()
    others = torch.stack([s.values.action(text) for s, text in zip(steps, chosen, strict=True)])
    sent, change = actions.double() @ advice, (others - actions).double() @ advice
    inverse, kinds = x.pinverse(1e-6), advice.shape[1]
    e, d = sent - x @ (inverse @ sent), x @ (inverse @ change)
    covariance = e.T @ e / len(e) + torch.eye(kinds) * _RIDGE
    return list((1 + (e @ covariance.inverse() * d).sum(1)).tolist())


def _stacked(steps: Sequence[Step]) -> tuple[Tensor, Tensor]:
    return torch.stack([s.history for s in steps]), torch.stack([s.action for s in steps])
