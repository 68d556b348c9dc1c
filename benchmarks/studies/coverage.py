"""How often the report's 95% intervals hold the truth, in simulated studies of two systems."""

from typing import NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray

from benchmarks.quality.tables import markdown
from models.metrics.ratings import Rating
from models.metrics.report import rating_report

QUALITY = (3.7, 3.3)
PER_ITEM = 3


class Design(NamedTuple):
    patients: int
    items_each: int
    raters: int
    leniency: float
    """The standard deviation of the raters' own levels. A third of it varies by system."""


DESIGNS = (
    Design(50, 1, 3, 0),
    Design(50, 1, 3, 0.4),
    Design(10, 5, 3, 0.4),
    Design(25, 4, 12, 0.4),
)


def simulate(design: Design, random: np.random.Generator) -> tuple[NDArray, NDArray]:
    """The scores, (systems, items, PER_ITEM), and who gave them, (items, PER_ITEM)."""
    items = design.patients * design.items_each
    raters = (random.integers(design.raters, size=(items, 1)) + np.arange(PER_ITEM)) % design.raters
    patient = random.normal(0, 0.4, design.patients) + random.normal(0, 0.3, (2, design.patients))
    rater = random.normal(0, design.leniency, design.raters)
    rater = rater + random.normal(0, design.leniency / 3, (2, design.raters))
    output = patient.repeat(design.items_each, axis=1) + random.normal(QUALITY, 0.6, (items, 2)).T
    latent = output[:, :, None] + rater[:, raters] + random.normal(0, 0.6, (2, items, PER_ITEM))
    return latent.round().clip(1, 5).astype(int), raters


def coverage(design: Design, studies: int, random: np.random.Generator) -> list[str]:
    population = simulate(Design(10**6, 1, 10**6, design.leniency), random)[0].mean(axis=2)
    means, successes = population.mean(axis=1), (population >= 4).mean(axis=1)
    truths = means[0], successes[0], means[0] - means[1], successes[0] - successes[1]
    held = []
    for _ in range(studies):
        scores, raters = simulate(design, random)
        ratings = [
            Rating(str(i), "AB"[s], str(raters[i, r]), (int(score),), str(i // design.items_each))
            for (s, i, r), score in np.ndenumerate(scores)
        ]
        report = rating_report(ratings, ["q"])
        own, paired = report["systems"]["A"]["intervals"], report["differences"][0]["intervals"]
        found = own["means"]["q"], own["success"], paired["means"]["q"], paired["success"]
        held.append(
            [low <= truth <= high for (low, high), truth in zip(found, truths, strict=True)]
        )
    return [*map(str, design), *(f"{share:.0%}" for share in np.mean(held, axis=0))]


def main(studies: int = 500, seed: int = 0) -> None:
    """Print the table."""
    random = np.random.default_rng(seed)
    header = ["Patients", "Items each", "Raters", "Raters' SD"]
    header += ["Mean", "Success", "Difference in means", "Difference in success"]
    print(markdown(header, (coverage(design, studies, random) for design in DESIGNS)))


if __name__ == "__main__":
    typer.run(main)
