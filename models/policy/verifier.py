"""The one gate that every proposal passes."""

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

OUTRANKED = "is outranked"
_LEAST_ODDS = 1e-5
_KNOWN_PAIR = 0.25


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
        """All the proposals, each with its scores and any fault."""
        checked = [
            self._check_text(history, old, text, source) for text, source in found.proposals.items()
        ]
        for row in checked:
            if row.text in found.odds:
                row.scores["log_p"] = math.log(found.odds[row.text] + _LEAST_ODDS)
            elif row.text in found.matches:
                row.scores["match"] = found.matches[row.text]
        last = self._check_repair if history.judged else self._score_fluency
        for check in (self._check_closeness, self._check_soundness, last):
            if alive := [row for row in checked if not row.fault]:
                check(history, old, alive)
        return checked

    def preference(self, scores: dict[str, float]) -> float:
        """A weighted sum of a rewrite's scores, highest recommended."""
        return sum(w * scores.get(name, 0.0) for name, w in self.settings.preference.items())

    def _check_text(self, history: History, old: Assessed, text: str, source: str) -> Checked:
        start, end, replacement = changed_span(old.segment.text, text)
        edit = Edit(old.segment.start + start, old.segment.start + end, replacement)
        fault = changed_fact(old.segment.text, text, history.unlocked)
        if len(split_sentences(text)) != 1:
            fault = "is not one sentence"
        elif history.judged and discourages_help(text):
            fault = "discourages seeking help"
        elif old.reading.tried and _phrases(old.segment.text) & _phrases(text):
            fault = "was tried without benefit"
        return Checked(text, source, edit, fault, {source: 1})

    def _check_closeness(self, history: History, old: Assessed, rows: list[Checked]) -> None:
        draft = history.spell(old.segment.text)
        closeness = history.similarities([draft], [row.text for row in rows])[0]
        for row, similarity in zip(rows, closeness.tolist(), strict=True):
            row.scores["similarity"] = similarity
            # An idiom and its plain repair can be far apart, yet the library may know the pair.
            known = row.scores.get("match", 0) - _KNOWN_PAIR
            if max(similarity, known) < self.settings.min_similarity:
                row.fault = "is too far from the draft"

    def _check_soundness(self, history: History, old: Assessed, rows: list[Checked]) -> None:
        readings = history.read([row.text for row in rows])
        decisions = [history.decision(r.features()[None]) for r in (old.reading, *readings)]
        with torch.no_grad():
            before, *after = self.q.parts(collate(decisions))[2].tolist()
        for row, reading, quality in zip(rows, readings, after, strict=True):
            row.scores |= {"soundness": reading.soundness, "gain": quality - before}
            row.fault = self._unsound(history, reading) or self._no_better(old, row)
        sound = sorted(
            (row for row in rows if not row.fault), key=lambda r: -self.preference(r.scores)
        )
        for row in sound[self.settings.shortlist :]:
            row.fault = OUTRANKED

    def _unsound(self, history: History, reading: Reading) -> str | None:
        if reading.role not in (*EDITABLE_ROLES, *history.unlocked):
            return f"reads as {reading.role} content"
        if reading.unsound_for:
            return f"does not suit {reading.unsound_for}"
        if reading.soundness < self.settings.sound_above:
            return "is not clearly sound"
        return "was tried without benefit" if reading.tried else None

    def _no_better(self, old: Assessed, row: Checked) -> str | None:
        """For a sound sentence, the choice among rewrites asks for a benefit instead."""
        if not old.editable:
            return None
        if row.scores["gain"] < self.settings.min_gain:
            return "does not raise Q enough"
        if old.reading.tried or row.source == "logs":
            return None
        # A sentence that is only just weak may be sound, and then its reverse is harmful.
        clear = row.scores["soundness"] - old.reading.soundness >= self.settings.min_rise
        return None if clear else "is not clearly sounder than the draft"

    def _check_repair(self, history: History, old: Assessed, rows: list[Checked]) -> None:
        # The judge knows repairs of poor advice, not replacements for advice that is usually sound.
        if old.reading.unsound_for or old.reading.tried or not old.editable:
            return
        draft = history.spell(old.segment.text)
        pairs = self.encoders.pair_labels([(draft, row.text) for row in rows])
        for row, labels in zip(rows, pairs, strict=True):
            # A sentence from the logs claims to be a better approach, not a repair.
            if row.source != "logs":
                row.scores |= {name: labels[name] for name in ("repairs", "harmless")}
            if labels["harmless"] + row.scores["soundness"] < self.settings.harmless_above:
                row.fault = "may still be poor advice"
            elif row.scores.get("repairs", math.inf) < self.settings.repairs_above:
                row.fault = "does not repair the draft"

    def _score_fluency(self, history: History, old: Assessed, rows: list[Checked]) -> None:
        nlls = self.encoders.nll([old.segment.text, *(row.text for row in rows)])
        before, *after = (total / tokens for total, tokens in nlls)
        for row, nll in zip(rows, after, strict=True):
            row.scores["nll_rise"] = nll - before
