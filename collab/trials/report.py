"""The intention-to-treat report. It holds counts and estimates, and no patient."""

from dataclasses import asdict
from itertools import combinations
from statistics import fmean, stdev

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from collab.access import Actor, audit_view, require
from collab.privacy.adverse_events import events_by_trial_arm
from collab.site import Site
from collab.trials.conclusion import conclude, information
from collab.trials.enrolling import EXCLUSIONS, hold_up
from collab.trials.layout import trial_tables
from collab.trials.participants import Participant, flow, participants
from collab.trials.protocol import Protocol, View, find_trial, summary
from models.metrics.effects import Analysis, Observed, rate_difference
from models.metrics.missing import Arm, Sensitivity
from storage.tables.core import AuditEvent, LibraryChange
from storage.tables.policies import PolicyChange
from storage.tables.trials import Trial

EARLY_LOOK = "look early at trial"


def trial_report(site: Site, actor: Actor, name: str, look_early: bool = False) -> View:
    """A look at outcomes before the planned size is audited, and counted in later reports.

    Without `look_early`, such a report has only the flow of patients and their adverse events.
    """
    require(actor, "admin", "researcher")
    with site.database.read() as db:
        trial = find_trial(db, name)
        report = trial.final_report or analyse(db, trial, look_early)
        report = report | {"paused": "" if trial.stopped_at else hold_up(site, db, trial)}
        is_open = not trial.closed_at
    if is_open and look_early and report["information"] == "early":
        audit_view(site, actor, EARLY_LOOK, report["name"])
    return report | {"tables": [asdict(table) for table in trial_tables(report)]}


def analyse(db: Session, trial: Trial, look_early: bool = True) -> View:
    protocol = Protocol.model_validate(trial.protocol)
    everyone, events = participants(db, trial, protocol), events_by_trial_arm(db)
    by_arm = {arm: [p for p in everyone if p.enrolment.arm_id == arm.id] for arm in trial.arms}
    arms: list[View] = [
        {
            "policy": arm.policy,
            "probability": 1 / len(trial.arms),
            "flow": flow(arm, patients),
            "baseline": _described([patient.baseline for patient in patients]),
            "adverse_events": events[arm.id],
        }
        for arm, patients in by_arm.items()
    ]
    for arm in arms[1:]:
        arm["adverse_events"]["difference"] = _harm(arm, arms[0])
    looks = select(func.count(AuditEvent.id)).filter_by(action=EARLY_LOOK, subject=trial.name)
    report = summary(trial) | {
        "protocol": trial.protocol,
        "assessed": trial.randomised + sum(trial.excluded.values()),
        "excluded": dict.fromkeys(EXCLUSIONS, 0) | trial.excluded,
        "arms": arms,
        "changes": _changes(db, trial, protocol),
        "early_looks": db.scalar(looks),
    }
    report["information"] = information(report, protocol)
    report["withheld"] = report["information"] == "early" and not look_early
    if not report["withheld"]:
        for arm, patients in zip(arms, by_arm.values(), strict=True):
            arm["outcome"] = _described([patient.outcome for patient in patients])
        report |= _comparisons(protocol, arms, everyone)
    return report | {"conclusion": conclude(report, protocol)}


def _described(values: list[float | None]) -> View:
    known = [value for value in values if value is not None]
    return {
        "n": len(known),
        "mean": fmean(known) if known else None,
        "sd": stdev(known) if len(known) > 1 else None,
    }


def _harm(arm: View, control: View) -> View | None:
    """The difference in the share of randomised patients who had any event."""
    counts = []
    for each in (arm, control):
        if not (size := each["flow"]["randomised"]):
            return None
        # A restored backup may lack a patient whose withdrawal it still carries.
        counts += [min(each["adverse_events"]["patients_with_events"], size), size]
    return asdict(rate_difference(counts[0], counts[1], counts[2], counts[3], alpha=0.05))


def _comparisons(protocol: Protocol, arms: list[View], everyone: list[Participant]) -> View:
    observed = [
        Observed(p.enrolment.arm.policy, p.outcome, p.baseline, p.enrolment.clinician_id)
        for p in everyone
        if p.outcome is not None
    ]
    analysis, endpoint, comparisons = Analysis(observed), protocol.endpoint, []
    for other, arm in combinations(arms, 2):
        primary = other is arms[0]
        alpha = protocol.alpha_each if primary else protocol.plan.alpha
        found = analysis.difference(arm["policy"], other["policy"], alpha)
        comparison = {
            "policy": arm["policy"],
            "against": other["policy"],
            "primary": primary,
            "level": 1 - alpha,
            "difference": found and asdict(found),
            "corrected_p": found and min(1, found.p * protocol.plan.alpha / alpha),
            "sensitivity": None,
        }
        if found and primary:
            first, second = (
                Arm(each["flow"]["randomised"], each["outcome"]["n"], each["outcome"]["mean"])
                for each in (arm, other)
            )
            check = Sensitivity(found, first, second, endpoint.lowest, endpoint.highest, alpha)
            sd = stdev(patient.outcome for patient in observed)
            comparison["sensitivity"] = _sensitivity(check, sd, endpoint.sign)
        comparisons.append(comparison)
    adjusted = {"baseline": "baseline" in analysis.terms, "clinician": "stratum" in analysis.terms}
    return {"comparisons": comparisons, "adjusted_for": adjusted}


def _sensitivity(check: Sensitivity, sd: float, sign: int) -> View:
    width = check.highest - check.lowest
    shifts = {"worst": -width, "worse": -sd / 2, "better": sd / 2, "best": width}
    return {
        "shift": sd / 2,
        "scenarios": {
            name: dict(zip(("estimate", "low", "high"), check.shifted(sign * shift), strict=True))
            for name, shift in shifts.items()
        },
        "tipping_point": check.tipping_point(),
    }


def _changes(db: Session, trial: Trial, protocol: Protocol) -> list[str]:
    """What has been done for safety since the start, and overrides the freeze."""
    suspensions = select(PolicyChange).where(
        PolicyChange.policy.in_(protocol.plan.policies),
        PolicyChange.kind.in_(("suspend", "resume")),
        PolicyChange.created_at >= trial.created_at,
    )
    changes = [
        f"{change.policy} was {'suspended' if change.kind == 'suspend' else 'resumed'} "
        f"on {change.created_at.date()}."
        for change in db.scalars(suspensions.order_by(PolicyChange.id))
    ]
    since = LibraryChange.id > protocol.library_version
    if retired := db.scalar(select(func.count()).where(since, LibraryChange.retired)):
        changes.append(f"Library entries retired since the start: {retired:,}.")
    return changes
