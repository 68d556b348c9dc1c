"""Collect a policy's own proposals for poor drafts, to be labelled for the judge's next round."""

import random
from pathlib import Path

import typer
from tqdm import tqdm

from models.policy.policy import Policy
from models.policy.search import Query
from models.policy.suggestion import Request
from models.policy.triage import triage
from models.starter import STARTER_FOLDER
from models.text.facts import changed_fact

PER_DRAFT = 5
PLAINLY_UNSOUND = -1.5


def collect(policy: Policy, drafts: list[str]) -> list[tuple[str, str]]:
    """(draft, rewrite) for proposals that the judge does not already reject outright."""
    rng, rows = random.Random(0), []
    for start in tqdm(range(0, len(drafts), 6), mininterval=10):
        request = Request("\n\n".join(drafts[start : start + 6]), seed=start)
        history = policy.history(request)
        draft = triage(request, history, policy.settings)
        unlocked = [row for row in draft if not row.segment.lock]
        query = Query(request, history, draft, unlocked)
        for row, found in zip(unlocked, policy.search(query), strict=True):
            old = row.segment.text
            texts = [text for text in found.proposals if not changed_fact(old, text)]
            readings = zip(texts, history.read(texts), strict=True)
            hard = [text for text, reading in readings if reading.soundness > PLAINLY_UNSOUND]
            rows += [(old, text) for text in rng.sample(hard, min(PER_DRAFT, len(hard)))]
    return rows


def main(drafts: Path, out: Path, policy: Path = STARTER_FOLDER) -> None:
    """DRAFTS has one poor sentence a line. OUT gets an empty `verdict` column to fill in."""
    rows = collect(Policy.load(policy), drafts.read_text(encoding="utf-8").splitlines())
    lines = ["draft\trewrite\tverdict", *(f"{old}\t{new}\t" for old, new in rows)]
    out.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
