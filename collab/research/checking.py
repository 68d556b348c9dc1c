"""What an import would add, found without writing anything."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.access import Actor
from collab.errors import Forbidden, Refused
from collab.names import name_key
from collab.privacy.consent import current_consents, withdrawn_among
from collab.research.incoming import NewSession, NewStage
from collab.research.loading import Loader
from collab.research.selection import by_pseudonym
from collab.research.storing import chunks
from storage.tables.core import EditSession, Patient, Stage, User


@dataclass
class Plan:
    new: set[str] = field(default_factory=set)
    """The ids of the sessions to add."""
    stages: int = 0
    outcomes: int = 0
    known: int = 0
    withdrawn: int = 0
    known_patients: set[str] = field(default_factory=set)
    """Those who are here already and gain a session."""
    consents: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    """What the file says of each patient. A refusal in any session holds."""


def check_sessions(db: Session, actor: Actor, sessions: Iterable[NewSession]) -> Plan:
    plan, seen, loader = Plan(), set(), Loader(db)
    own_pseudonyms = cache(lambda: by_pseudonym(db))
    for chunk in chunks(sessions):
        held = loader.sessions([session.id for session in chunk])
        erased = withdrawn_among(db, {session.code for session in chunk})
        new = []
        for session in chunk:
            if session.id in seen:
                raise Refused(f"{session.place}: Session {session.id} is in the file twice.")
            seen.add(session.id)
            if session.code in erased:
                plan.withdrawn += 1
            elif session.id in held:
                if difference := _difference(session, held[session.id]):
                    raise Refused(
                        f"{session.place}: Session {session.id} is already here, and {difference}"
                    )
                plan.known += 1
            elif session.id.startswith("session-") and session.id in own_pseudonyms():
                raise Refused(
                    f"{session.place}: {session.id} is a masked copy of a session that is here, "
                    "and would count twice. To add outcomes, keep only `session` and `outcome`."
                )
            else:
                new.append(session)
        if "admin" not in actor.roles:
            _check_apart_from_care(db, actor, new)
        _add(db, plan, new)
    return plan


def _add(db: Session, plan: Plan, sessions: Sequence[NewSession]) -> None:
    keys = [name_key(session.code) for session in sessions]
    here = select(Patient.code_key, Patient.id).join(EditSession).where(Patient.code_key.in_(keys))
    known = dict(db.execute(here).all())
    plan.known_patients.update(known)
    held = current_consents(db, known.values())
    recorded = {key: held[patient] for key, patient in known.items() if patient in held}
    for key, session in zip(keys, sessions, strict=True):
        plan.new.add(session.id)
        plan.stages += session.committed
        values = [entry.value for entry in session.outcomes if entry.kind == session.task.kind]
        plan.outcomes += bool(values) and values[-1] is not None
        for purpose in session.refusals:
            if key in recorded and getattr(recorded[key], purpose):
                raise Refused(
                    f"{session.place}: The patient refused {purpose}, but consents to it here. "
                    "Record the refusal on the Patients page first, or correct the file."
                )
            plan.consents[key][purpose] = False
        if session.consent_given_on:
            plan.consents[key]["given_on"] = session.consent_given_on


def _check_apart_from_care(db: Session, actor: Actor, sessions: Sequence[NewSession]) -> None:
    """A researcher must not write in a clinician's name, or in a treated patient's record."""
    codes = {name_key(session.code) for session in sessions}
    names = {name_key(name) for session in sessions for name in session.users()}
    treated = select(Patient.id).join(EditSession).where(EditSession.import_id.is_(None))
    others = select(User.roles).where(User.name_key.in_(names), User.id != actor.id)
    if db.scalar(treated.where(Patient.code_key.in_(codes))) or any(db.scalars(others)):
        raise Forbidden(
            "The file names a patient who is treated here, or a colleague who has an account. "
            "If they are the same people, ask an admin to import it. If not, change the names."
        )


def _difference(given: NewSession, held: EditSession) -> str | None:
    """The first thing that the file says otherwise. A correction made here since is not one."""
    names = {
        "task": (given.task.name, held.task.name),
        "patient": (given.patient, held.patient.code),
        "arm": (given.arm, held.arm or ""),
        "status": (given.status, held.status),
    }
    advice = "Give it another id if it is another session."
    for name, (stated, stored) in names.items():
        if stated is not None and name_key(stated) != name_key(stored):
            return f"its `{name}` differs. {advice}"
    if given.committed != len(held.committed_stages):
        return f"its number of stages differs. {advice}"
    for stage, stored_stage in zip(given.stages, held.committed_stages, strict=False):
        if part := _stage_difference(stage, stored_stage):
            return f"`{part}` differs at stage {stage.number}. {advice}"
    recorded = {(entry.kind, entry.value) for entry in held.outcomes}
    if any((entry.kind, entry.value) not in recorded for entry in given.outcomes):
        return "its `outcome` differs. Import outcomes alone, as `session` and `outcome`."
    return None


def _stage_difference(given: NewStage, held: Stage) -> str | None:
    versions = [(held.text, held.sent), *((old.old_text, old.old_sent) for old in held.amendments)]
    same = {
        "context": given.context.strip() == held.context.strip(),
        "draft": given.draft == held.draft,
        # A table does not hold a text that was not sent.
        "final": any(
            given.sent == sent and (given.text == text or not sent) for text, sent in versions
        ),
        "clinician": not (given.clinician and held.author)
        or name_key(given.clinician) == held.author.name_key,
        "phq9": given.phq9.items() <= held.phq9.items(),
        "stages": given.planned_stages in (None, held.planned_stages),
        "committed_at": given.committed_at in (None, held.committed_at),
        "rounds": len(given.rounds) <= len(held.rounds),
    }
    return next((name for name, agrees in same.items() if not agrees), None)
