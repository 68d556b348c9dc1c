"""Carries withdrawals and refusals over a restore, so that an older backup cannot undo them."""

from typing import Any, NamedTuple

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from collab.privacy.consent import current_consents
from collab.privacy.pseudonyms import Pseudonyms
from storage.tables.core import EditSession, Patient
from storage.tables.privacy import Consent, Withdrawal


class Mark(NamedTuple):
    """A withdrawal or a refusal, as the columns of its row."""

    table: type[Withdrawal] | type[Consent]
    pseudonym: str
    values: dict[str, Any]


def withdrawals(db: Session) -> list[Mark]:
    """From the database that is about to be replaced."""
    ids = Pseudonyms.of(db)
    in_force = select(func.max(Consent.id)).group_by(Consent.patient_id)
    refusals = select(Consent, Patient.code).join(Patient).where(Consent.id.in_(in_force))
    refusals = refusals.where(~(Consent.training & Consent.rating & Consent.export))
    return [
        *(_mark(row, row.pseudonym) for row in db.scalars(select(Withdrawal))),
        *(_mark(row, ids.patient(code)) for row, code in db.execute(refusals)),
    ]


def withdraw_again(db: Session, marks: list[Mark]) -> int:
    """Apply them to the restored database, and return how many patients that erased."""
    ids, erased = Pseudonyms.of(db), 0
    patients = {ids.patient(row.code): row for row in db.scalars(select(Patient))} if marks else {}
    known = {(row.pseudonym, row.created_at) for row in db.scalars(select(Withdrawal))}
    for table, pseudonym, values in marks:
        patient, when = patients.get(pseudonym), values["created_at"]
        if table is Withdrawal and (pseudonym, when) not in known:
            db.add(Withdrawal(**values))
            if patient:
                db.execute(delete(EditSession).where(EditSession.patient_id == patient.id))
                db.execute(delete(Patient).where(Patient.id == patients.pop(pseudonym).id))
                erased += 1
        elif table is Consent and patient:
            held = current_consents(db, [patient.id]).get(patient.id)
            if held is None or held.created_at < when:
                db.add(Consent(**values, patient_id=patient.id))
    return erased


def _mark(row: Withdrawal | Consent, pseudonym: str) -> Mark:
    names = set(row.__table__.columns.keys()) - {"id", "patient_id"}
    return Mark(type(row), pseudonym, {name: getattr(row, name) for name in names})
