"""Synthetic sessions, built as in Appendix A of the paper, to fit the starter policy's Q.

At each stage one PHQ-9 item has worsened most, and the advice sent for it is sound or not with
equal chance. The outcome is the share of sound stages. The draft is drawn apart from the final
text, so Q cannot read the outcome from it.
"""

import random
from collections import defaultdict

from models.policy.labels import SITUATIONS
from models.policy.logs import LoggedSession
from models.policy.suggestion import CAUTIONS, Stage
from models.starter.corpus import Pair, held_out, pairs, rows
from models.text.phq9 import with_phq9

LENGTHS = {1: 30, 2: 34, 3: 16, 4: 9, 5: 5, 6: 3, 8: 2, 12: 1}
"""Stages in a session, and how often."""
DRAFTS_PER_ITEM = 5
"""Drafts come from a small pool, because every distinct weak one is searched."""


class _Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.pairs: dict[int, list[Pair]] = defaultdict(list)
        for pair in pairs():
            if held_out(pair.ineffective):
                self.pairs[pair.phq].append(pair)
        self.drafts = {k: rng.sample(pool, DRAFTS_PER_ITEM) for k, pool in self.pairs.items()}
        self.contexts: dict[str, list[str]] = defaultdict(list)
        for row in rows("contexts"):
            self.contexts[row["phq"] if row["tags"] == "-" else row["tags"]].append(row["text"])
        self.situated: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for row in rng.sample(rows("situations"), 500):
            self.situated[row["situation"], row["here"] == "1"].append(row["sentence"])
        fillers = [r["text"] for r in rows("roles") if r["role"] != "other" and r["sound"] != "0"]
        self.fillers = rng.sample(fillers, 250)

    def session(self) -> LoggedSession:
        rng = self.rng
        (length,) = rng.choices(list(LENGTHS), list(LENGTHS.values()))
        situation = rng.choice(SITUATIONS) if length <= 3 and rng.random() < 0.3 else None
        standing = situation in CAUTIONS and rng.random() < 0.5
        note = rng.choice(self.contexts[situation]) if situation and not standing else ""
        stages: list[Stage] = []
        sound_stages, advice = 0, ""
        for _ in range(length):
            item, sound = rng.randint(1, 9), rng.random() < 0.5
            failed = bool(stages) and rng.random() < 0.25
            if not (failed and not sound and rng.random() < 0.7):  # else the failed advice returns
                advice = self._advice(item, situation, sound)
            draft = rng.choice(self.drafts[item])
            stages.append(
                Stage(
                    self._context(item, note, failed),
                    self._message(draft.effective if rng.random() < 0.5 else draft.ineffective),
                    self._message(advice, more_advice=not situation and not failed),
                )
            )
            sound_stages += sound
        planned = None if rng.random() < (0.5 if length == 1 else 0.12) else length
        cautions = (situation,) if situation and standing else ()
        return LoggedSession(tuple(stages), sound_stages / length, planned, cautions)

    def _advice(self, item: int, situation: str | None, sound: bool) -> str:
        if situation:
            return self.rng.choice(self.situated[situation, sound])
        pair = self.rng.choice(self.pairs[item])
        return pair.effective if sound else pair.ineffective

    def _context(self, item: int, note: str, failed: bool) -> str:
        rng, lines = self.rng, [note] if note else []
        if rng.random() < 0.6:
            lines.append(rng.choice(self.contexts[str(item)] or self.contexts["0"]))
        if failed:
            lines.append(rng.choice(self.contexts["no_benefit"]))
        scored = rng.random() < 0.4
        return with_phq9("\n".join(lines), *((rng.randint(5, 24), item) if scored else (None,)))

    def _message(self, advice: str, more_advice: bool = False) -> str:
        """Half the time, the advice among greetings, facts and other sound advice."""
        rng, lines = self.rng, [advice]
        if rng.random() < 0.5:
            lines += rng.sample(self.fillers, rng.randint(1, 4))
            if more_advice and rng.random() < 0.4:
                lines.append(self._advice(rng.randint(1, 9), None, sound=True))
            rng.shuffle(lines)
        return "\n\n".join(lines)


def starter_sessions(count: int, seed: int) -> list[LoggedSession]:
    writer = _Writer(random.Random(seed))
    return [writer.session() for _ in range(count)]
