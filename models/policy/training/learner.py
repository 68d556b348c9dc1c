"""The quick half of retraining: fit the outcome layer, and value it on held-out patients."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from models.policy.comparison import Estimate
from models.policy.logs import Progress, held_out
from models.policy.outcomes import GROUPS
from models.policy.training.regime import Choose, Course, learn, weighted
from models.policy.training.regression import untrained
from models.policy.training.steps import Step
from models.policy.training.value import LEAST_HELD_OUT, value

MOST_CHECKED = 400
"""Held-out sessions that the comparison reads."""


@dataclass(frozen=True)
class Learned:
    outcomes: Tensor
    training: list[Course]
    checked: list[Course]
    """The held-out courses that have an outcome."""
    old: Estimate | None = None
    new: Estimate | None = None
    difference: Estimate | None = None


@dataclass(frozen=True)
class Learner:
    start: Tensor
    parts: Sequence[str]
    old_choice: Choose
    seed: int
    others: int = 0
    """Sessions that `start` learned from and these logs lack. They keep their share of the say."""

    def __call__(self, courses: Sequence[Course], progress: Progress = lambda *_: None) -> Learned:
        courses = weighted(courses, self.parts)
        training = [course for course in courses if not held_out(course.patient)]
        checked = [c for c in courses if held_out(c.patient) and c.outcome is not None]
        del checked[MOST_CHECKED:]
        outcomes = self.fit(training, Step.recommended, progress)
        if len({course.patient for course in checked}) < LEAST_HELD_OUT:
            return Learned(outcomes, training, checked)
        progress("Comparing", 0, 1, None)
        old = value(checked, self.fit(training, self.old_choice), self.old_choice, self.seed)
        new = value(checked, outcomes, Step.recommended, self.seed)
        estimates = (each.estimate for each in (old, new, new - old))
        return Learned(outcomes, training, checked, *estimates)

    def fit(
        self, training: Sequence[Course], choose: Choose, progress: Progress = lambda *_: None
    ) -> Tensor:
        fitted = learn(training, self.start, self.parts, choose, self.seed, progress)
        # Rounded as it will be stored, so that the comparison is of the policy that serves.
        return self.start.lerp(fitted, len(training) / (len(training) + self.others)).half().float()


def blank(spread: float, mean: float = 0.5) -> Tensor:
    return untrained(spread, mean).expand(GROUPS, -1, -1)


def chooser(outcomes: Tensor | None) -> Choose:
    """What a policy with this layer recommends, whatever layer is being fitted."""
    return lambda step, _: step.recommended(None if outcomes is None else step.slope(outcomes))


def as_base(outcomes: Tensor | None) -> Choose:
    """The same, but where training's narrow search repairs nothing, the base's full one might.

    So there it is credited with the new policy's choice.
    """
    own = chooser(outcomes)

    def choose(step: Step, slope: Tensor) -> str:
        message = own(step, slope)
        unrepaired = step.choices and step.choices.weak and message == step.draft
        return step.recommended(slope) if unrepaired else message

    return choose


def as_drafted(step: Step, slope: Tensor) -> str:
    return step.draft
