"""What a policy may take from the logs. Nothing that is one patient's alone gets into it."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import torch

from models.policy.history import sentences_of
from models.policy.logs import LoggedSession
from models.policy.outcomes import GROUPS, group_after
from models.policy.policy import Policy
from models.policy.suggestion import Request
from models.text.facts import changed_fact

LEAST_PATIENTS = 3
MOST_ENTRIES = 150
_ALIKE, _SAMPLE, _ON_TOPIC = 0.65, 4000, 8

Sent = Iterable[tuple[str, str]]
"""(patient, text)"""


def _common(sent: Sent, pieces: Callable[[str], Iterable[str]]) -> list[str]:
    """The pieces of these texts that went to several patients, the commonest first."""
    patients = defaultdict(set)
    for patient, text in sent:
        for piece in pieces(text):
            patients[piece].add(patient)
    common = [piece for piece, own in patients.items() if len(own) >= LEAST_PATIENTS]
    return sorted(common, key=lambda piece: (-len(patients[piece]), piece))


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.lower())


def common_words(sessions: Sequence[LoggedSession]) -> set[str]:
    sent = ((row.patient, stage.final) for row in sessions for stage in row.stages)
    return set(_common(sent, words_of))


def common_sentences(sent: Sent) -> list[str]:
    """Those that went word for word to several patients, and hold no fact."""
    return [text for text in _common(sent, sentences_of) if not changed_fact("", text)]


def practice(
    policy: Policy, sessions: Sequence[LoggedSession], earlier: Sequence[Sequence[str]]
) -> list[list[str]]:
    """For each group of stages, its common sound advice, and then what was known `earlier`."""
    sent: list[list[tuple[str, str]]] = [[] for _ in range(GROUPS)]
    for session in sessions:
        for index, stage in enumerate(session.stages):
            sent[group_after(index)].append((session.patient, stage.final))
    nobody, groups = policy.history(Request("-")), []
    for messages, known in zip(sent, earlier or [()] * GROUPS, strict=True):
        common = common_sentences(messages)
        common += _in_the_librarys_words(policy, messages, set(common))
        common = list(dict.fromkeys([*common[:MOST_ENTRIES], *known[:MOST_ENTRIES]]))
        groups.append(
            [
                text
                for text, reading in zip(common, nobody.read(common), strict=True)
                if reading.role == "advice" and reading.soundness >= policy.settings.sound_above
            ]
        )
    return groups


def _in_the_librarys_words(policy: Policy, sent: Sent, taken: set[str]) -> list[str]:
    """Entries that say what several patients were each told in other words."""
    pairs = sorted({(p, text) for p, message in sent for text in sentences_of(message)})
    pairs = [(patient, text) for patient, text in pairs if text not in taken]
    if len(pairs) < LEAST_PATIENTS:
        return []
    pairs = random.Random(0).sample(pairs, min(len(pairs), _SAMPLE))
    own = torch.stack(policy.encoders.meaning([text for _, text in pairs]))
    on_topic = (own @ policy.library.keys.T).topk(_ON_TOPIC).indices.unique().tolist()
    entries = sorted({policy.library.entries[index].text for index in on_topic})
    found: list[str] = []
    closeness = own @ torch.stack(policy.encoders.meaning(entries)).T
    closeness *= closeness >= _ALIKE
    while len(found) < MOST_ENTRIES and closeness.any():
        best = int(closeness.sum(0).argmax())
        told = closeness[:, best].nonzero()[:, 0]
        if len({pairs[row][0] for row in told.tolist()}) >= LEAST_PATIENTS:
            found.append(entries[best])
        elif len(told) < LEAST_PATIENTS:
            break
        closeness[told] = 0
    return found
