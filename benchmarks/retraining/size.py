"""How long `stagewise train` takes when hardly a sentence of the logs repeats."""

import random
import resource
import time
from collections.abc import Iterator

from benchmarks.retraining.site import new_home, stagewise, write_table
from models.starter.corpus import pairs, rows

POOR, CORRECTED, MISSING = 0.5, 0.6, 0.1
"""The shares of drafts that are poor, of those that are corrected, and of missing outcomes."""


def _stages(sessions: int) -> Iterator[dict[str, object]]:
    rng = random.Random(0)
    advice = iter(rng.sample(pairs(), 2 * sessions))
    contexts = [row["text"] for row in rows("contexts")]
    contexts += {row["context"]: None for row in rows("circumstances")}
    for session in range(sessions):
        sound = 0
        for stage in (1, 2):
            pair = next(advice)
            draft = pair.ineffective if rng.random() < POOR else pair.effective
            final = pair.effective if rng.random() < CORRECTED else draft
            sound += final == pair.effective
            known = stage == 2 and rng.random() > MISSING
            yield {
                **{"session": f"S{session}", "stage": stage, "stages": 2},
                **{"context": rng.choice(contexts), "draft": draft, "final": final},
                "outcome": int(rng.random() < 0.15 + 0.3 * sound) if known else "",
            }


def size(sessions: int = 1000) -> None:
    """Time two-stage sessions that are made from the starter's sentences."""
    with new_home() as folder:
        table, started = write_table(folder / "logs.csv", _stages(sessions)), time.perf_counter()
        print(stagewise("train", "--name", "timed", "--from", table))
    minutes = (time.perf_counter() - started) / 60
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"{sessions:,} sessions took {minutes:.1f} minutes and at most {memory:.1f} GB.")
