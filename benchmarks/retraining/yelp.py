"""A new task from labelled sentences alone: Yelp reviews (Shen et al., 2017; Li et al., 2018)."""

import json
import random
import time
from pathlib import Path

from benchmarks.retraining.site import new_home, stagewise, write_table


def yelp(
    data: Path = Path("data"), rows: int = 3600, drafts: int = 100, split: str = "test"
) -> None:
    """Print a rewrite of each negative sentence. --data is the folder that holds yelp/."""

    def sample(name: str, count: int) -> list[str]:
        lines = (data / "yelp" / name).read_text(encoding="utf-8").splitlines()
        return random.Random(0).sample(lines, count)

    with new_home() as folder:
        labelled = (
            {"draft": text, "outcome": label}
            for label in (0, 1)
            for text in sample(f"train.{label}", rows // 2)
        )
        table, started = write_table(folder / "logs.csv", labelled), time.perf_counter()
        stagewise("tasks", "add", "sentiment", "--locks", "none")
        print(stagewise("train", "--name", "kind", "--task", "sentiment", "--from", table))
        print(f"Training took {(time.perf_counter() - started) / 60:.1f} minutes.\n")
        asked = write_table(
            folder / "asked.csv", ({"text": t} for t in sample(f"{split}.0", drafts))
        )
        for line in stagewise(
            "suggest", "--input", asked, "--policy", "kind", "--json"
        ).splitlines():
            answer = json.loads(line)
            print(answer["text"], answer["recommended"] or f"({answer['status']})", sep="\t")
