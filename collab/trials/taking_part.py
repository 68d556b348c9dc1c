"""A trial as a clinician meets it: asking a new patient, and a patient's leaving."""

from datetime import date, timedelta

from sqlalchemy import select

from collab.access import Actor, audit, audit_subject, find_session, require
from collab.errors import Refused
from collab.names import name_key, tidy_name
from collab.site import Site
from collab.tasks import DEFAULT_TASK, find_task
from collab.trials.enrolling import barrier, enrolling_trial, taking_part
from collab.trials.protocol import View, arm_title
from storage.tables.core import Patient, now
from storage.tables.trials import Enrolment


def trial_on_offer(site: Site, actor: Actor, code: str, task: str = DEFAULT_TASK) -> View:
    """The trial that a patient with this code could join, if any. It tells nothing of the draw."""
    require(actor, "clinician")
    code = tidy_name(code, "patient code")
    with site.database.read() as db:
        trial = enrolling_trial(db, find_task(db, task).id)
        known = db.scalar(select(Patient.id).filter_by(code_key=name_key(code)))
        if trial is None or known or barrier(site, db, trial, code):
            return {"trial": None}
        return {"trial": trial.name, "arms": [arm_title(arm.policy) for arm in trial.arms]}


def trial_of_session(site: Site, actor: Actor, session_id: str) -> View:
    """The trial that this session's patient was randomised in, until it closes."""
    with site.database.read() as db:
        session = find_session(db, actor, session_id)
        enrolment = db.get(Enrolment, session.patient_id)
        trial = enrolment.arm.trial if enrolment else None
        if not (enrolment and trial) or trial.closed_at or trial.task_id != session.task_id:
            return {"trial": None}
        return {
            "trial": trial.name,
            "arm": arm_title(enrolment.arm.policy),
            "outcome": trial.protocol["endpoint"]["label"],
            "last_day": last_day(enrolment, trial.protocol["plan"]["follow_up_days"]),
            "left": enrolment.left_at is not None,
        }


def leave_trial(site: Site, actor: Actor, session_id: str) -> View:
    """The patient takes back their consent. They stay in their arm's counts."""
    with site.database.write() as db:
        session = find_session(db, actor, session_id)
        enrolment = taking_part(db, session)
        if enrolment is None:
            raise Refused("This patient is not taking part in a trial.")
        enrolment.left_at = now()
        audit(db, actor, "leave trial", audit_subject(db, session))
    return trial_of_session(site, actor, session_id)


def last_day(enrolment: Enrolment, follow_up_days: int) -> date:
    """The last on which an observed outcome counts."""
    return enrolment.created_at.date() + timedelta(days=follow_up_days)
