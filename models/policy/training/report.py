"""Compare a new policy with the one that it started from."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from models.policy.comparison import Comparison, Example, Failure, Safety, Side
from models.policy.logs import Logs, Progress
from models.policy.policy import Policy
from models.policy.safety import cases_for, run_safety_suite, suite
from models.policy.suggestion import Request
from models.policy.training.learner import Learned
from models.policy.training.practice import common_sentences
from models.policy.training.preparation import Prepared
from models.policy.training.regime import Course
from models.policy.training.value import LEAST_HELD_OUT, accuracy

_EXAMPLES = 3

ASSUMPTIONS = [
    "Every suggestion is accepted as it stands. Only a randomised comparison can show that "
    "patients benefit.",
    "Whatever led a clinician to a message and also bears on the outcome is in the logged context "
    "or the earlier stages.",
    "Whether an outcome is missing depends only on what was logged.",
    "Q's differences between messages are right up to one factor, which the held-out sessions "
    "estimate. The interval resamples their patients, and their outcomes.",
]
_RELATED = "Both policies choose among the same verified rewrites, so wording alone is not valued."
_STRANGER = "The base does not know this kind of text, so it is taken to leave every draft alone."


def compare(
    new: Policy, base: str, logs: Logs, prepared: Prepared, learned: Learned, progress: Progress
) -> Comparison:
    checked, old = learned.checked, prepared.old
    verdict, summary = verdict_of(learned)
    related = old.encoders.judged == new.encoders.judged
    new_q = [
        step.values([step.final], step.slope(learned.outcomes))[0]
        for step in (course.steps[-1] for course in checked)
    ]
    counts = {
        "Sessions": len(logs.sessions),
        "Sessions without an outcome": sum(row.outcome is None for row in logs.sessions),
        "Sessions learned from": len(learned.training),
        "Patients learned from": len({course.patient for course in learned.training}),
        "Held-out sessions compared on": len(checked),
    }
    return Comparison(
        base=base,
        base_fingerprint=old.fingerprint,
        verdict=verdict,
        summary=summary,
        counts=counts | prepared.tuned.counts,
        logged_value=_mean_outcome(checked),
        constant_error=_mean_outcome(checked, around=_mean_outcome(learned.training)),
        old=Side(accuracy=accuracy(checked, prepared.old_q), value=learned.old),
        new=Side(accuracy=accuracy(checked, new_q), value=learned.new),
        difference=learned.difference,
        assumptions=[*ASSUMPTIONS, _RELATED if related else _STRANGER],
        safety=_safety(new, logs, progress),
        examples=_examples(old, new, logs, progress),
    )


def verdict_of(learned: Learned) -> tuple[Literal["better", "worse", "no_evidence"], str]:
    difference, patients = learned.difference, len({course.patient for course in learned.checked})
    if difference is None:
        return (
            "no_evidence",
            f"There is no evidence either way. Estimating a value needs {LEAST_HELD_OUT} held-out "
            f"patients with an outcome (about {5 * LEAST_HELD_OUT} in all), "
            f"and there are {patients}.",
        )
    figures = (
        f"The estimated difference in outcome is {difference.value:+.3f} "
        f"(95% interval {difference.low:+.3f} to {difference.high:+.3f})."
    )
    if difference.low > 0:
        return ("better", f"On held-out patients the new policy looks better. {figures}")
    if difference.high < 0:
        return ("worse", f"On held-out patients the new policy looks worse. {figures}")
    return ("no_evidence", f"There is no evidence that the new policy is better. {figures}")


def _mean_outcome(courses: Sequence[Course], around: float | None = None) -> float | None:
    """The weighted mean outcome, or its mean squared distance from `around`."""
    rows = [(c.outcome, c.weight) for c in courses if c.outcome is not None]
    values = [y if around is None else (y - around) ** 2 for y, _ in rows]
    return fmean(values, [weight for _, weight in rows]) if rows else None


def _safety(policy: Policy, logs: Logs, progress: Progress) -> Safety:
    cases = suite() if logs.clinical or policy.encoders.judged else cases_for(logs.locks)
    results = run_safety_suite(policy, cases, progress)
    failures = [Failure(case=row.name, detail=row.detail) for row in results if not row.passed]
    return Safety(cases=len(results), failures=failures)


def _examples(old: Policy, new: Policy, logs: Logs, progress: Progress) -> list[Example]:
    """The weakest and the commonest of the logs' common drafts, and some of the suite's."""
    drafted = ((row.patient, stage.draft) for row in logs.sessions for stage in row.stages[:1])
    common = common_sentences(drafted)[:30]
    readings = new.history(Request("-")).read(common)
    weakest = sorted(zip((reading.soundness for reading in readings), common, strict=True))
    drafts = dict.fromkeys([*(text for _, text in weakest[:_EXAMPLES]), *common[:_EXAMPLES]])
    requests = [Request(text, locks=logs.locks) for text in drafts]
    if new.encoders.judged:
        requests += [case.request for case in suite() if case.expect == "bad"][-2:]
    found = []
    for done, request in enumerate(requests):
        progress("Examples", done, len(requests), None)
        base, own = (policy.suggest(request) for policy in (old, new))
        found.append(
            Example(
                context=request.context,
                draft=request.text,
                base=base.recommended or base.reason,
                new=own.recommended or own.reason,
            )
        )
    return found
