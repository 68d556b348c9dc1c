"""A session's life: starting it, changing its plan, ending it, and its patient's cautions."""

from datetime import date, timedelta

from sqlalchemy import select

from collab.access import (
    Actor,
    audit,
    audit_subject,
    changing,
    find_session,
    visible_patients,
    visible_sessions,
)
from collab.assignment import assign
from collab.errors import Forbidden, Refused
from collab.names import name_key, tidy_name
from collab.policies.state import active_policy
from collab.requests import check_length
from collab.site import Site
from collab.tasks import DEFAULT_TASK, find_task
from models.policy.suggestion import CAUTIONS
from storage.tables.core import EditSession, Patient, PlanChange, Stage, now

MAX_STAGES = 200
TIME_ZONES = timedelta(days=1)
"""The clinician's date may differ this much from the server's."""


def start_session(
    site: Site,
    actor: Actor,
    code: str,
    planned_stages: int | None = None,
    task: str = DEFAULT_TASK,
    trial_consent: bool | None = None,
) -> str:
    """Return the id of a new session, or of the open one that the actor can already see.

    A session opens its patient's consent and cautions, so knowing a code must not be enough.
    """
    mine = visible_sessions(actor)
    code = tidy_name(code, "patient code")
    _check_plan(planned_stages, at_least=1)
    with site.database.write() as db:
        patient = db.scalar(select(Patient).where(Patient.code_key == name_key(code)))
        if patient is None:
            patient = Patient(code=code, code_key=name_key(code))
            db.add(patient)
            db.flush()
        elif not db.scalar(visible_patients(actor).where(Patient.id == patient.id)):
            raise Forbidden(
                "A colleague's patient has that code. Ask them to share a session, or your admin "
                "to hand the patient over. For a new patient, choose another code."
            )
        chosen = find_task(db, task)
        alike = mine.where(EditSession.patient == patient, EditSession.task == chosen)
        earlier = db.scalars(alike.order_by(EditSession.created_at)).all()
        for session in earlier:
            if session.status == "open":
                return session.id
        session = EditSession(
            patient=patient,
            task=chosen,
            clinician_id=actor.id,
            policy=active_policy(db, chosen),
            planned_stages=planned_stages,
            due_on=date.today(),
            stages=[Stage(number=1, context=earlier[-1].stages[-1].context if earlier else "")],
        )
        db.add(session)
        db.flush()
        assign(site, db, session, trial_consent)
        audit(db, actor, "start session", audit_subject(db, session))
        return session.id


def plan_session(
    site: Site, actor: Actor, session_id: str, planned_stages: int | None, due_on: date
) -> None:
    """Change the planned length and the next due date. A closed session opens again."""
    with changing(site, actor, session_id) as session:
        _check_plan(planned_stages, at_least=len(session.committed_stages) + 1)
        check_not_before(session, due_on, "The next stage cannot be due")
        if (session.status, session.planned_stages) != ("open", planned_stages):
            _keep_old_plan(session, actor)
        session.planned_stages, session.due_on = planned_stages, due_on
        session.status, session.closed_at, session.end_reason = "open", None, ""
        open_next_stage(session)


def end_session(
    site: Site, actor: Actor, session_id: str, finished: bool, reason: str = ""
) -> None:
    """Close the session as finished, or as abandoned. Uncommitted text stays in it."""
    check_length("reason", reason)
    with changing(site, actor, session_id) as session:
        if session.status != "open":
            return
        if finished and not session.committed_stages:
            raise Refused("No stage has been committed, so this session can only be ended early.")
        if not reason.strip() and (not finished or session.planned_stages):
            raise Refused("Give a reason for ending the session early.")
        _keep_old_plan(session, actor)
        close(session, "finished" if finished else "abandoned")
        session.end_reason = reason


def set_caution(site: Site, actor: Actor, session_id: str, caution: str, applies: bool) -> None:
    """Cautions belong to the patient, so they hold in every clinician's sessions."""
    if caution not in CAUTIONS:
        raise Refused(f"The cautions are: {', '.join(CAUTIONS)}.")
    with site.database.write() as db:
        session = find_session(db, actor, session_id)
        held = session.patient.cautions
        session.patient.cautions = [c for c in CAUTIONS if (applies if c == caution else c in held)]
        audit(db, actor, "add caution" if applies else "remove caution", audit_subject(db, session))


def open_next_stage(session: EditSession) -> None:
    """The context carries forward. The PHQ-9 does not, since it is a measurement of its day."""
    last = session.stages[-1]
    if last.committed_at:
        session.stages.append(Stage(number=last.number + 1, context=last.context))


def check_not_before(session: EditSession, day: date, refusal: str) -> None:
    if day < session.created_at.date() - TIME_ZONES:
        raise Refused(f"{refusal} before its session began.")


def close(session: EditSession, status: str) -> None:
    session.status, session.closed_at = status, now()


def _keep_old_plan(session: EditSession, actor: Actor) -> None:
    session.plan_changes.append(
        PlanChange(
            user_id=actor.id,
            old_status=session.status,
            old_planned_stages=session.planned_stages,
            old_end_reason=session.end_reason,
        )
    )


def _check_plan(planned_stages: int | None, at_least: int) -> None:
    if planned_stages is not None and not at_least <= planned_stages <= MAX_STAGES:
        raise Refused(f"Plan from {at_least} to {MAX_STAGES} stages, or leave the number empty.")
