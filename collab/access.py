"""Who may do what. Every use case passes through here, below the pages and the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from collab.errors import Forbidden
from collab.names import name_key
from collab.privacy.pseudonyms import Pseudonyms
from collab.site import Site
from storage.tables.accounts import Share
from storage.tables.core import AuditEvent, EditSession, Patient, now

ROLES = ("admin", "clinician", "annotator", "researcher")
ONE_VIEW = timedelta(minutes=15)


@dataclass(frozen=True)
class Actor:
    id: int | None
    name: str
    roles: frozenset[str]


COMMAND_LINE = Actor(None, "(command line)", frozenset({"admin"}))


def require(actor: Actor, *roles: str) -> None:
    """The actor must hold at least one of the roles."""
    if actor.roles.isdisjoint(roles):
        raise Forbidden(f"This needs the {' or '.join(roles)} role. Ask your admin.")


def visible_sessions(actor: Actor) -> Select[EditSession]:
    """The sessions whose identified text the actor may read and write: their own, and shared."""
    require(actor, "clinician")
    shared = select(Share.session_id).where(Share.user_id == actor.id, Share.ended_at.is_(None))
    return select(EditSession).where(
        (EditSession.clinician_id == actor.id) | EditSession.id.in_(shared)
    )


def find_session(db: Session, actor: Actor, session_id: str) -> EditSession:
    session = db.scalar(visible_sessions(actor).where(EditSession.id == session_id))
    if session is None:
        raise Forbidden("There is no such session in your caseload.")
    return session


def visible_patients(actor: Actor) -> Select[Patient]:
    """Those whose record the actor looks after: an admin all, a clinician their own."""
    require(actor, "clinician", "admin")
    if "admin" in actor.roles:
        return select(Patient)
    mine = visible_sessions(actor).with_only_columns(EditSession.patient_id)
    return select(Patient).where(Patient.id.in_(mine))


def find_patient(db: Session, actor: Actor, code: str) -> Patient:
    patient = db.scalar(visible_patients(actor).where(Patient.code_key == name_key(code)))
    if patient is None:
        raise Forbidden("There is no such patient among those you may see. Check the code.")
    return patient


@contextmanager
def changing(site: Site, actor: Actor, session_id: str) -> Iterator[EditSession]:
    """One of the actor's sessions, within one transaction."""
    with site.database.write() as db:
        yield find_session(db, actor, session_id)


def audit(db: Session, actor: Actor, action: str, subject: str = "") -> None:
    db.add(AuditEvent(actor=actor.name, action=action, subject=subject))


def audit_subject(db: Session, session: EditSession) -> str:
    """Pseudonyms, because the trail outlives a withdrawal and an imported id may identify."""
    ids = Pseudonyms.of(db)
    return f"{ids.patient(session.patient.code)} {ids.session(session.id)}"


def audit_view(site: Site, actor: Actor, action: str, subject: str = "") -> None:
    """Record a look at identified text. A page keeps refreshing, so repeats count as one."""
    event = select(AuditEvent.id).filter_by(actor=actor.name, action=action, subject=subject)
    with site.database.read() as db:
        if db.scalar(event.where(AuditEvent.created_at > now() - ONE_VIEW).limit(1)):
            return
    with site.database.write() as db:
        audit(db, actor, action, subject)
