"""Coverage, power and false findings of the trial report, on simulated trials of the planned size.

python -m benchmarks.trials [TRIALS]
"""

import sys
from dataclasses import dataclass
from math import ceil
from random import Random

import numpy as np

from collab.trials.blocks import draw
from models.metrics import power
from models.metrics.effects import Analysis, Difference, Observed

ALPHA, POWER, MISSING, SD = 0.05, 0.8, 0.2, 6.0


@dataclass(frozen=True)
class Design:
    name: str
    binary: bool
    effect: float
    arms: int
    clinicians: int

    @property
    def alpha(self) -> float:
        return ALPHA / (self.arms - 1)

    @property
    def patients(self) -> int:
        if self.binary:
            outcomes = power.size_for_rates(0.4, 0.4 + self.effect, self.alpha, POWER)
        else:
            outcomes = power.size_for_means(self.effect, SD, self.alpha, POWER)
        return self.arms * ceil(outcomes / (1 - MISSING))


DESIGNS = (
    Design("Yes or no, 40% to 60%", True, 0.2, arms=2, clinicians=5),
    Design("Yes or no, 40% to 75%", True, 0.35, arms=2, clinicians=12),
    Design("Yes or no, 40% to 60%", True, 0.2, arms=3, clinicians=5),
    Design("Score, half a deviation", False, 3, arms=2, clinicians=5),
    Design("Score, 0.8 of a deviation", False, 4.8, arms=3, clinicians=12),
)


def simulate(design: Design, trials: int, seed: int = 0) -> dict[str, float]:
    """Coverage is of all a trial's intervals at once. A false finding is any, with no effect."""
    rng, size = np.random.default_rng(seed), design.patients
    real = [_trial(design, size, design.effect, rng) for _ in range(trials)]
    null = [_trial(design, size, 0, rng) for _ in range(trials)]
    shares = {
        "coverage": [all(d.low <= design.effect <= d.high for d in each) for each in real],
        "power": [d.low > 0 for each in real for d in each],
        "false_findings": [any(d.low * d.high > 0 for d in each) for each in null],
    }
    return {name: float(np.mean(hits)) for name, hits in shares.items()}


def _trial(design: Design, size: int, effect: float, rng: np.random.Generator) -> list[Difference]:
    """Caseloads are uneven. Clinician and baseline sway the outcome; the sicker go missing."""
    arms, caseloads = [str(n) for n in range(design.arms)], 1 / np.arange(1, design.clinicians + 1)
    clinicians = rng.choice(design.clinicians, size, p=caseloads / caseloads.sum())
    blocks: dict[int, list[str]] = {}
    chance, assigned = Random(int(rng.integers(2**32))), []
    for clinician in clinicians:
        arm, blocks[clinician] = draw(blocks.get(clinician, []), arms, chance)
        assigned.append(arm)
    treated, severity = np.array(assigned) != "0", rng.uniform(-1, 1, size)
    prognosis = rng.uniform(-0.5, 0.5, design.clinicians)[clinicians] - severity
    if design.binary:
        outcomes = 1.0 * (rng.random(size) < 0.4 + 0.15 * prognosis + effect * treated)
    else:  # the prognosis has a variance of 5/12, so the whole has SD's
        noise = rng.normal(0, (SD**2 - 16 * 5 / 12) ** 0.5, size)
        outcomes = 4 * prognosis + effect * treated + noise
    seen, taken = rng.random(size) > MISSING + 0.1 * severity, rng.random(size) < 0.8
    analysis = Analysis(
        [
            Observed(
                assigned[n], outcomes[n], 14 + 9 * severity[n] if taken[n] else None, clinicians[n]
            )
            for n in np.flatnonzero(seen)
        ]
    )
    return [found for arm in arms[1:] if (found := analysis.difference(arm, "0", design.alpha))]


def main(trials: int = 2000) -> None:
    print("| Outcome | Arms | Clinicians | Patients | Coverage | Power | False findings |")
    print("|---|---|---|---|---|---|---|")
    for design in DESIGNS:
        figures = [f"{share:.1%}" for share in simulate(design, trials).values()]
        cells = [design.name, design.arms, design.clinicians, design.patients, *figures]
        print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
