"""What became of each randomised patient, under the arm and the clinician that they began with."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from sqlalchemy import Row, Select, func, select
from sqlalchemy.orm import Session

from collab.trials.protocol import Protocol
from collab.trials.taking_part import last_day
from storage.tables.core import Decision, EditSession, Outcome, Round, Stage
from storage.tables.trials import Enrolment, Trial, TrialArm

ENDS = ("analysed", "awaiting", "lost", "left", "erased")
"""Each randomised patient has exactly one."""


@dataclass
class Participant:
    enrolment: Enrolment
    last_day: date
    baseline: int | None = None
    outcome: float | None = None
    facts: set[str] = field(default_factory=set)
    """Keys of `_facts`, and `outcome_too_late`."""

    @property
    def end(self) -> str:
        if self.outcome is not None:
            return "analysed"
        if self.enrolment.left_at:
            return "left"
        in_time = date.today() <= self.last_day and "outcome_too_late" not in self.facts
        return "awaiting" if in_time else "lost"


def participants(db: Session, trial: Trial, protocol: Protocol) -> list[Participant]:
    """All but the erased."""
    enrolled = select(Enrolment).join(TrialArm).where(TrialArm.trial_id == trial.id)
    days = protocol.plan.follow_up_days
    found = {e.patient_id: Participant(e, last_day(e, days)) for e in db.scalars(enrolled)}
    joined = enrolled.join(EditSession, EditSession.patient_id == Enrolment.patient_id)
    anywhere = joined.with_only_columns(Enrolment.patient_id).where(EditSession.import_id.is_(None))
    sessions = anywhere.where(EditSession.task_id == trial.task_id)
    facts = _facts(sessions, protocol)
    facts["other_task"] = anywhere.where(EditSession.task_id != trial.task_id)
    for fact, query in facts.items():
        for patient in db.scalars(query.distinct()):
            found[patient].facts.add(fact)
    # A PHQ-9 taken after the first message may already reflect the arm, so it is no baseline.
    total = Stage.phq9["total"].as_integer()
    written = func.coalesce(Stage.committed_at, Stage.first_typed_at)
    stages = anywhere.join(EditSession.stages).add_columns(total)
    informative = Stage.committed_at.is_not(None) | total.is_not(None)
    for patient, baseline in db.execute(stages.where(informative).order_by(written.desc())):
        found[patient].baseline = baseline
    _add_outcomes(db, sessions, protocol.endpoint.kind, found)
    return list(found.values())


def flow(arm: TrialArm, patients: list[Participant]) -> dict[str, int]:
    counts = Counter(fact for patient in patients for fact in (patient.end, *patient.facts))
    counts["randomised"], counts["erased"] = arm.randomised, arm.randomised - len(patients)
    counts["no_message"] = len(patients) - counts["sent_message"]
    counts["left_with_outcome"] = sum(bool(p.enrolment.left_at) for p in patients) - counts["left"]
    names = (
        *("randomised", "sent_message", "no_message", *ENDS, "offered", "accepted"),
        *("outcome_too_late", "left_with_outcome", "handed_over", "other_task", "other_weights"),
    )
    return {name: counts[name] for name in names}


def _facts(sessions: Select[int], protocol: Protocol) -> dict[str, Select[int]]:
    stages = sessions.join(EditSession.stages)
    rounds = stages.join(Stage.rounds).where(Round.shown)
    frozen = [arm.fingerprint for arm in protocol.arms if arm.fingerprint]
    return {
        "sent_message": stages.where(Stage.sent.is_(True)),
        "offered": rounds.where(Round.suggestion["status"].as_string() == "suggested"),
        "accepted": stages.join(Stage.decisions).where(Decision.kind.startswith("accept")),
        "handed_over": sessions.where(EditSession.clinician_id != Enrolment.clinician_id),
        "other_weights": rounds.where(
            EditSession.arm.is_not(None), Round.fingerprint.not_in(frozen)
        ),
    }


def _add_outcomes(
    db: Session, sessions: Select[int], kind: str, found: dict[int, Participant]
) -> None:
    """Of each session's entry as corrected, the last observed in time.

    An observation after the window corrects nothing within it. Nothing that was entered after
    the patient left is used.
    """
    entries = sessions.join(EditSession.outcomes).where(
        Outcome.kind == kind, Enrolment.left_at.is_(None) | (Outcome.created_at < Enrolment.left_at)
    )
    columns = (Outcome.session_id, Outcome.id, Outcome.observed_on, Outcome.value)
    standing: dict[str, Row[Any]] = {}
    for row in db.execute(entries.add_columns(*columns).order_by(Outcome.id)):
        held, end = standing.get(row.session_id), found[row.patient_id].last_day
        if row.value is None:
            standing.pop(row.session_id, None)
        elif not (held and held.observed_on <= end < row.observed_on):
            standing[row.session_id] = row
    for row in sorted(standing.values(), key=lambda row: (row.observed_on, row.id)):
        patient = found[row.patient_id]
        if row.observed_on <= patient.last_day:
            patient.outcome = row.value
        elif patient.outcome is None:
            patient.facts.add("outcome_too_late")
