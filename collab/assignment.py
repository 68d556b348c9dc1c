"""Which policy a new session gets, where that is not its task's active one."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.site import Site
from collab.trials.enrolling import enrol, taking_part
from storage.tables.core import EditSession
from storage.tables.trials import Trial, TrialArm


def assign(site: Site, db: Session, session: EditSession, trial_consent: bool | None) -> None:
    """Put the new session in its patient's arm. Only a patient's first session can draw one."""
    theirs = select(EditSession.id).filter_by(patient_id=session.patient_id)
    if db.scalar(theirs.where(EditSession.id != session.id).limit(1)):
        enrolment = taking_part(db, session)
    else:
        enrolment = enrol(site, db, session, trial_consent)
    if enrolment:
        trial, session.policy = enrolment.arm.trial, enrolment.arm.policy
        session.arm = f"{trial.name}: {session.policy}"
        session.arm_probability = enrolment.probability
        session.library_version = trial.protocol["library_version"]


def held_policies(db: Session) -> dict[str, str]:
    """The policies that assignment still needs, each with the reason."""
    arms = select(TrialArm.policy, Trial.name).join(Trial).where(Trial.closed_at.is_(None))
    return {policy: f"it is an arm of the trial {name}" for policy, name in db.execute(arms)}
