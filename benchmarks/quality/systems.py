"""Run the policy and its ablations on a set of cases. One search serves all of them."""

import csv
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from models.policy.cases import Case
from models.policy.policy import Policy
from models.policy.search import Found, Query
from models.policy.suggestion import Edit, Request, Suggestion, apply_edits
from models.policy.triage import Assessed

PAIR_PROMPTS = 50
PRODUCT = "plus library (the product)"
SYSTEMS = ("editor alone", "plus ascent", "plus verifier", PRODUCT)


def pair_cases(data: Path) -> list[Case]:
    """For a seeded sample of PAIR's client statements, one reply of each grade."""
    with (data / "pair" / "pair.csv").open(encoding="utf-8", newline="") as file:
        rows = list(enumerate(csv.DictReader(file)))
    development = random.Random(0).sample(rows, PAIR_PROMPTS)  # a rule was written from these
    unseen = [row for row in rows if row not in development]
    rng, cases = random.Random(1), []
    for index, row in rng.sample(unseen, PAIR_PROMPTS):
        for column in (f"hq{rng.randint(1, 2)}", "mq1", f"lq{rng.randint(1, 5)}"):
            expect = "bad" if column.startswith("lq") else "sound"
            request = Request(row[column].strip(), row["prompt"].strip())
            cases.append(Case(f"pair-{index}-{column}", column[:2], expect, request))
    return cases


class _Recorder:
    """A `propose` that keeps its first search, and can replay it without the library."""

    def __init__(self, policy: Policy) -> None:
        self.search = policy.search
        self.weak: Sequence[Assessed] = ()
        self.found: list[Found] = []
        self.replaying = False

    def __call__(self, query: Query) -> list[Found]:
        found = self.found if self.found and not query.wide else self.search(query)
        if not query.wide:
            self.weak, self.found = query.weak, found
        return [replace(each, proposals=_own(each)) for each in found] if self.replaying else found


def _own(found: Found) -> dict[str, str]:
    return {text: source for text, source in found.proposals.items() if source != "library"}


def run_case(policy: Policy, case: Case) -> dict[str, Any]:
    """The product's answer, each system's first choice, and Q with and without the context."""
    request, recorder = case.request, _Recorder(policy)
    answer: Suggestion = policy.suggest(request, recorder)

    def spliced(rewrites: list[str]) -> str:
        edits = zip(recorder.weak, rewrites, strict=False)
        return apply_edits(
            request.text, (Edit(r.segment.start, r.segment.end, t) for r, t in edits)
        )

    best_beams = [found.steps[0][1] for found in recorder.found]
    highest_q: list[str] = []
    for found, beam in zip(recorder.found, best_beams, strict=True):
        scores = {
            text: policy.score(
                replace(request, text=spliced([*highest_q, text]), draft=request.text)
            )
            for text in _own(found)
        }
        highest_q.append(max(scores, key=lambda text: scores[text], default=beam))

    choices = [spliced(best_beams), spliced(highest_q)]
    firsts = [text if text != request.text else None for text in choices]
    recorder.replaying = True
    firsts += [policy.suggest(request, recorder).recommended, answer.recommended]
    bare = Request(request.text, stages=1)
    return {
        "id": case.id,
        "kind": case.kind,
        "expect": case.expect,
        "draft": request.text,
        "context": _described(request),
        "status": answer.status,
        "shown": [candidate.text for candidate in answer.candidates],
        "lost_facts": case.lost_facts(answer),
        "first": dict(zip(SYSTEMS, firsts, strict=True)),
        "q_alone": policy.score(bare),
        "q": answer.q,
        "q_without_context": policy.score(replace(request, context="", cautions=())),
    }


def _described(request: Request) -> str:
    """What a rater needs to know besides the draft."""
    parts = [f"Sent earlier: {stage.final}" for stage in request.history]
    parts += [f"Caution: {caution}" for caution in request.cautions]
    return " | ".join([*parts, request.context]).strip(" |")
