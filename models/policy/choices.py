"""The one rule that picks among verified rewrites, in serving and in training alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import torch
from torch import Tensor

from models.policy.library import Library
from models.policy.outcomes import ADVICE, Values, group_of
from models.policy.search import Found, Query
from models.policy.suggestion import apply_edits
from models.policy.triage import Assessed
from models.policy.verifier import OUTRANKED, Checked, Verifier


@dataclass
class _Slot:
    """A sentence of the draft that may be replaced."""

    old: Assessed
    rewrites: Sequence[Checked]
    practised: list[int] = field(default_factory=list)
    """Places in the policy's practice of the sentences that could stand here.

    If there are none, the logs hold nothing like it, and outcomes have no say in its ranking.
    """
    checked: dict[int, Checked] = field(default_factory=dict)


class Choices:
    """All that can be sent in place of one draft.

    Only the ranking depends on `slope`, what outcomes have taught at this history, so training
    can try many without searching or verifying again.
    """

    def __init__(
        self, query: Query, checked: Sequence[list[Checked]], verifier: Verifier, library: Library
    ) -> None:
        self.text, self.values = query.request.text, Values(query.history, verifier.q)
        self.weak = bool(query.weak)
        self._history, self._verifier, self._settings = query.history, verifier, verifier.settings
        self._profile = cache(lambda text: query.history.profile([text]))
        self._advice = max(1, sum(row.reading.role == "advice" for row in query.draft))
        self._practice, self._keys, self._profiles = library.practised(
            group_of(query.history), verifier.encoders
        )
        self._slots = [*map(_Slot, query.weak, checked)]
        if self._practice:
            self._slots += [_Slot(row, ()) for row in query.draft if _could_be_bettered(row)]
            for slot in self._slots:
                slot.practised = self._nearby(slot)

    def ranked(self, slope: Tensor | None) -> list[list[Checked]]:
        """For each sentence, every proposal: those to show, most preferred first, and the rest."""
        ranked = [self._rank(slot, slope) for slot in self._slots]
        return [rows for rows in ranked if rows]

    def messages(self, ranked: list[list[Checked]]) -> Iterator[tuple[str, list[Checked]]]:
        """Whole messages, most preferred first. The Nth takes each sentence's Nth rewrite."""
        survivors = [kept for rows in ranked if (kept := [row for row in rows if not row.fault])]
        del survivors[self._settings.searched_sentences :]
        for rank in range(min(self._settings.shown, max(map(len, survivors), default=0))):
            rows = [rows[rank if rank < len(rows) else 0] for rows in survivors]
            yield apply_edits(self.text, (row.edit for row in rows)), rows

    def recommended(self, slope: Tensor | None) -> str:
        """The first message that does not lower Q, or else the draft."""
        for message, _ in self.messages(self.ranked(slope)):
            before, after = self.values([self.text, message], slope)
            if after >= before:
                return message
        return self.text

    def _nearby(self, slot: _Slot) -> list[int]:
        """Poor advice is often unlike any sound advice, so its repairs speak for its topic."""
        old, repairs = slot.old, [row.text for row in slot.rewrites if not row.fault]
        meanings = torch.stack(self._verifier.encoders.meaning([old.segment.text, *repairs]))
        closeness, *of_repairs = meanings @ self._keys.T
        if max(row.max() for row in (closeness, *of_repairs)) < self._settings.familiar_similarity:
            return []
        near = (closeness >= self._settings.min_similarity).nonzero()[:, 0].tolist()
        barred = {old.segment.text, *self._history.request.retired}
        return [place for place in near if self._practice[place] not in barred]

    def _rank(self, slot: _Slot, slope: Tensor | None) -> list[Checked]:
        rows = list(slot.rewrites)
        if slope is not None and slot.practised:
            gradient = slope[ADVICE] / (self._advice * self._settings.least_benefit)
            before = float(self._profile(slot.old.segment.text) @ gradient)
            rows += self._from_logs(slot, self._profiles[slot.practised] @ gradient - before)
            for index, row in enumerate(rows):
                if not row.fault:
                    benefit = float(self._profile(row.text) @ gradient) - before
                    rows[index] = replace(row, scores=row.scores | {"benefit": benefit})
        preference = self._verifier.preference
        rows.sort(key=lambda row: (bool(row.fault), -preference(row.scores)))
        least = preference(rows[0].scores) - self._settings.preference_gap if rows else 0
        return [
            row if row.fault or preference(row.scores) >= least else replace(row, fault=OUTRANKED)
            for row in rows
        ]

    def _from_logs(self, slot: _Slot, benefits: Tensor) -> list[Checked]:
        """The practised sentences from which most is expected, if that is enough."""
        top = benefits.topk(min(self._settings.alternatives, len(benefits)))
        best = [slot.practised[place] for place in top.indices[top.values >= 1].tolist()]
        if new := {self._practice[place]: place for place in best if place not in slot.checked}:
            for row in self._verifier(self._history, slot.old, Found(dict.fromkeys(new, "logs"))):
                slot.checked[new[row.text]] = row
        offered = {row.text for row in slot.rewrites if not row.fault}
        return [slot.checked[place] for place in best if self._practice[place] not in offered]


def _could_be_bettered(row: Assessed) -> bool:
    """Sound advice, unless it is right because of this patient's situation or heads a list."""
    plain = row.state == "kept" and row.reading.role == "advice"
    return plain and not row.reading.maybe_right_for and not row.segment.text.endswith(":")
