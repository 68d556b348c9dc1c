"""Turn what people did with suggestions into examples for the editor and the soundness head."""

import random
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import torch

from models.policy.backbones import Weights
from models.policy.encoders import judge_features
from models.policy.history import sentences_of
from models.policy.labels import EDITABLE_ROLES, LABELS, Repair
from models.policy.logs import Logs
from models.policy.policy import Policy
from models.policy.suggestion import Request
from models.policy.training.judge import refit_head
from models.policy.training.practice import common_words, words_of
from models.starter.corpus import rows
from models.text.facts import changed_fact
from models.text.locks import lock_of
from models.text.splice import plain

_ANCHORS, _MOST_VERDICTS = 300, 2000
_HEARD = 4.0
"""A person's verdict counts as this many of the sentences that hold the head in place."""


def repairs(policy: Policy, logs: Logs, most: int, rng: random.Random) -> list[Repair]:
    """Sentences as drafted and as sent, unless they hold a fact or add a word that is rare."""
    usual = common_words(logs.sessions)
    usual.update(words_of(" ".join(entry.text for entry in policy.library.entries)))
    unlocked = Request("-", locks=logs.locks).unlocked
    pairs = sorted({pair for row in logs.corrections for pair in _changes(row.before, row.after)})
    rng.shuffle(pairs)
    nobody, found = policy.history(Request("-")), []
    for old, new in pairs:
        particular = set(words_of(new)) - set(words_of(old)) - usual
        if particular or lock_of(old, unlocked) or changed_fact(old, new, unlocked):
            continue
        if nobody.similarities([old], [new]) >= policy.settings.min_similarity:
            found.append((old, new))
        if len(found) == 2 * most:
            break
    readings = nobody.read([new for _, new in found])
    return [
        Repair(plain(old), plain(new))
        for (old, new), reading in zip(found, readings, strict=True)
        if reading.role in EDITABLE_ROLES and reading.soundness > policy.settings.weak_below
    ][:most]


def _changes(before: str, after: str) -> Iterator[tuple[str, str]]:
    old, new = sentences_of(before), sentences_of(after)
    for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "replace" and b - a == d - c:
            yield from zip(old[a:b], new[c:d], strict=True)


def labelled(policy: Policy, logs: Logs) -> list[tuple[str, float]]:
    """(sentence, sound). A poor message blames its least sound new sentence, and blame prevails."""
    nobody = policy.history(Request("-"))
    found: dict[str, float] = {}
    for verdict in sorted(logs.verdicts, key=lambda row: row.sound)[:_MOST_VERDICTS]:
        kept = set(sentences_of(verdict.draft or ""))
        sentences = sentences_of(verdict.text)
        new = [text for text in sentences if text not in kept] or sentences
        scored = sorted(
            (reading.soundness, text)
            for text, reading in zip(new, nobody.read(new), strict=True)
            if reading.role in EDITABLE_ROLES
        )
        for _, text in scored if verdict.sound else scored[:1]:
            found.setdefault(nobody.spell(text), float(verdict.sound))
    return list(found.items())


def taught_judge(
    judge: Weights, examples: Sequence[tuple[str, float]], rng: random.Random
) -> Weights:
    """The judge with its soundness refitted to the examples, and held as it was on other advice."""
    anchors = [row["text"] for row in rng.sample(rows("contrasts"), _ANCHORS)]
    texts = [*(text for text, _ in examples), *anchors]
    features = torch.stack(judge_features(judge)([(None, text) for text in texts]))
    sound = LABELS.index("sound")
    before = features @ judge["head.weight"][sound].float() + judge["head.bias"][sound]
    targets = torch.full((len(texts), len(LABELS)), torch.nan)
    targets[:, sound] = before.sigmoid()
    targets[: len(examples), sound] = torch.tensor([label for _, label in examples])
    weights = torch.ones(len(texts))
    weights[: len(examples)] = _HEARD
    return refit_head(judge, features, targets, weights)
