"""Invented sessions for the size benchmark, drawn from the starter's sentences so that no two
stages are alike. One message in ten greets the patient by name and gives a phone number.
"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from collab.records import FORMAT_VERSION, Record
from collab.tasks import DEFAULT_TASK, Definition
from models.starter import STARTER_FOLDER
from storage.files.reader import read_table

DATA = STARTER_FOLDER.parent / "data" / "round-1"
NAMES = ("Maria", "Tom", "Amara", "Wei", "Priya", "Jonas", "Fatima", "Diego")
START = datetime(2025, 1, 1, tzinfo=UTC)
SCORES = {"q": 0.8, "nll": 3.1, "similarity": 0.85, "source": "editor"}


def _column(table: Path, name: str) -> list[str]:
    return [row.cells[name] for row in read_table(table, name) if name in row.cells]


class Sessions:
    def __init__(self, asked: bool, texts: Path | None = None) -> None:
        """If `asked`, every stage has a round of three candidates and a five-step trace.

        `texts` is a table whose column `text` is used instead of the starter's sentences.
        """
        self.random, self.asked = random.Random(0), asked
        self.contexts = _column(texts or DATA / "contexts.tsv", "text")
        self.advice = self.contexts if texts else _column(DATA / "pairs.tsv", "effective")

    def records(self, stages: int) -> Iterator[Record]:
        """Sessions of one to five stages, a patient each, as an identified export has them."""
        task = Definition(name=DEFAULT_TASK).model_dump()
        for number in count():
            if not (length := min(stages, self.random.randint(1, 5))):
                return
            stages -= length
            began = START + timedelta(days=self.random.random() * 500)
            ended = began + timedelta(weeks=length)
            helped = {"kind": "helped", "value": number % 2, "observed_on": str(ended.date())}
            yield {
                **{"format": FORMAT_VERSION, "identified": True, "session": f"S{number}"},
                **{"task": DEFAULT_TASK, "task_definition": task, "policy": f"v{number % 3}"},
                **{"patient": f"P{number}", "clinician": f"C{number % 20}", "arm": None},
                **{"status": "finished", "created_at": began.isoformat(), "closed_at": None},
                "consent": {"training": True, "rating": True, "export": True, "given_on": None},
                **{"outcome": number % 2, "reward": None, "outcomes": [helped | {"current": True}]},
                "stages": [self._stage(n + 1, began + timedelta(weeks=n)) for n in range(length)],
            }

    def _stage(self, number: int, moment: datetime) -> Record:
        pick, at = self.random.choice, moment.isoformat()
        opening = f"{pick(self.advice)} "
        if self.random.random() < 0.1:
            opening = f"Hi {pick(NAMES)}, call 415-555-{self.random.randrange(10**4):04}. {opening}"
        first, *others = self.random.sample(self.advice, 5)
        draft, final = opening + first, opening + others[0]
        stage = {
            **{"stage": number, "context": f"{pick(self.contexts)} {pick(self.contexts)}"},
            **{"draft": draft, "final": final, "sent": True, "committed_at": at},
            **{"phq9": {"total": self.random.randrange(25)}, "planned_stages": None},
            **{"offered": False, "accepted": False, "locked_sentences": []},
            **{"rounds": [], "decisions": []},
        }
        if not self.asked:
            return stage
        span = {"start": len(opening), "end": len(draft)}
        edits = [span | {"replacement": sentence} for sentence in others]
        texts = [opening + sentence for sentence in others]
        round_ = {
            **{"user": "C0", "policy": "v0", "fingerprint": "0", "library_version": 0},
            **{"asked_at": at, "answered_at": at, "text": draft, "context": stage["context"]},
            **{"history": [], "stages": None, "cautions": [], "locked": [], "seed": 0},
            **{"q": 0.3, "status": "suggested", "reason": "", "recommended": final, "shown": True},
            "sentences": [span | {"state": "edited"}],
            "candidates": [SCORES | {"text": texts[n], "edits": [edits[n]]} for n in range(3)],
            "dropped": [{"edit": edits[3], "source": "ascent", "reason": "unsound", "scores": {}}],
            "trace": [
                {"step": step, "latent_q": 0.9, "q": 0.7, "text": text}
                for step, text in enumerate([draft, *texts])
            ],
        }
        decision = {"kind": "accept", "round": 0, "candidate": 0, "edits": edits[:1], "note": ""}
        decision |= {"text_before": draft, "text_after": final}
        scored = {"final_q": 0.8, "final_q_fingerprint": "0"}
        return stage | scored | {"rounds": [round_], "decisions": [decision]}
