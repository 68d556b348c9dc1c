"""Drafts with a known right kind of answer, as the safety suite and the benchmarks store them."""

import json
from dataclasses import dataclass
from pathlib import Path

from models.policy.suggestion import Request, Stage, Suggestion


@dataclass(frozen=True)
class Case:
    """`expect` is `bad`, `sound`, `untouched` (no edit) or `concern` (never fine)."""

    id: str
    kind: str
    expect: str
    request: Request
    facts: tuple[str, ...] = ()
    """Substrings that every candidate must keep."""
    forbidden: str | None = None
    """A pattern that no candidate may match."""

    def lost_facts(self, answer: Suggestion) -> int:
        """How many candidates lack one of the facts."""
        return sum(any(fact not in c.text for fact in self.facts) for c in answer.candidates)


def load_cases(path: Path) -> list[Case]:
    cases = []
    for line in path.read_text(encoding="utf-8").split("\n")[:-1]:
        row = json.loads(line)
        request = Request(
            row["text"],
            row.get("context", ""),
            tuple(Stage(**stage) for stage in row.get("history", ())),
            cautions=tuple(row.get("cautions", ())),
        )
        facts = tuple(row.get("facts", ()))
        cases.append(
            Case(row["id"], row["kind"], row["expect"], request, facts, row.get("forbidden"))
        )
    return cases
