"""Logging harm to a patient, and counting it by arm.

The counts cover every patient, whatever they consented to: they hold no text, and leaving out
those who refuse or withdraw would hide the harm that matters most.
"""

from collections import defaultdict
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Select, case, distinct, func, select
from sqlalchemy.orm import Session

from collab.access import (
    Actor,
    audit,
    audit_subject,
    audit_view,
    find_patient,
    require,
    visible_sessions,
)
from collab.errors import Forbidden, Refused
from collab.privacy.patients import View, check_past
from collab.privacy.pseudonyms import Pseudonyms
from collab.requests import check_length
from collab.site import Site
from storage.tables.core import EditSession
from storage.tables.privacy import AdverseEvent, Withdrawal
from storage.tables.trials import Enrolment

KINDS = ("worsening", "self-harm", "suicide attempt", "hospital admission", "death", "other")
ALWAYS_SERIOUS = ("suicide attempt", "hospital admission", "death")
RELATED = ("unknown", "unrelated", "possibly", "probably")
"""Whether the messages had a part in it."""
COUNTS = ("patients", "patients_with_events", "events", "serious", "related")
_GROUPINGS: dict[str, Any] = {"arm": EditSession.arm, "trial_arm": Enrolment.arm_id}


def log_adverse_event(
    site: Site,
    actor: Actor,
    code: str,
    kind: str,
    occurred_on: date,
    serious: bool = False,
    related: str = "unknown",
    description: str = "",
    session_id: str | None = None,
) -> int:
    """Without `session_id`, it goes to the patient's last session that had begun by that day."""
    with site.database.write() as db:
        theirs = _sessions(actor).filter_by(patient_id=find_patient(db, actor, code).id)
        theirs = theirs.filter_by(id=session_id) if session_id else theirs
        sessions = db.scalars(theirs.order_by(EditSession.created_at)).all()
        if not sessions:
            raise Forbidden("That patient has no such session.")
        for name, value, choices in (("kind", kind, KINDS), ("relation", related, RELATED)):
            if value not in choices:
                raise Refused(f"Choose the {name}: {', '.join(choices)}.")
        check_past(occurred_on, "an event")
        check_length("description", description)
        begun = [session for session in sessions if session.created_at.date() <= occurred_on]
        session = begun[-1] if begun else sessions[0]  # an import may postdate the event
        event = AdverseEvent(
            session_id=session.id,
            occurred_on=occurred_on,
            kind=kind,
            serious=serious or kind in ALWAYS_SERIOUS,
            related=related,
            description=description,
            recorded_by=actor.name,
        )
        db.add(event)
        audit(db, actor, "log adverse event", audit_subject(db, session))
        db.flush()
        return event.id


def retract_adverse_event(site: Site, actor: Actor, event_id: int) -> bool:
    """Mark an entry as made in error. It stays on record, and is no longer counted."""
    events = _events(actor).where(AdverseEvent.id == min(max(event_id, 0), 2**31 - 1))
    with site.database.write() as db:
        event = db.scalar(events)
        if event is None:
            raise Forbidden("There is no such adverse event among those you may see.")
        event.retracted_by = event.retracted_by or actor.name
        session = db.get_one(EditSession, event.session_id)
        audit(db, actor, "retract adverse event", audit_subject(db, session))
    return True


def adverse_events(site: Site, actor: Actor, code: str) -> list[View]:
    """A patient's events, newest first. Only a session's clinicians get the description."""
    fields = ("id", "occurred_on", "kind", "serious", "related", "recorded_by", "retracted_by")
    with site.database.read() as db:
        patient = find_patient(db, actor, code)
        theirs = _events(actor).where(EditSession.patient_id == patient.id)
        readable: set[str] = set()
        if "clinician" in actor.roles:
            own = visible_sessions(actor).filter_by(patient_id=patient.id)
            readable.update(db.scalars(own.with_only_columns(EditSession.id)))
        events = [
            {field: getattr(event, field) for field in fields}
            | {"description": event.description if event.session_id in readable else ""}
            for event in db.scalars(theirs.order_by(AdverseEvent.occurred_on.desc()))
        ]
        pseudonym = Pseudonyms.of(db).patient(patient.code)
    if any(event["description"] for event in events):
        audit_view(site, actor, "view adverse events", pseudonym)
    return events


def adverse_events_by_arm(site: Site, actor: Actor) -> list[View]:
    """Sessions outside any arm come last, under the arm None."""
    require(actor, "admin", "researcher")
    with site.database.read() as db:
        arms = _totals(db, "arm")
    return [{"arm": arm, **arms[arm]} for arm in sorted(arms, key=lambda a: (a is None, a))]


def events_by_trial_arm(db: Session) -> dict[str, View]:
    """By `TrialArm.id`, over all the sessions of its patients, whatever their task."""
    return _totals(db, "trial_arm")


def tallies(db: Session, *where: ColumnElement[bool]) -> list[dict[str, Any]]:
    """The `COUNTS` of each `arm` and of each `trial_arm`, over the sessions that meet `where`."""
    return [row for grouping in _GROUPINGS for row in _tally(db, grouping, *where)]


def _totals(db: Session, grouping: str) -> dict[Any, View]:
    totals: dict[Any, View] = defaultdict(lambda: dict.fromkeys(COUNTS, 0))
    withdrawn = [row for rows in db.scalars(select(Withdrawal.tallies)) for row in rows]
    for row in [*_tally(db, grouping), *withdrawn]:
        for name in COUNTS if grouping in row else ():
            totals[row[grouping]][name] += row[name]
    return totals


def _tally(db: Session, grouping: str, *where: ColumnElement[bool]) -> list[dict[str, Any]]:
    stands = (AdverseEvent.session_id == EditSession.id) & AdverseEvent.retracted_by.is_(None)
    patient, group = EditSession.patient_id, _GROUPINGS[grouping]
    counts = select(
        group,
        func.count(distinct(patient)),
        func.count(distinct(case((AdverseEvent.id.is_not(None), patient)))),
        func.count(AdverseEvent.id),
        func.count(case((AdverseEvent.serious, 1))),
        func.count(case((AdverseEvent.related.in_(("possibly", "probably")), 1))),
    ).select_from(EditSession)
    if grouping == "trial_arm":
        counts = counts.join(Enrolment, Enrolment.patient_id == patient)
    rows = db.execute(counts.outerjoin(AdverseEvent, stands).where(*where).group_by(group))
    return [dict(zip((grouping, *COUNTS), row, strict=True)) for row in rows]


def _sessions(actor: Actor) -> Select[EditSession]:
    return select(EditSession) if "admin" in actor.roles else visible_sessions(actor)


def _events(actor: Actor) -> Select[AdverseEvent]:
    on_session = AdverseEvent.session_id == EditSession.id
    return _sessions(actor).join(AdverseEvent, on_session).with_only_columns(AdverseEvent)
