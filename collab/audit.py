"""Reading the audit trail. Nothing in the app changes or removes an event."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from sqlalchemy import select

from collab.access import Actor, require
from collab.errors import Refused
from collab.privacy.pseudonyms import Pseudonyms
from collab.site import Site
from storage.tables.core import AuditEvent

PAGE = 100
MAX_SEARCH = 200


@dataclass(frozen=True)
class Event:
    id: int
    at: datetime
    actor: str
    action: str
    subject: str


@dataclass(frozen=True)
class Trail:
    events: list[Event]
    more: bool


def audit_trail(
    site: Site,
    actor: Actor,
    search: str = "",
    patient: str = "",
    since: date | None = None,
    before_id: int | None = None,
) -> Trail:
    """A page of the events that hold every word of `search`, newest first."""
    require(actor, "admin")
    if len(search) > MAX_SEARCH:
        raise Refused("Search for a few words.")
    line = AuditEvent.actor + " " + AuditEvent.action + " " + AuditEvent.subject
    query = select(AuditEvent).order_by(AuditEvent.id.desc()).limit(PAGE + 1)
    query = query.where(*(line.icontains(word, autoescape=True) for word in search.split()))
    if since:
        query = query.where(AuditEvent.created_at >= datetime.combine(since, time(tzinfo=UTC)))
    if before_id:
        query = query.where(AuditEvent.id < before_id)
    with site.database.read() as db:
        if patient.strip():
            query = query.where(AuditEvent.subject.contains(Pseudonyms.of(db).patient(patient)))
        found = [Event(e.id, e.created_at, e.actor, e.action, e.subject) for e in db.scalars(query)]
    return Trail(found[:PAGE], more=len(found) > PAGE)
