"""The slow half of retraining: tune the models, and encode and search the logged sessions."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, pstdev

import torch
from torch import Tensor

from models.policy import folders
from models.policy.description import verify
from models.policy.library import Library
from models.policy.logs import CannotTrain, LoggedSession, Logs, Progress, held_out
from models.policy.outcomes import BLOCKS
from models.policy.policy import Policy
from models.policy.suggestion import Request
from models.policy.training.learner import MOST_CHECKED, Learner, as_base, as_drafted, blank
from models.policy.training.parts import Tuned, knows, tune, tune_unjudged
from models.policy.training.practice import practice
from models.policy.training.regime import Course
from models.policy.training.steps import Step, Stepper

SESSIONS_FILE = "sessions.json"
_LACKING = 0.2
_STAGES_TOGETHER = 200
_EDITED_OFTEN = 0.2
_BENEFIT = 0.2
_PREFERENCE = {"benefit": 1.0, "logs": 0.7}
"""A sentence from the logs must promise about one margin more than a good repair to outrank it."""


@dataclass(frozen=True)
class Prepared:
    old: Policy
    new: Policy
    """It has no outcome layer yet."""
    tuned: Tuned
    learner: Learner
    courses: list[Course]
    old_q: list[float]
    """The old policy's last Q for each held-out course that has an outcome."""
    known_patients: set[str]
    known_sessions: set[str]
    """The digests of those that the new outcome layer holds the lessons of."""


def prepare(logs: Logs, base: Path, seed: int, progress: Progress) -> Prepared:
    logs.check()
    torch.manual_seed(seed)
    rng = random.Random(seed)
    training, checked = _split(logs.sessions, rng)
    progress("Loading", 0, 1, None)
    settings, weights, fingerprint = folders.read(base)
    provenance = verify(base)[0]["provenance"]
    start = Tuned(settings, weights, Library.load(base))
    old = replace(start.policy(), fingerprint=fingerprint)

    tuning = tune if knows(old, training, rng) else tune_unjudged
    tuned = tuning(start, _without_held_out(logs), training, seed, progress)
    related = ("judge" in tuned.weights) == old.encoders.judged
    own = {session.digest for session in training}
    before = _learned_sessions(base) if related and provenance["task"] == logs.task else set()
    # Logs that hold what the base learned from would count twice on top of its outcome layer.
    inherited = old.outcomes if len(before - own) > _LACKING * len(before) else None
    others = set() if inherited is None else before - own
    new = ready_to_learn(
        tuned.policy(), training, () if inherited is None else old.library.practice
    )
    learner = Learner(
        first_layer(training) if inherited is None else inherited,
        history_parts(training),
        as_base(old.outcomes) if related else as_drafted,
        seed,
        len(others),
    )
    courses, old_q = _encode(new, old, logs, training, checked, progress)
    known = set(provenance.get("patients", ()))
    return Prepared(old, new, tuned, learner, courses, old_q, known, own | others)


def _learned_sessions(folder: Path) -> set[str]:
    path = folder / SESSIONS_FILE
    return set(json.loads(path.read_bytes())) if path.exists() else set()


def _without_held_out(logs: Logs) -> Logs:
    """A flag says nothing of an outcome, and no harm should go unheard, so every flag stays."""
    return replace(
        logs,
        corrections=tuple(row for row in logs.corrections if not held_out(row.patient)),
        verdicts=tuple(row for row in logs.verdicts if not (row.sound and held_out(row.patient))),
    )


def _split(
    sessions: Sequence[LoggedSession], rng: random.Random
) -> tuple[list[LoggedSession], list[LoggedSession]]:
    """Those to learn from, and those to compare on."""
    training = [row for row in sessions if row.stages and not held_out(row.patient)]
    others = [row for row in sessions if row.stages and held_out(row.patient)]
    if len({row.outcome for row in training} - {None}) < 2:
        raise CannotTrain(
            "Once a fifth of the patients are held out, every outcome is the same. "
            "Retraining needs more of the rarer outcomes."
        )
    rng.shuffle(others)
    observed = [place for place, row in enumerate(others) if row.outcome is not None]
    return training, others[: observed[MOST_CHECKED]] if observed[MOST_CHECKED:] else others


def _outcome_spread(sessions: Sequence[LoggedSession]) -> float:
    """1 for a fair yes or no, and less for scores that lie close together."""
    return 2 * pstdev(row.outcome for row in sessions if row.outcome is not None)


def first_layer(sessions: Sequence[LoggedSession]) -> Tensor:
    mean = fmean(row.outcome for row in sessions if row.outcome is not None)
    return blank(_outcome_spread(sessions), mean)


def ready_to_learn(
    policy: Policy, sessions: Sequence[LoggedSession], earlier: Sequence[Sequence[str]] = ()
) -> Policy:
    """With the logs' common advice to offer, and a margin that suits the outcome's spread."""
    settings = replace(policy.settings, least_benefit=_BENEFIT * _outcome_spread(sessions))
    if not policy.encoders.judged:
        return replace(policy, settings=settings)
    return replace(
        policy,
        settings=replace(settings, preference=settings.preference | _PREFERENCE),
        library=replace(policy.library, practice=practice(policy, sessions, earlier)),
    )


def history_parts(sessions: Sequence[LoggedSession]) -> list[str]:
    """Where most drafts are sent as they stand, Q could read them and ignore the action."""
    edited = [stage.draft != stage.final for row in sessions for stage in row.stages]
    return [name for name in BLOCKS if name != "draft" or sum(edited) > _EDITED_OFTEN * len(edited)]


def _encode(
    new: Policy,
    old: Policy,
    logs: Logs,
    training: Sequence[LoggedSession],
    checked: Sequence[LoggedSession],
    progress: Progress,
) -> tuple[list[Course], list[float]]:
    """The sessions' steps, and the old policy's last Q for each held-out one with an outcome."""

    def request(session: LoggedSession, index: int) -> Request:
        return replace(session.request(index), locks=logs.locks, locked_phrases=logs.locked_phrases)

    sessions, stepper = [*training, *checked], Stepper(new)
    places = [(n, t) for n, session in enumerate(sessions) for t in range(len(session.stages))]
    steps: list[list[Step]] = [[] for _ in sessions]
    valued = {n for n, row in enumerate(checked, len(training)) if row.outcome is not None}
    old_q = []
    for start in range(0, len(places), _STAGES_TOGETHER):
        progress("Reading sessions", start, len(places), None)
        batch = places[start : start + _STAGES_TOGETHER]
        # A first stage has no stage before it to hand a pseudo-outcome to.
        asked = [
            (request(sessions[n], t), sessions[n].stages[t].final, t > 0 or n in valued)
            for n, t in batch
        ]
        for (n, t), (own, final, _), step in zip(batch, asked, stepper(asked), strict=True):
            steps[n].append(step)
            session = sessions[n]
            if n in valued and t == len(session.stages) - 1:
                old_q += old.values(own, [final])
    courses = zip(steps, sessions, strict=True)
    return [Course(own, session.outcome, session.patient) for own, session in courses], old_q
