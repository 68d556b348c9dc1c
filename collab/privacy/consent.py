"""Consent to training, rating and export. With no record, the answer to all three is no."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, false, func, insert, select
from sqlalchemy.orm import Session

from collab.access import Actor, audit
from collab.privacy.pseudonyms import Pseudonyms
from storage.tables.core import EditSession
from storage.tables.privacy import Consent, Withdrawal

Purpose = Literal["training", "rating", "export"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)

ATTESTATION = (
    "By importing, you state that the patients new to this site have consented to training, "
    "rating and export, except where the file says otherwise. This is recorded with your name "
    "and today's date."
)


def consents_to(
    purpose: Purpose, patient_id: SQLColumnExpression[int] = EditSession.patient_id
) -> ColumnElement[bool]:
    """A condition for any query: the patient's latest answer on `purpose` is yes. Never null."""
    return func.coalesce(_answer(purpose, patient_id), false())


def left_out(db: Session, purpose: Purpose, *where: ColumnElement[bool]) -> dict[str, int]:
    """How many of the sessions that meet `where` lack consent, as `refused` and `unrecorded`."""
    answers = select(_answer(purpose, EditSession.patient_id).label("answer"))
    chosen = answers.select_from(EditSession).where(*where).subquery()
    counts = db.execute(select(chosen.c.answer, func.count()).group_by(chosen.c.answer))
    sessions = {row[0]: row[1] for row in counts}
    return {"refused": sessions.get(False, 0), "unrecorded": sessions.get(None, 0)}


def explain_left_out(purpose: Purpose, counts: Mapping[str, int]) -> str:
    """The counts of `left_out` in words, with what to do. Empty if nothing was left out."""
    reasons = {
        "refused": f"the patient refused {purpose}.",
        "unrecorded": "no consent is recorded. Record it on the Patients page, or with "
        "`stagewise patients consent CODE --yes all`.",
    }
    return " ".join(
        f"{count:,} {'session is' if count == 1 else 'sessions are'} left out because {reason}"
        for cause, reason in reasons.items()
        if (count := counts[cause])
    )


def attest(db: Session, actor: Actor, patients: Mapping[int, Mapping[str, Any]]) -> None:
    """Record the actor's word that these patients, who have no record yet, consented.

    Each id maps to what is known otherwise, such as `{"training": False}`, or a `given_on` date.
    """
    entry = dict.fromkeys(PURPOSES, True) | {
        "given_on": date.today(),
        "basis": "attested",
        "recorded_by": actor.name,
    }
    rows = [entry | {**known, "patient_id": patient} for patient, known in patients.items()]
    if rows:
        db.connection().execute(insert(Consent), rows)
        audit(db, actor, "attest consent", f"{len(rows)} patients")


def current_consents(db: Session, patient_ids: Iterable[int] | Select[int]) -> dict[int, Consent]:
    """The entry in force for each of the patients who has one."""
    entries = select(Consent).where(Consent.patient_id.in_(patient_ids)).order_by(Consent.id)
    return {entry.patient_id: entry for entry in db.scalars(entries)}


def withdrawn_among(db: Session, codes: Iterable[str]) -> set[str]:
    """The codes, or pseudonyms from a masked export, whose patients have been erased."""
    erased, ids = set(db.scalars(select(Withdrawal.pseudonym))), Pseudonyms.of(db)
    return {code for code in codes if erased and (code in erased or ids.patient(code) in erased)}


def _answer(purpose: Purpose, patient_id: SQLColumnExpression[int]) -> ColumnElement[bool]:
    answers = select(getattr(Consent, purpose)).where(Consent.patient_id == patient_id)
    return answers.order_by(Consent.id.desc()).limit(1).correlate_except(Consent).scalar_subquery()
