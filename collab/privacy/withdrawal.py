"""Withdrawing a patient, and finding the policies that were trained on them."""

import json
from pathlib import Path

from sqlalchemy import select, update

from collab.access import Actor, audit, find_patient, require
from collab.errors import Refused
from collab.privacy.adverse_events import tallies
from collab.privacy.erasure import erase, erase_from_backups
from collab.privacy.patients import View
from collab.privacy.pseudonyms import Pseudonyms
from collab.site import Site
from collab.training.turns import clear_killed
from storage.database import StorageError
from storage.tables.core import EditSession
from storage.tables.privacy import Withdrawal


def withdraw_patient(site: Site, actor: Actor, code: str) -> View:
    """Erase the patient for good, and say which policies were trained on them."""
    require(actor, "admin")
    with site.database.read() as db:
        code_key = find_patient(db, actor, code).code_key
    erase_from_backups(site.folder, code_key)  # first, as afterwards the code is no longer known
    with site.database.write() as db:
        patient = find_patient(db, actor, code)
        theirs = EditSession.patient_id == patient.id
        mark = Withdrawal(pseudonym=Pseudonyms.of(db).patient(code), tallies=tallies(db, theirs))
        db.add(mark)
        erase(db, code_key)
        audit(db, actor, "withdraw patient", mark.pseudonym)
    clear_killed(site)
    finish_withdrawals(site, actor)
    return _entry(mark, _training_sets(site.folder.policies)) | {"scrubbed": True}


def finish_withdrawals(site: Site, actor: Actor) -> int:
    """Rewrite the database file and empty its log, where that is still due."""
    require(actor, "admin")
    with site.database.read() as db:
        due = db.scalars(select(Withdrawal.id).filter_by(scrubbed=False)).all()
    if due:
        try:
            site.database.scrub()
        except StorageError as error:
            raise Refused(
                f"The patient is erased, but traces may remain in the database file. {error} "
                "Then finish on the Patients page, or run `stagewise patients withdrawn`."
            ) from None
        with site.database.write() as db:
            db.execute(update(Withdrawal).where(Withdrawal.id.in_(due)).values(scrubbed=True))
    return len(due)


def list_withdrawals(site: Site, actor: Actor) -> list[View]:
    """Newest first, each with the policies that still hold something learned from the patient."""
    require(actor, "admin")
    trained_on = _training_sets(site.folder.policies)
    with site.database.read() as db:
        marks = db.scalars(select(Withdrawal).order_by(Withdrawal.id.desc()))
        return [_entry(mark, trained_on) for mark in marks]


def _entry(mark: Withdrawal, trained_on: dict[str, frozenset[str] | None]) -> View:
    return {
        "pseudonym": mark.pseudonym,
        "withdrawn_at": mark.created_at,
        "scrubbed": mark.scrubbed,
        "policies": [name for name, held in trained_on.items() if held and mark.pseudonym in held],
        "unreadable_policies": [name for name, held in trained_on.items() if held is None],
    }


def _training_sets(policies: Path) -> dict[str, frozenset[str] | None]:
    """Each policy's patients, or None where its description cannot be read."""
    sets: dict[str, frozenset[str] | None] = {}
    for folder in sorted(filter(Path.is_dir, policies.glob("[!.]*"))):
        try:
            provenance = json.loads((folder / "policy.json").read_bytes())["provenance"]
            sets[folder.name] = frozenset(provenance.get("patients", ()))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            sets[folder.name] = None
    return sets
