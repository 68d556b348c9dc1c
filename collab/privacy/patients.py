"""Patients as their clinicians and admins see them, and the recording of their consent."""

from datetime import date
from typing import Any

from sqlalchemy import exists, func, select

from collab.access import Actor, audit, audit_view, find_patient, require, visible_patients
from collab.errors import Refused
from collab.names import name_key
from collab.privacy.consent import PURPOSES, attest, current_consents
from collab.privacy.pseudonyms import Pseudonyms
from collab.sessions import TIME_ZONES
from collab.site import Site
from storage.tables.core import Patient
from storage.tables.privacy import Consent

View = dict[str, Any]
PAGE_SIZE = 50
_UNRECORDED = ~exists().where(Consent.patient_id == Patient.id)


def list_patients(
    site: Site,
    actor: Actor,
    search: str = "",
    unrecorded: bool = False,
    shown: int | None = PAGE_SIZE,
) -> View:
    """The first `shown` by code, with their consent and no clinical text."""
    query = visible_patients(actor).where(
        Patient.code_key.contains(name_key(search), autoescape=True)
    )
    query = query.where(_UNRECORDED) if unrecorded else query
    audit_view(site, actor, "view patients")
    with site.database.read() as db:
        first = query.order_by(Patient.code_key).limit(shown and min(max(shown, 0), 10**9))
        consents = current_consents(db, first.with_only_columns(Patient.id))
        ids = Pseudonyms.of(db)
        return {
            "total": db.scalar(select(func.count()).select_from(query.subquery())),
            "patients": [
                {"code": code, "pseudonym": ids.patient(code), "consent": _entry(consents.get(at))}
                for at, code in db.execute(first.with_only_columns(Patient.id, Patient.code))
            ],
        }


def consent_history(site: Site, actor: Actor, code: str) -> list[View | None]:
    """Newest first, so the first entry is the one in force."""
    with site.database.read() as db:
        entries = select(Consent).filter_by(patient_id=find_patient(db, actor, code).id)
        return [_entry(entry) for entry in db.scalars(entries.order_by(Consent.id.desc()))]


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
    answers = {"training": training, "rating": rating, "export": export}
    with site.database.write() as db:
        patient = find_patient(db, actor, code)
        check_past(given_on, "consent")
        earlier = current_consents(db, [patient.id]).get(patient.id)
        if earlier and given_on < earlier.given_on - TIME_ZONES:
            _check_grants_nothing(earlier, answers)
        entry = Consent(**answers, given_on=given_on, basis="asked", recorded_by=actor.name)
        entry.patient_id = patient.id
        db.add(entry)
        audit(db, actor, "record consent", Pseudonyms.of(db).patient(patient.code))
    return True


def attest_unrecorded(site: Site, actor: Actor, given_on: date | None = None) -> int:
    """Vouch for every patient who has no record. No recorded answer is changed."""
    require(actor, "admin")
    given_on = given_on or date.today()
    check_past(given_on, "consent")
    with site.database.write() as db:
        patients = db.scalars(select(Patient.id).where(_UNRECORDED)).all()
        attest(db, actor, dict.fromkeys(patients, {"given_on": given_on}))
    return len(patients)


def check_past(day: date, what: str) -> None:
    if day > date.today() + TIME_ZONES:
        raise Refused(f"The date of {what} cannot be in the future.")


def _check_grants_nothing(later: Consent, answers: dict[str, bool]) -> None:
    """An old form that turns up late must not undo a refusal made since."""
    if any(answers[purpose] and not getattr(later, purpose) for purpose in PURPOSES):
        raise Refused(
            f"The patient said no on {later.given_on}, after this date, and that answer holds."
        )


def _entry(consent: Consent | None) -> View | None:
    fields = (*PURPOSES, "given_on", "basis", "recorded_by")
    return {field: getattr(consent, field) for field in fields} if consent else None
