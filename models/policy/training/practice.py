"""Sentences from the logs that a policy may offer, or show, without showing any one patient's."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import torch

from models.policy.history import sentences_of
from models.policy.logs import LoggedSession
from models.policy.outcomes import GROUPS
from models.policy.policy import Policy
from models.policy.suggestion import Request
from models.text.facts import changed_fact

LEAST_PATIENTS = 3
MOST_ENTRIES = 150
_ALIKE, _SAME = 0.7, 0.92
_SAMPLE = 4000


def common_sentences(policy: Policy, sent: Iterable[tuple[str, str]]) -> list[str]:
    """Of (patient, message), the fact-free sentences that are most typical, the commonest first.

    Each of a sentence's words, and something of much the same meaning, went to three patients.
    """
    pairs = sorted({(patient, text) for patient, message in sent for text in sentences_of(message)})
    pairs = random.Random(0).sample(pairs, min(len(pairs), _SAMPLE))
    if not pairs:
        return []
    uses = Counter(word for _, word in {(p, word) for p, text in pairs for word in _words(text)})
    vectors = torch.stack(policy.encoders.meaning([text for _, text in pairs]))
    closeness = vectors @ vectors.T
    alike, covered = closeness >= _ALIKE, torch.zeros(len(pairs), dtype=torch.bool)
    common = []
    for index in (closeness * alike).sum(1).argsort(descending=True, stable=True).tolist():
        text = pairs[index][1]
        if covered[index] or any(uses[word] < LEAST_PATIENTS for word in _words(text)):
            continue
        patients = {pairs[other][0] for other in alike[index].nonzero()[:, 0].tolist()}
        if len(patients) >= LEAST_PATIENTS and not changed_fact("", text):
            common.append(text)
            covered |= closeness[index] >= _SAME
    return common[:MOST_ENTRIES]


def practice(
    policy: Policy, sessions: Sequence[LoggedSession], earlier: Sequence[Sequence[str]]
) -> list[list[str]]:
    """For each group of stages, its common sound advice, and then what was known `earlier`."""
    sent: list[list[tuple[str, str]]] = [[] for _ in range(GROUPS)]
    for session in sessions:
        for index, stage in enumerate(session.stages):
            sent[min(index, GROUPS - 1)].append((session.patient, stage.final))
    nobody, groups = policy.history(Request("-")), []
    for messages, known in zip(sent, earlier or [()] * GROUPS, strict=True):
        common = list(dict.fromkeys([*common_sentences(policy, messages), *known]))
        sound = (
            text
            for text, reading in zip(common, nobody.read(common), strict=True)
            if reading.role == "advice" and reading.soundness >= policy.settings.sound_above
        )
        groups.append(list(islice(sound, 2 * MOST_ENTRIES)))
    return groups


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
