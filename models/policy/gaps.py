"""Leave out the words that make a sentence poor, for the editor to fill in."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from models.policy.encoders import Encoders
from models.text.splice import plain

WORD = re.compile(r"[A-Za-z]+(?: ?n't| ?'(?:s|m|d|re|ve|ll|t)\b|-[A-Za-z]+)*")
BETWEEN = " | "
_MOST_WORDS = 40


@dataclass(frozen=True)
class Gapped:
    """A sentence in the editor's plain spelling, as the pieces around its gaps."""

    kept: tuple[str, ...]
    removed: tuple[str, ...]

    @classmethod
    def of(cls, sentence: str, places: Collection[int]) -> Self:
        """Without the words at these places. Neighbouring ones make one gap."""
        words, kept, removed, end = list(WORD.finditer(sentence)), [], [], 0
        for gap, group in groupby(range(len(words)), lambda place: place in places):
            run = [words[place] for place in group]
            if gap:
                kept.append(sentence[end : run[0].start()])
                end = run[-1].end()
                removed.append(sentence[run[0].start() : end])
        return cls((*kept, sentence[end:]), tuple(removed))

    @property
    def prompt(self) -> str:
        return "Fill in: " + "_".join(self.kept)

    def filled(self, answer: str) -> str:
        """The sentence with the editor's answer in its gaps, or as it was if that does not fit."""
        fillings = [filling.strip() for filling in answer.split(BETWEEN.strip())]
        if len(fillings) != len(self.removed) or not all(fillings):
            fillings = list(self.removed)
        return "".join(a + b for a, b in zip(self.kept, [*fillings, ""], strict=True))


def gaps_in(sentence: str, count: int, encoders: Encoders) -> list[Gapped]:
    """Up to `count` ways to gap it, around the words whose removal makes it soundest."""
    sentence = plain(sentence)
    places = range(min(len(WORD.findall(sentence)), _MOST_WORDS))
    if not places:
        return []
    without = ["".join(Gapped.of(sentence, {place}).kept) for place in places]
    soundness = [float(wording[0]) for wording in encoders.wording(without)]
    worst = sorted(places, key=lambda place: -soundness[place])
    return list(dict.fromkeys(Gapped.of(sentence, way) for way in ways_to_gap(worst)))[:count]


def ways_to_gap(worst: Sequence[int]) -> list[set[int]]:
    """The likeliest first: a second poor word is common, and "not" goes with its neighbour."""
    first, second = worst[0], worst[min(1, len(worst) - 1)]
    return [
        {first},
        {first, second},
        {first - 1, first, first + 1},
        set(worst[:3]),
        {first - 1, first, second - 1, second},
        {first, first + 1},
        {first - 1, first},
        {second},
        {*range(min(first, second), max(first, second) + 1)},
        {*worst[:4]},
        {*range(first - 2, first + 3)},
        {place + step for place in worst[:3] for step in (0, 1)},
    ]
