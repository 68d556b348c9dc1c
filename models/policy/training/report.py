"""Compare a new policy with the one that it started from."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from models.policy.comparison import Estimate, Example, Failure, Safety
from models.policy.logs import LoggedSession, Logs, Progress
from models.policy.policy import Policy
from models.policy.safety import cases_for, run_safety_suite, suite
from models.policy.suggestion import Request
from models.policy.training.practice import common_sentences
from models.policy.training.regime import Course
from models.policy.training.value import LEAST_HELD_OUT

_EXAMPLES = 3

ASSUMPTIONS = [
    "Every suggestion is accepted as it stands. Only a randomised comparison can show that "
    "patients benefit.",
    "Whatever led a clinician to a message and also bears on the outcome is in the logged context "
    "or the earlier stages.",
    "Whether an outcome is missing depends only on what was logged.",
    "Q's differences between messages are right up to one factor, which the held-out sessions "
    "estimate. The interval resamples their patients.",
    "Both policies choose among the new editor's best rewrites, so a change in wording alone is "
    "not valued.",
]
STRANGER = "The base does not know this kind of text, so it is taken to leave every draft alone."


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["better", "worse", "no_evidence"]
    summary: str


def judge(difference: Estimate | None, patients: int) -> Verdict:
    if difference is None:
        return Verdict(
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
        return Verdict("better", f"On held-out patients the new policy looks better. {figures}")
    if difference.high < 0:
        return Verdict("worse", f"On held-out patients the new policy looks worse. {figures}")
    return Verdict("no_evidence", f"There is no evidence that the new policy is better. {figures}")


def mean_outcome(courses: Sequence[Course], around: float | None = None) -> float | None:
    """The weighted mean outcome, or its mean squared distance from `around`."""
    rows = [(c.outcome, c.weight) for c in courses if c.outcome is not None]
    values = [y if around is None else (y - around) ** 2 for y, _ in rows]
    return fmean(values, [weight for _, weight in rows]) if rows else None


def safety(policy: Policy, logs: Logs, progress: Progress) -> Safety:
    cases = suite() if logs.clinical or policy.encoders.judged else cases_for(logs.locks)
    results = run_safety_suite(policy, cases, progress)
    failures = [Failure(case=row.name, detail=row.detail) for row in results if not row.passed]
    return Safety(cases=len(results), failures=failures)


def examples(
    old: Policy, new: Policy, logs: Logs, sessions: Sequence[LoggedSession], progress: Progress
) -> list[Example]:
    """The weakest and the commonest of the logs' common drafts, and some of the suite's."""
    common = common_sentences(new, ((row.patient, row.stages[0].draft) for row in sessions))[:30]
    readings = new.history(Request("-")).read(common)
    weakest = sorted(zip((reading.soundness for reading in readings), common, strict=True))
    drafts = dict.fromkeys([*(text for _, text in weakest[:_EXAMPLES]), *common[:_EXAMPLES]])
    requests = [Request(text, locks=logs.locks) for text in drafts]
    if new.encoders.judged:
        requests += [case.request for case in suite() if case.expect == "bad"][:2]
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
