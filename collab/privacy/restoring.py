"""What has been taken back since a backup was made, and a restore must not grant again."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import func, inspect, select, update
from sqlalchemy.orm import Session

from collab.accounts import shut_out
from collab.privacy.consent import current_consents
from collab.privacy.erasure import erase
from collab.privacy.pseudonyms import Pseudonyms
from storage.tables.core import Patient, User
from storage.tables.privacy import Consent, Withdrawal
from storage.tables.trials import Enrolment

Columns = dict[str, Any]


@dataclass(frozen=True)
class TakenBack:
    withdrawals: list[Columns]
    refusals: dict[str, Columns]
    """By the patient's pseudonym."""
    left_trial: dict[str, datetime | None]
    disabled: set[str]
    """Users' pseudonyms. Like the patients', they match nobody in another site's backup."""

    @classmethod
    def read(cls, db: Session) -> "TakenBack":
        """From the database that is about to be replaced."""
        ids = Pseudonyms.of(db)
        in_force = select(func.max(Consent.id)).group_by(Consent.patient_id)
        refusals = select(Consent, Patient.code).join(Patient).where(Consent.id.in_(in_force))
        refusals = refusals.where(~(Consent.training & Consent.rating & Consent.export))
        return cls(
            [_columns(row) for row in db.scalars(select(Withdrawal))],
            {ids.patient(code): _columns(row) for row, code in db.execute(refusals)},
            {ids.patient(code): at for code, at in _left_trials(db).items()},
            {ids.user(name) for name in db.scalars(select(User.name).where(User.disabled))},
        )

    def apply(self, db: Session) -> None:
        """To the restored database."""
        ids = Pseudonyms.of(db)
        known = {(row.pseudonym, row.created_at) for row in db.scalars(select(Withdrawal))}
        since = [w for w in self.withdrawals if (w["pseudonym"], w["created_at"]) not in known]
        db.add_all(Withdrawal(**columns) for columns in since)
        withdrawn = {columns["pseudonym"] for columns in since}
        for patient in db.execute(select(Patient.id, Patient.code, Patient.code_key)).all():
            pseudonym = ids.patient(patient.code)
            if left_at := self.left_trial.get(pseudonym):
                theirs = update(Enrolment).filter_by(patient_id=patient.id)
                db.execute(theirs.values(left_at=left_at))
            if pseudonym in withdrawn:
                erase(db, patient.code_key)
            elif refusal := self.refusals.get(pseudonym):
                held = current_consents(db, [patient.id]).get(patient.id)
                if held is None or held.created_at < refusal["created_at"]:
                    db.add(Consent(**refusal, patient_id=patient.id))
        for user in db.scalars(select(User)).all():
            if ids.user(user.name) in self.disabled:
                shut_out(db, user)
                user.disabled = True


def _left_trials(db: Session) -> dict[str, datetime | None]:
    """The database being replaced is not upgraded first, so it may be older than trials."""
    if not inspect(db.connection()).has_table(Enrolment.__tablename__):
        return {}
    left = select(Patient.code, Enrolment.left_at).join(Enrolment)
    return dict(db.execute(left.where(Enrolment.left_at.is_not(None))).all())


def _columns(row: Withdrawal | Consent) -> Columns:
    names = set(row.__table__.columns.keys()) - {"id", "patient_id"}
    return {name: getattr(row, name) for name in names}
