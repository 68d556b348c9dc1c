"""How far a difference between two arms rests on the outcomes that are missing.

The main analysis takes a missing outcome to be like the observed ones of its arm. Here it differs
from them by δ, as far as the scale allows. With a share f of an arm's n patients missing, the
arm's mean moves by δf, and its variance grows by δ²f(1 − f)/n: a pattern-mixture model.
"""

from dataclasses import dataclass
from math import hypot, sqrt

from scipy.optimize import brentq
from scipy.stats import norm

from models.metrics.effects import Difference


@dataclass(frozen=True)
class Arm:
    randomised: int
    observed: int
    mean: float


@dataclass(frozen=True)
class Sensitivity:
    difference: Difference
    arm: Arm
    other: Arm
    lowest: float
    highest: float
    alpha: float

    def shifted(self, delta: float) -> tuple[float, float, float]:
        """The estimate and its interval, with the arm's missing outcomes higher by `delta` and
        the other's lower by as much. The width of the scale gives the most extreme case.
        """
        (up, variance), (down, more) = self._move(self.arm, delta), self._move(self.other, -delta)
        found, added = self.difference, norm.isf(self.alpha / 2) * sqrt(variance + more)
        estimate = found.estimate + up - down
        return (
            estimate,
            estimate - hypot(found.estimate - found.low, added),
            estimate + hypot(found.high - found.estimate, added),
        )

    def tipping_point(self) -> float | None:
        """The shift against the finding at which its interval reaches zero.

        0 if it holds zero already, and None if no outcomes on the scale would take it there.
        """
        if self.difference.low <= 0 <= self.difference.high:
            return 0.0

        def margin(size: float) -> float:
            if self.difference.estimate > 0:
                return self.shifted(-size)[1]
            return -self.shifted(size)[2]

        width = self.highest - self.lowest
        return None if margin(width) > 0 else brentq(margin, 0, width)

    def _move(self, arm: Arm, delta: float) -> tuple[float, float]:
        delta = min(max(delta, self.lowest - arm.mean), self.highest - arm.mean)
        share = 1 - arm.observed / arm.randomised
        return delta * share, delta**2 * share * (1 - share) / arm.randomised
