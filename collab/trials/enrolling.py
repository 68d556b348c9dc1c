"""Randomising a new patient, and ending enrolment."""

from collections import Counter
from random import SystemRandom

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from collab.access import Actor, audit, audit_subject
from collab.errors import Refused
from collab.policies import NO_POLICY
from collab.policies.folders import verified
from collab.policies.state import PolicyState
from collab.privacy.consent import withdrawn_among
from collab.site import Site
from collab.trials.blocks import draw
from storage.tables.core import EditSession, now
from storage.tables.trials import Enrolment, Trial, TrialBlock

EXCLUSIONS = {
    "declined": "Declined, or not suitable",
    "not_asked": "No answer on consent was given",
    "paused": "Came while enrolment was paused",
    "erased_before": "Had been erased before",
}


def enrolling_trial(db: Session, task_id: int) -> Trial | None:
    """Its row is locked, so that draws take turns. SQLite's writers do so anyway."""
    enrolling = select(Trial).filter_by(task_id=task_id, stopped_at=None)
    return db.scalar(enrolling.with_for_update())


def hold_up(site: Site, db: Session, trial: Trial) -> str:
    """Why nobody can be randomised just now, or nothing.

    All the arms wait for one that cannot be served, so that they stay concurrent.
    """
    state = PolicyState(db)
    for arm in trial.protocol["arms"]:
        if (name := arm["policy"]) == NO_POLICY:
            continue
        if name in state.suspended:
            return f"The policy {name} is suspended."
        try:
            if verified(site.folder.policies, state, name).fingerprint != arm["fingerprint"]:
                return f"The policy {name} is no longer the one that was frozen."
        except Refused as refusal:
            return str(refusal)
    return ""


def barrier(site: Site, db: Session, trial: Trial, code: str) -> str | None:
    """Why this new patient cannot be asked to take part, as a key of `EXCLUSIONS`."""
    if withdrawn_among(db, [code]):
        return "erased_before"
    return "paused" if hold_up(site, db, trial) else None


def enrol(site: Site, db: Session, session: EditSession, consent: bool | None) -> Enrolment | None:
    """Randomise the patient of this first session, or count why not."""
    trial = enrolling_trial(db, session.task_id)
    if trial is None:
        return None
    answer = {None: "not_asked", False: "declined", True: None}[consent]
    if reason := barrier(site, db, trial, session.patient.code) or answer:
        trial.excluded = dict(Counter(trial.excluded) + Counter([reason]))
        return None
    stratum = {"trial_id": trial.id, "clinician_id": session.clinician_id}
    block = db.get(TrialBlock, stratum) or TrialBlock(**stratum, remaining=[])
    arms = {arm.policy: arm for arm in trial.arms}
    policy, block.remaining = draw(block.remaining, list(arms), SystemRandom())  # has no seed
    arms[policy].randomised += 1
    # The chance given the block so far would tell where blocks end, so it is never kept.
    enrolment = Enrolment(
        patient_id=session.patient_id,
        arm=arms[policy],
        clinician_id=session.clinician_id,
        probability=1 / len(arms),
    )
    db.add_all([block, enrolment])
    clinician = Actor(session.clinician_id, session.clinician.name, frozenset({"clinician"}))
    audit(db, clinician, "randomise", f"{audit_subject(db, session)} in {trial.name}")
    if trial.randomised >= trial.protocol["patients"]:
        end_enrolment(db, trial)
    return enrolment


def end_enrolment(db: Session, trial: Trial) -> None:
    trial.stopped_at = trial.stopped_at or now()
    db.execute(delete(TrialBlock).filter_by(trial_id=trial.id))


def taking_part(db: Session, session: EditSession) -> Enrolment | None:
    """The patient's enrolment, if their trial is of this task and they are still in it."""
    enrolment = db.get(Enrolment, session.patient_id)
    if enrolment is None or enrolment.left_at:
        return None
    trial = enrolment.arm.trial
    return enrolment if trial.task_id == session.task_id and not trial.closed_at else None
