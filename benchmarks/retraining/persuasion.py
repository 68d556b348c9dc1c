"""Real dialogues with a real delayed outcome: Persuasion for Good (Wang et al., 2019)."""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.retraining.site import new_home, stagewise, write_table
from benchmarks.simulator.bench import shuffled
from collab.access import COMMAND_LINE
from collab.cli.common import open_site
from collab.policies.report import comparison_text
from collab.training.gathering import Source, gather
from models.policy.training.preparation import prepare
from models.policy.training.report import compare, verdict_of
from models.starter import STARTER_FOLDER

TURNS = (1, 2)
"""Turn 0 is a greeting, and later turns often state the donation."""


def _stages(folder: Path) -> Iterator[dict[str, object]]:
    said: dict[tuple[str, int, str], str] = defaultdict(str)
    with (folder / "dialog.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            said[row["dialogue_id"], int(row["turn"]), row["role"]] += row["text"].strip()
    with (folder / "outcomes.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            dialogue = row["dialogue_id"]
            turns = [turn for turn in TURNS if said[dialogue, turn, "persuader"]]
            for stage, turn in enumerate(turns, 1):
                yield {
                    **{"session": dialogue, "patient": row["persuadee"], "stage": stage},
                    "stages": len(TURNS),
                    "context": said[dialogue, turn - 1, "persuadee"],
                    "draft": said[dialogue, turn, "persuader"],
                    "outcome": int(float(row["donation"]) > 0),
                }


def persuasion(data: Path = Path("data"), replications: int = 100) -> None:
    """--data is the folder that holds persuasion_for_good/."""
    with new_home() as folder:
        table = write_table(folder / "logs.csv", _stages(data / "persuasion_for_good"))
        stagewise("tasks", "add", "persuasion", "--label", "Donated?", "--locks", "none")
        print(stagewise("import", table, "--task", "persuasion"))
        logs = gather(open_site(), COMMAND_LINE, Source("persuasion")).logs
    prepared = prepare(logs, STARTER_FOLDER, 0, lambda *_: None)
    learned = prepared.learner(prepared.courses)
    new = replace(prepared.new, outcomes=learned.outcomes)
    compared = compare(new, "starter", logs, prepared, learned, lambda *_: None)
    print(comparison_text(compared, "persuasion"), flush=True)

    claims = sum(
        verdict_of(prepared.learner(shuffled(prepared.courses, random.Random(seed))))[0] == "better"
        for seed in range(replications)
    )
    print(f"With shuffled outcomes, {claims} of {replications} replications claim an improvement.")
