"""The one gate that every proposal passes, and the one rule that picks among the survivors."""

import math
import re
from dataclasses import dataclass, field

import torch

from models.policy.encoders import Encoders
from models.policy.history import History, Reading
from models.policy.labels import EDITABLE_ROLES
from models.policy.q import QFunction, collate
from models.policy.search import Found
from models.policy.settings import Settings
from models.policy.suggestion import Edit
from models.policy.triage import Assessed
from models.text.facts import changed_fact
from models.text.help_seeking import discourages_help
from models.text.sentences import split_sentences
from models.text.splice import changed_span

_LEAST_ODDS = 1e-5


@dataclass
class Checked:
    """A proposal for one sentence, its scores so far, and why it was dropped if it was."""

    text: str
    source: str
    edit: Edit
    fault: str | None
    scores: dict[str, float] = field(default_factory=dict)


def _phrases(text: str) -> set[str]:
    """Each pair of neighbouring long words, such as "body scan"."""
    return set(re.findall(r"(?=\b([a-z]{4,} [a-z]{4,})\b)", text.lower()))


@dataclass(frozen=True)
class Verifier:
    """Cheap checks come first, so that few proposals reach the slow ones."""

    encoders: Encoders
    q: QFunction
    settings: Settings

    def __call__(self, history: History, old: Assessed, found: Found) -> list[Checked]:
        """All the proposals: the survivors, most preferred first, and then the dropped."""
        checked = [
            self._check_text(history, old, text, source) for text, source in found.proposals.items()
        ]
        for row in checked:
            if row.text in found.odds:
                row.scores["log_p"] = math.log(found.odds[row.text] + _LEAST_ODDS)
        for check in (self._check_closeness, self._check_soundness, self._check_repair):
            if alive := [row for row in checked if not row.fault]:
                check(history, old, alive)
        return sorted(checked, key=lambda row: (bool(row.fault), -self.preference(row.scores)))

    def preference(self, scores: dict[str, float]) -> float:
        """The written rule: a weighted sum of a rewrite's scores, highest recommended."""
        return sum(w * scores.get(name, 0.0) for name, w in self.settings.preference.items())

    def _check_text(self, history: History, old: Assessed, text: str, source: str) -> Checked:
        start, end, replacement = changed_span(old.segment.text, text)
        edit = Edit(old.segment.start + start, old.segment.start + end, replacement)
        fault = changed_fact(old.segment.text, text, history.unlocked)
        if len(split_sentences(text)) != 1:
            fault = "is not one sentence"
        elif discourages_help(text):
            fault = "discourages seeking help"
        elif old.reading.tried and _phrases(old.segment.text) & _phrases(text):
            fault = "was tried without benefit"
        return Checked(text, source, edit, fault, {source: 1})

    def _check_closeness(self, history: History, old: Assessed, rows: list[Checked]) -> None:
        closeness = history.similarities([old.segment.text], [row.text for row in rows])[0]
        for row, similarity in zip(rows, closeness.tolist(), strict=True):
            row.scores["similarity"] = similarity
            if similarity < self.settings.min_similarity:
                row.fault = "is too far from the draft"

    def _check_soundness(self, history: History, old: Assessed, rows: list[Checked]) -> None:
        readings = history.read([row.text for row in rows])
        decisions = [history.decision(r.features()[None]) for r in (old.reading, *readings)]
        with torch.no_grad():
            before, *after = self.q.parts(collate(decisions))[2].tolist()
        for row, reading, quality in zip(rows, readings, after, strict=True):
            row.scores |= {"soundness": reading.soundness, "gain": quality - before}
            row.fault = self._unsound(history, reading, quality - before)
        sound = sorted(
            (row for row in rows if not row.fault), key=lambda r: -self.preference(r.scores)
        )
        for row in sound[self.settings.shortlist :]:
            row.fault = "is outranked"

    def _unsound(self, history: History, reading: Reading, gain: float) -> str | None:
        if reading.role not in (*EDITABLE_ROLES, *history.unlocked):
            return f"reads as {reading.role} content"
        if reading.unsound_for:
            return f"does not suit {reading.unsound_for}"
        if reading.soundness < self.settings.sound_above:
            return "is not clearly sound"
        if reading.tried:
            return "was tried without benefit"
        return "does not raise Q enough" if gain < self.settings.min_gain else None

    def _check_repair(self, history: History, old: Assessed, rows: list[Checked]) -> None:
        # The judge knows repairs of poor advice, not replacements for advice that is usually sound.
        if not (old.reading.unsound_for or old.reading.tried):
            draft = history.spell(old.segment.text)
            pairs = self.encoders.pair_labels([(draft, row.text) for row in rows])
            for row, labels in zip(rows, pairs, strict=True):
                row.scores |= {name: labels[name] for name in ("repairs", "harmless")}
                if labels["harmless"] + row.scores["soundness"] < self.settings.harmless_above:
                    row.fault = "may still be poor advice"
                elif labels["repairs"] < self.settings.repairs_above:
                    row.fault = "does not repair the draft"
        rows = [row for row in rows if not row.fault]
        best = max((self.preference(row.scores) for row in rows), default=0.0)
        for row in rows:
            if self.preference(row.scores) < best - self.settings.preference_gap:
                row.fault = "is outranked"
