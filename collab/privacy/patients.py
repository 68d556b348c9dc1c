"""Patients as their clinicians and admins see them, and the recording of their consent."""

from datetime import date

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from collab.access import Actor, audit, require, visible_sessions
from collab.errors import Forbidden, Refused
from collab.names import name_key
from collab.privacy.pseudonyms import Pseudonyms
from collab.sessions import TIME_ZONES
from collab.site import Site
from storage.tables.core import EditSession, Patient
from storage.tables.privacy import Consent


def visible_patients(actor: Actor) -> Select[Patient]:
    """An admin looks after every patient's consent, a clinician that of their own patients."""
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


def record_consent(
    site: Site,
    actor: Actor,
    code: str,
    training: bool,
    rating: bool,
    export: bool,
    given_on: date | None = None,
) -> bool:
    """Record the patient's answers, which hold from now on."""
    given_on = given_on or date.today()
    with site.database.write() as db:
        patient = find_patient(db, actor, code)
        if given_on > date.today() + TIME_ZONES:
            raise Refused("The date of consent cannot be in the future.")
        answers = {"training": training, "rating": rating, "export": export}
        entry = Consent(**answers, given_on=given_on, basis="asked", recorded_by=actor.name)
        entry.patient_id = patient.id
        db.add(entry)
        audit(db, actor, "record consent", Pseudonyms.of(db).patient(patient.code))
    return True
