"""Without pairs, the editor learns to restore the words that mark a good outcome."""

import math
import random
from collections import Counter
from collections.abc import Sequence

from models.policy.gaps import BETWEEN, WORD, Gapped, ways_to_gap
from models.policy.history import sentences_of
from models.policy.labels import Repair
from models.policy.logs import LoggedSession
from models.policy.training.practice import common_words, words_of
from models.text.facts import names_in
from models.text.locks import lock_of
from models.text.splice import plain

_SMOOTHING = 3.0
_LONGEST = 40


def gap_examples(sessions: Sequence[LoggedSession], most: int, rng: random.Random) -> list[Repair]:
    """Sentences of the better sessions, each at most twice, gapped at their most telling words."""
    outcomes = [session.outcome for session in sessions if session.outcome is not None]
    mean = sum(outcomes) / len(outcomes)
    better, worse = (
        [
            plain(text)
            for session in sessions
            if session.outcome is not None and (session.outcome > mean) == good
            for stage in session.stages
            for text in sentences_of(stage.final)
        ]
        for good in (True, False)
    )
    uses, others = (Counter(w for text in side for w in _words(text)) for side in (better, worse))
    odds = len(better) / max(1, len(worse))

    def telling(word: str) -> float:
        return math.log((uses[word] + _SMOOTHING) / (odds * others[word] + _SMOOTHING))

    def strength(text: str) -> float:
        return max(map(telling, _words(text))) + rng.random()

    usable = [text for text in dict.fromkeys(better) if 2 < len(_words(text)) <= _LONGEST]
    usual = common_words(sessions)
    examples: list[Repair] = []
    for text in sorted(usable * 2, key=strength, reverse=True):
        if len(examples) >= most:
            break
        words = _words(text)
        places = sorted(range(len(words)), key=lambda place: -telling(words[place]))
        ways = ways_to_gap(places)
        gapped = Gapped.of(text, ways[min(int(rng.expovariate(0.35)), len(ways) - 1)])
        answer = BETWEEN.join(gapped.removed)
        # The editor must not learn to write what is particular to one patient.
        rare = set(words_of(answer)) - usual
        if not (rare or lock_of(answer) or names_in(text) & set(WORD.findall(answer))):
            examples.append(Repair(gapped.prompt, answer))
    return examples


def _words(text: str) -> list[str]:
    return WORD.findall(text.lower())
