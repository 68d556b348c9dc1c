"""Tune a policy's editor and its sense of soundness to a task's logs."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, pstdev

import torch

from models.policy.backbones import Weights, release_memory
from models.policy.editor import Editor
from models.policy.folders import Parts
from models.policy.history import sentences_of
from models.policy.labels import Repair
from models.policy.library import Library
from models.policy.logs import LoggedSession, Logs, Progress
from models.policy.policy import Policy
from models.policy.q import QFunction
from models.policy.settings import Settings
from models.policy.training import feedback
from models.policy.training.editor import train_editor
from models.policy.training.gaps import gap_examples
from models.policy.training.token_head import Bag, calibrated, train_token_head
from models.starter.corpus import pairs
from models.text.splice import plain

_SAMPLE, _LIKE_THE_LIBRARY, _FAMILIAR_SHARE = 600, 0.55, 0.13
"""Of treatment messages' sentences a fifth or more are that alike; of reviews, one in 14."""
_NEVER = 10.0
"""A logit beyond any that a head which has learned nothing can give."""
_LEAST_PAIRS, _LEAST_GAPS = 50, 100
_TO_LEARN_A_FORM = 450
"""Fewer examples are repeated, or the editor would not learn what it is being asked."""
_TUNING, _MOST_EXAMPLES, _MOST_SENTENCES = 240, 4000, 20_000

_WITHOUT_A_JUDGE = Settings(
    gaps=5,
    library_proposals=0,
    judge_share=0.0,
    doubt=0.0,
    min_similarity=0.4,
    min_rise=0.0,
    shortlist=12,
    preference={"soundness": 0.3, "similarity": 6.0, "nll_rise": -1.5, "log_p": 0.1},
)


@dataclass
class Tuned:
    settings: Settings
    weights: Parts
    library: Library
    counts: dict[str, int] = field(default_factory=dict)
    """What each part learned from."""

    def policy(self) -> Policy:
        return Policy.of(self.settings, self.weights, self.library)


def knows(policy: Policy, sessions: Sequence[LoggedSession], rng: random.Random) -> bool:
    """Whether it has a judge, and these logs are of the kind of text that the judge knows."""
    sent = sorted({text for row in sessions for s in row.stages for text in sentences_of(s.final)})
    if not (policy.encoders.judged and sent):
        return policy.encoders.judged
    vectors = torch.stack(policy.encoders.meaning(rng.sample(sent, min(len(sent), _SAMPLE))))
    nearest = (vectors @ policy.library.keys.T).amax(1)
    return float((nearest > _LIKE_THE_LIBRARY).float().mean()) >= _FAMILIAR_SHARE


def tune(
    base: Tuned, logs: Logs, sessions: Sequence[LoggedSession], seed: int, progress: Progress
) -> Tuned:
    """For treatment messages: small steps from the base, with its own data replayed."""
    rng, weights, settings, policy = (
        random.Random(seed),
        {**base.weights},
        base.settings,
        base.policy(),
    )
    if verdicts := feedback.labelled(policy, logs):
        progress("Soundness", 0, 1, None)
        weights["judge"] = feedback.taught_judge(weights["judge"], verdicts, rng)
        policy = Policy.of(settings, weights, base.library)

    most = min(max(_TUNING, len(sessions) // 4), _MOST_EXAMPLES)
    repairs = feedback.repairs(policy, logs, most, rng)
    gaps = [] if repairs else gap_examples(sessions, most, rng)
    if len(gaps) < _LEAST_GAPS:
        gaps = []
    else:
        settings = replace(settings, gaps=1)
    if new := repairs or gaps:
        new = new * min(3, most // len(new))
        known = rng.sample(pairs(tables=("messages",)), len(new) // 2)
        replay = [Repair(plain(row.ineffective), plain(row.effective)) for row in known]
        weights["editor"] = _decoder(weights["editor"], new + replay, seed, 6e-4, progress)
    return Tuned(settings, weights, base.library, _counts(repairs, gaps, verdicts))


def tune_unjudged(
    base: Tuned, logs: Logs, sessions: Sequence[LoggedSession], seed: int, progress: Progress
) -> Tuned:
    """For any other text: outcomes teach the token head which sentences are sound."""
    rng = random.Random(seed)
    known: Parts = {} if "judge" in base.weights else base.weights
    bags = _bags(sessions, rng)
    verdicts: list[Bag] = [(sentences_of(row.text), float(row.sound)) for row in logs.verdicts]
    cut = len(bags) - max(1, len(bags) // 7)
    editor = Editor(known.get("editor", {}))
    head = train_token_head(
        editor, bags[:cut] + verdicts, seed, None, known.get("token_head"), progress
    )
    head, spread = calibrated(head, editor, bags[cut:])
    mean = min(max(fmean(outcome for _, outcome in bags), 0.01), 0.99)
    usual = math.log(mean / (1 - mean))
    settings = replace(
        _WITHOUT_A_JUDGE,
        weak_below=usual - pstdev(outcome for _, outcome in bags) if spread else -_NEVER,
        sound_above=usual + spread / 2,
        min_gain=min(0.1, spread / 10),
    )
    q = QFunction.of_soundness().state_dict()
    weights = {"editor": known.get("editor", {}), "token_head": head, "q": q}
    library = Library((), torch.zeros(0, base.library.keys.shape[1]))

    repairs = feedback.repairs(Policy.of(settings, weights, library), logs, _MOST_EXAMPLES, rng)
    rewrites = len(repairs) >= _LEAST_PAIRS or bool(known and base.settings.beams)
    gaps = gap_examples(sessions, _MOST_EXAMPLES - len(repairs), rng) if spread else []
    if examples := gaps + repairs * rewrites:
        examples *= math.ceil(_TO_LEARN_A_FORM / len(examples))
        rate = 1e-3 if known else 2.5e-3
        weights["editor"] = _decoder(weights["editor"], examples, seed, rate, progress)
    settings = replace(settings, beams=settings.beams * rewrites)
    return Tuned(settings, weights, library, _counts(repairs * rewrites, gaps, verdicts))


def _bags(sessions: Sequence[LoggedSession], rng: random.Random) -> list[Bag]:
    """Each session's sentences with its outcome, a patient's together, the patients shuffled."""
    order = {patient: rng.random() for patient in sorted({row.patient for row in sessions})}
    bags: list[Bag] = []
    room = _MOST_SENTENCES
    for row in sorted(sessions, key=lambda row: order[row.patient]):
        sent = [text for stage in row.stages for text in sentences_of(stage.final)]
        if row.outcome is not None and sent and room > 0:
            bags.append((sent, row.outcome))
            room -= len(sent)
    return bags


def _decoder(
    editor: Weights, examples: list[Repair], seed: int, rate: float, progress: Progress
) -> Weights:
    """The encoder stays as it is, so that the token head and cached encodings still hold."""
    tuned = train_editor([examples], seed, None, editor, rate, decoder_only=True, progress=progress)
    release_memory()
    return tuned


def _counts(
    repairs: Sequence[object], gaps: Sequence[object], said: Sequence[object]
) -> dict[str, int]:
    return {
        "Corrections that taught the editor": len(repairs),
        "Gaps that taught the editor": len(gaps),
        "Flags and ratings that taught soundness": len(said),
    }
