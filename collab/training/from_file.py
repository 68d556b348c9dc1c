"""Lessons from a file that is not imported. They are what importing it would have given."""

from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.errors import Refused
from collab.names import name_key
from collab.phq9 import worsened_item
from collab.privacy.consent import consents_to
from collab.privacy.masking import Mask, Masker, masking
from collab.privacy.pseudonyms import Pseudonyms
from collab.records import Record
from collab.research.importing import open_file, read_sessions
from collab.research.incoming import NewSession, NewStage, Options
from collab.research.selection import BATCH
from collab.site import Site
from collab.tasks import definition, find_task
from collab.training.lessons import UNREAD, Lessons
from storage.files.writer import batches
from storage.tables.core import EditSession, Patient, Stage, Task
from storage.tables.privacy import HiddenPhrase, Withdrawal

ATTESTATION = (
    "By training on a file, you state that its patients who are new to this site have consented "
    "to training, except where the file says otherwise. This is recorded in the audit trail."
)


def file_lessons(site: Site, path: Path, options: Options) -> Lessons:
    """Too little is refused before masking, which is the slow part."""
    lessons, sessions = _read(site, path, options)
    with site.database.read() as db:
        here, theirs = _consenting(db, sessions, lessons)
    unmasked = deepcopy(lessons)
    for patient, own in theirs.items():
        for session in own:
            unmasked.add(_record(session, patient))
    unmasked.check()
    with masking(site) as masker, site.database.read() as db:
        for batch in batches(theirs.items(), BATCH):
            # The entity model reads many doubtful words at once far faster than one by one.
            found = (one for _, own in batch for text in _texts(own) for one in masker.search(text))
            masker.readings.settle((None, one.question) for one in found if one.question)
            for patient, own in batch:
                mask = _mask(db, masker, own, here.get(patient))
                for session in own:
                    lessons.add(_record(session, patient), mask.text)
    lessons.left_out[UNREAD] = masker.unread
    return lessons


def _read(site: Site, path: Path, options: Options) -> tuple[Lessons, list[NewSession]]:
    """The lessons are still empty."""
    with site.database.read() as db:
        if options.task is not None:
            options = options.model_copy(update={"task": find_task(db, options.task).name})
        known = {name_key(task.name): definition(task) for task in db.scalars(select(Task))}
    incoming = read_sessions(open_file(path, options), known, options)
    sessions: dict[str, NewSession] = {}
    for session in incoming.sessions():
        if sessions.setdefault(session.id, session) is not session:
            raise Refused(f"{session.place}: Session {session.id} is in the file twice.")
    tasks = {session.task.name: session.task for session in sessions.values()}
    if len(tasks) > 1:
        raise Refused(
            f"The file has sessions of several tasks: {', '.join(tasks)}. A policy serves one, "
            "so keep only that task's rows, as `stagewise export --task` does."
        )
    if not tasks:
        raise Refused("The file has no sessions.")
    lessons = Lessons(*tasks.values())
    lessons.notes = sorted(incoming.notes)
    return lessons, list(sessions.values())


def _consenting(
    db: Session, sessions: Iterable[NewSession], lessons: Lessons
) -> tuple[dict[str, Patient], dict[str, list[NewSession]]]:
    """By pseudonym: the patients who are here, and the sessions of all who may be learned from."""
    ids, erased = Pseudonyms.of(db), set(db.scalars(select(Withdrawal.pseudonym)))
    here = {ids.patient(patient.code): patient for patient in db.scalars(select(Patient))}
    consenting = set(db.scalars(select(Patient.id).where(consents_to("training", Patient.id))))
    theirs = defaultdict(list)
    for session in sessions:
        # This site's masked export names its patients by their pseudonyms already.
        masked = session.code in here or session.code in erased
        theirs[session.code if masked else ids.patient(session.code)].append(session)
    for patient, own in list(theirs.items()):
        if patient in erased:
            reason = "sessions of patients who have withdrawn"
        elif any("training" in session.refusals for session in own):
            reason = "sessions whose patient refused training"
        elif patient in here and here[patient].id not in consenting:
            reason = "sessions whose patient has not consented to training here"
        else:
            continue
        lessons.left_out[reason] += len(theirs.pop(patient))
    return here, theirs


def _mask(db: Session, masker: Masker, own: list[NewSession], known: Patient | None) -> Mask:
    """What is hidden in a known patient's texts here is hidden in the file too."""
    texts, phrases = _texts(own), [phrase for session in own for phrase in session.hidden_phrases]
    if known:
        stages = select(Stage.context, Stage.draft, Stage.text).join(EditSession)
        written = db.execute(stages.where(EditSession.patient_id == known.id).order_by(Stage.id))
        texts = [text for row in written for text in row] + texts
        phrases += db.scalars(select(HiddenPhrase.text).filter_by(patient_id=known.id))
    return masker.outside(known.code if known else own[0].code, texts, phrases)


def _texts(sessions: Iterable[NewSession]) -> list[str]:
    stages = (stage for session in sessions for stage in session.stages)
    return [text for stage in stages for text in (stage.context, stage.draft, stage.text)]


def _record(session: NewSession, patient: str) -> Record:
    """The part of a session's record that `Lessons` reads."""
    task = session.task
    values = [entry.value for entry in session.outcomes if entry.kind == task.kind]
    totals = [s.phq9["total"] for s in session.stages if s.sent is not None and "total" in s.phq9]
    return {
        "task": task.name,
        "patient": patient,
        "reward": task.reward(values[-1] if values else None, totals[0] if totals else None),
        "stages": [_stage(session, stage) for stage in session.stages],
    }


def _stage(session: NewSession, stage: NewStage) -> Record:
    placed = SimpleNamespace(session=session, number=stage.number, phq9=stage.phq9)
    return {
        "context": stage.context,
        "phq9": stage.phq9,
        "worsened_item": worsened_item(cast(Stage, placed)) if "answers" in stage.phq9 else None,
        "draft": stage.draft,
        "final": stage.text,
        "sent": stage.sent,
        "committed_at": stage.sent is not None,
        "planned_stages": stage.planned_stages,
        "cautions": stage.cautions,
        "rounds": [each.suggestion | each.request for each in stage.rounds],
        "decisions": [
            {name: getattr(each, name) for name in ("kind", "candidate", "edits", "text_after")}
            | {"round": each.round_id}
            for each in stage.decisions
        ],
        "amendments": [{"old_text": old.old_text} for old in stage.amendments],
    }
