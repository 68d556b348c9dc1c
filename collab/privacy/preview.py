"""A clinician's look at the masking, and their way to add to it."""

from sqlalchemy import select

from collab.access import Actor, audit, audit_subject, audit_view, find_session, require
from collab.errors import Refused
from collab.names import tidy_name
from collab.privacy.masking import Mask, masking
from collab.privacy.patients import View
from collab.requests import check_length
from collab.site import Site
from storage.tables.privacy import HiddenPhrase

MAX_PHRASES = 100


def preview_masking(site: Site, actor: Actor, session_id: str) -> View:
    """Each stage's context and message, in parts: what stays, and what gets a stand-in."""
    with site.database.read() as db:
        subject = audit_subject(db, find_session(db, actor, session_id))
    audit_view(site, actor, "preview masking", subject)
    with masking(site) as masker, site.database.read() as db:
        session = find_session(db, actor, session_id)
        mask = masker.masks(db, [session.patient_id])[session.patient_id]
        phrases = select(HiddenPhrase.text).filter_by(session_id=session.id)
        return {
            "pseudonym": mask.patient,
            "phrases": db.scalars(phrases.order_by(HiddenPhrase.id)).all(),
            "stages": [
                {
                    "number": s.number,
                    "context": _parts(mask, s.context),
                    "text": _parts(mask, s.text),
                }
                for s in session.stages
                if s.text.strip() or (s.context.strip() and s.first_typed_at)
            ],
        }


def hide_phrase(
    site: Site, actor: Actor, session_id: str, phrase: str, hidden: bool = True
) -> View:
    """Mask a word that was missed in all the patient's texts, or stop doing so."""
    with site.database.write() as db:
        session = find_session(db, actor, session_id)
        phrase = tidy_name(phrase, "word or phrase")
        held = db.scalars(select(HiddenPhrase).filter_by(session_id=session.id)).all()
        same = [entry for entry in held if entry.text.lower() == phrase.lower()]
        if hidden and not same:
            if len(held) >= MAX_PHRASES:
                raise Refused(f"A session can have {MAX_PHRASES} such phrases. Remove one first.")
            db.add(HiddenPhrase(patient_id=session.patient_id, session_id=session.id, text=phrase))
        elif same and not hidden:
            db.delete(same[0])
        audit(db, actor, "hide phrase" if hidden else "unhide phrase", audit_subject(db, session))
    return preview_masking(site, actor, session_id)


def mask_sample(site: Site, actor: Actor, text: str) -> str:
    """The text as it would leave, were it all that is known of a new patient."""
    require(actor, "admin")
    check_length("text", text)
    with masking(site) as masker:
        return masker.outside("(sample)", [text]).text(text)


def _parts(mask: Mask, text: str) -> list[View]:
    parts, done = list[View](), 0
    for start, end, _, stand_in in mask.changes(text):
        parts += [{"text": text[done:start]}, {"text": text[start:end], "stand_in": stand_in}]
        done = end
    return [part for part in [*parts, {"text": text[done:]}] if part["text"]]
