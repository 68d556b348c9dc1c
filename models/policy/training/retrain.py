"""From a task's logs and the current policy to a new policy and its comparison."""

import random
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import pstdev
from typing import Any

import torch
from torch import Tensor

from models.policy import comparison, folders
from models.policy.comparison import Comparison, Side
from models.policy.description import verify
from models.policy.library import Library
from models.policy.logs import CannotTrain, LoggedSession, Logs, Progress, held_out
from models.policy.outcomes import BLOCKS, GROUPS
from models.policy.policy import Policy
from models.policy.suggestion import Request
from models.policy.training import report
from models.policy.training.parts import Tuned, knows, tune, tune_unjudged
from models.policy.training.practice import practice
from models.policy.training.regime import Choose, Course, learn, weighted
from models.policy.training.regression import untrained
from models.policy.training.steps import Step, Stepper
from models.policy.training.value import LEAST_HELD_OUT, accuracy, value

MOST_CHECKED = 400
"""Held-out sessions that the comparison reads."""
_STAGES_TOGETHER = 200
_EDITED_OFTEN = 0.2
_BENEFIT = 0.2


def retrain(
    logs: Logs,
    base: Path,
    base_name: str,
    out: Path,
    seed: int,
    provenance: dict[str, Any],
    progress: Progress,
) -> Comparison:
    """Write the new policy, with its comparison, to `out`."""
    logs.check()
    torch.manual_seed(seed)
    rng = random.Random(seed)
    training, checked = split(logs.sessions, rng)
    progress("Loading", 0, 1, None)
    settings, weights, fingerprint = folders.read(base)
    known = set(verify(base)[0]["provenance"].get("patients", ()))
    start = Tuned(settings, weights, Library.load(base))
    old = start.policy()

    tuning = tune if knows(old, training, rng) else tune_unjudged
    tuned = tuning(start, logs, training, seed, progress)
    related = ("judge" in tuned.weights) == old.encoders.judged
    # Logs that hold all that the base learned from would count twice on top of its outcome layer.
    builds_on = related and not known <= logs.patients
    spread = outcome_spread(training)
    earlier = old.library.practice if builds_on else ()
    new = ready_to_learn(tuned.policy(), training, earlier)

    courses, old_q = encode(new, old, logs, training, checked, progress)
    parts = history_parts(training)
    courses = weighted(courses, parts)
    fitted, unseen = courses[: len(training)], courses[len(training) :]
    prior = old.outcomes if builds_on and old.outcomes is not None else blank(spread)
    outcomes = learn(fitted, prior, parts, Step.recommended, seed, progress).half()
    new = replace(new, outcomes=outcomes.float())

    progress("Comparing", 0, 1, None)
    observed = [course for course in unseen if course.outcome is not None]
    patients = len({course.patient for course in observed})
    before = after = difference = None
    if patients >= LEAST_HELD_OUT:
        choose = chooser(old.outcomes) if related else _as_drafted
        was = value(observed, learn(fitted, prior, parts, choose, seed), choose, seed)
        now = value(observed, outcomes.float(), Step.recommended, seed)
        before, after, difference = was.estimate, now.estimate, (now - was).estimate
    verdict = report.judge(difference, patients)
    new_q = [_final_q(course.steps[-1], outcomes.float()) for course in observed]
    compared = Comparison(
        base=base_name,
        base_fingerprint=fingerprint,
        verdict=verdict.verdict,
        summary=verdict.summary,
        counts=_counts(logs, training, checked) | tuned.counts,
        logged_value=report.mean_outcome(unseen),
        constant_error=report.mean_outcome(unseen, around=report.mean_outcome(fitted)),
        old=Side(accuracy=accuracy(observed, old_q), value=before),
        new=Side(accuracy=accuracy(observed, new_q), value=after),
        difference=difference,
        assumptions=report.ASSUMPTIONS if related else report.ASSUMPTIONS[:-1] + [report.STRANGER],
        safety=report.safety(new, logs, progress),
        examples=report.examples(old, new, logs, training, progress),
    )

    out.mkdir(parents=True, exist_ok=True)
    (out / comparison.FILE).write_text(compared.model_dump_json(indent=2), encoding="utf-8")
    provenance = provenance | {
        "task": logs.task,
        "base": base_name,
        "seed": seed,
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "data_sha256": logs.sha256(),
        "sessions": len(logs.sessions),
        "patients": sorted(known | logs.patients),
    }
    weights = tuned.weights | {"outcomes": {"weight": outcomes}}
    folders.write(out, new.settings, weights, new.library, provenance)
    return compared


def split(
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
    return training, rng.sample(others, min(len(others), MOST_CHECKED))


def outcome_spread(sessions: Sequence[LoggedSession]) -> float:
    """1 for a fair yes or no, and less for scores that lie close together."""
    return 2 * pstdev(row.outcome for row in sessions if row.outcome is not None)


def blank(spread: float) -> Tensor:
    return untrained(spread).expand(GROUPS, -1, -1)


def ready_to_learn(
    policy: Policy, sessions: Sequence[LoggedSession], earlier: Sequence[Sequence[str]] = ()
) -> Policy:
    """With the logs' common advice to offer, and a margin that suits the outcome's spread."""
    settings = replace(policy.settings, least_benefit=_BENEFIT * outcome_spread(sessions))
    if not policy.encoders.judged:
        return replace(policy, settings=settings)
    return replace(
        policy,
        settings=replace(settings, preference=settings.preference | {"benefit": 1.0}),
        library=replace(policy.library, practice=practice(policy, sessions, earlier)),
    )


def history_parts(sessions: Sequence[LoggedSession]) -> list[str]:
    """Where most drafts are sent as they stand, Q could read them and ignore the action."""
    edited = [stage.draft != stage.final for row in sessions for stage in row.stages]
    return [name for name in BLOCKS if name != "draft" or sum(edited) > _EDITED_OFTEN * len(edited)]


def chooser(outcomes: Tensor | None) -> Choose:
    """What a policy with this layer recommends, whatever layer is being fitted."""
    return lambda step, _: step.recommended(
        None if outcomes is None else step.history @ outcomes[step.group]
    )


def encode(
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
    old_q = []
    for start in range(0, len(places), _STAGES_TOGETHER):
        progress("Reading sessions", start, len(places), None)
        batch = places[start : start + _STAGES_TOGETHER]
        # A first stage has no stage before it to hand a pseudo-outcome to.
        asked = [
            (request(sessions[n], t), sessions[n].stages[t].final, t > 0 or n >= len(training))
            for n, t in batch
        ]
        for (n, t), (own, final, _), step in zip(batch, asked, stepper(asked), strict=True):
            steps[n].append(step)
            session = sessions[n]
            if n >= len(training) and t == len(session.stages) - 1 and session.outcome is not None:
                old_q += old.values(own, [final])
    courses = zip(steps, sessions, strict=True)
    return [Course(own, session.outcome, session.patient) for own, session in courses], old_q


def _as_drafted(step: Step, slope: Tensor) -> str:
    return step.draft


def _final_q(step: Step, outcomes: Tensor) -> float:
    return step.values([step.final], step.history @ outcomes[step.group])[0]


def _counts(
    logs: Logs, training: Sequence[LoggedSession], checked: Sequence[LoggedSession]
) -> dict[str, int]:
    return {
        "Sessions": len(logs.sessions),
        "Sessions without an outcome": sum(row.outcome is None for row in logs.sessions),
        "Sessions learned from": len(training),
        "Patients learned from": len({row.patient for row in training}),
        "Held-out sessions compared on": len(checked),
    }
