"""Sharing a session with a colleague, and handing patients over."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from collab.access import Actor, audit, audit_subject, find_patient, find_session, require
from collab.accounts import existing_user, user_named
from collab.errors import Forbidden, Refused
from collab.site import Site
from storage.tables.accounts import Share
from storage.tables.core import EditSession, User, now


def colleagues(site: Site, actor: Actor) -> list[str]:
    require(actor, "clinician")
    with site.database.read() as db:
        others = db.scalars(select(User).where(User.id != actor.id).order_by(User.name_key))
        return [user.name for user in others if _practises(user)]


def shared_with(db: Session, session: EditSession) -> list[str]:
    current = select(User.name).join(Share).filter_by(session_id=session.id, ended_at=None)
    return list(db.scalars(current.order_by(Share.id)))


def share_session(site: Site, actor: Actor, session_id: str, colleague: str) -> None:
    """The colleague may then do all that the owner may, except pass it on."""
    with site.database.write() as db:
        session = _owned(db, actor, session_id)
        user = _receiver(db, colleague, actor.id)
        if user.name not in shared_with(db, session):
            db.add(Share(session_id=session.id, user_id=user.id))
            audit(db, actor, "share", f"{audit_subject(db, session)} with {user.name}")


def stop_sharing(site: Site, actor: Actor, session_id: str, colleague: str) -> list[str]:
    """The owner removes a colleague, or a colleague leaves. Returns those who remain."""
    with site.database.write() as db:
        session, user = find_session(db, actor, session_id), user_named(db, colleague)
        if user is None or user.id != actor.id:
            _owned(db, actor, session_id)
        if user and user.name in shared_with(db, session):
            _end_share(db, session, user)
            audit(db, actor, "stop sharing", f"{audit_subject(db, session)} with {user.name}")
        return shared_with(db, session)


def hand_over_patient(
    site: Site, actor: Actor, session_id: str, colleague: str, keep_access: bool = False
) -> int:
    """Give away every session that the actor has with this patient. Returns how many."""
    with site.database.write() as db:
        patient = _owned(db, actor, session_id).patient
        to = _receiver(db, colleague, actor.id)
        sessions = db.scalars(select(EditSession).filter_by(patient=patient, clinician_id=actor.id))
        return _hand_over(db, actor, sessions.all(), to, keep_access)


def hand_over_caseload(site: Site, actor: Actor, name: str, colleague: str, code: str = "") -> int:
    """For a clinician who has left or is away: all their sessions, or those of the patient `code`.

    The admin sees no text. Returns how many.
    """
    require(actor, "admin")
    with site.database.write() as db:
        giver = existing_user(db, name)
        theirs = select(EditSession).filter_by(clinician_id=giver.id)
        if code:
            theirs = theirs.filter_by(patient=find_patient(db, actor, code))
        to = _receiver(db, colleague, giver.id)
        return _hand_over(db, actor, db.scalars(theirs).all(), to, keep_access=False)


def _hand_over(
    db: Session, actor: Actor, sessions: Sequence[EditSession], to: User, keep_access: bool
) -> int:
    for session in sessions:
        _end_share(db, session, to)
        ended_at = None if keep_access else now()
        db.add(Share(session_id=session.id, user_id=session.clinician_id, ended_at=ended_at))
        change = f"from {session.clinician.name} to {to.name}"
        audit(db, actor, "hand over", f"{audit_subject(db, session)} {change}")
        session.clinician = to
    return len(sessions)


def _end_share(db: Session, session: EditSession, user: User) -> None:
    current = update(Share).filter_by(session_id=session.id, user_id=user.id, ended_at=None)
    db.execute(current.values(ended_at=now()))


def _owned(db: Session, actor: Actor, session_id: str) -> EditSession:
    session = find_session(db, actor, session_id)
    if session.clinician_id != actor.id:
        raise Forbidden("Only the session's own clinician can do that.")
    return session


def _receiver(db: Session, name: str, giver_id: int | None) -> User:
    user = user_named(db, name)
    if user is None or user.id == giver_id or not _practises(user):
        raise Refused("Choose another clinician who has an account here.")
    return user


def _practises(user: User) -> bool:
    return "clinician" in user.roles and not user.disabled
