"""The entity model's answers: asked once, then kept, and erased with the patient."""

from collections.abc import Iterable

from sqlalchemy import insert, select

from collab.errors import Refused
from collab.privacy.pseudonyms import Pseudonyms
from collab.site import Site
from models.pinned import ENTITIES
from models.privacy.found import Question
from storage.tables.core import Patient
from storage.tables.privacy import EntityReading

_AT_ONCE = 5_000
"""Values in one SQL statement."""


class Readings:
    def __init__(self, site: Site, ids: Pseudonyms, allowance: int) -> None:
        self._site, self._ids, self._allowance = site, ids, allowance
        self.answers: dict[str, str | None] = {}
        """By `Question.key`: `name`, `place`, `word`, or None beyond the allowance."""
        self._new: list[tuple[int, str, str]] = []

    def settle(self, asked: Iterable[tuple[int | None, Question]]) -> None:
        """Look up or ask these patients' questions, so that `answers` has them all."""
        open_ = {q.key: (patient, q) for patient, q in asked if q.key not in self.answers}
        if not open_:
            return
        waiting = {self._digest(key): entry for key, entry in open_.items()}
        for digest, kind in self._stored(list(waiting)).items():
            self.answers[waiting.pop(digest)[1].key] = kind
        # An unread word is masked, so those least like names gain most from being read.
        ranked = sorted(waiting, key=lambda digest: -waiting[digest][1].threshold)
        read, unread = ranked[: self._allowance], ranked[self._allowance :]
        self._allowance -= len(read)
        for digest, kind in zip(read, _ask([waiting[d][1] for d in read]), strict=True):
            patient, question = waiting[digest]
            self.answers[question.key] = kind
            if patient is not None:
                self._new.append((patient, digest, kind))
        self.answers |= dict.fromkeys(waiting[digest][1].key for digest in unread)

    def store(self) -> None:
        if not self._new:
            return
        with self._site.database.write() as db:
            owners = select(Patient.id).where(Patient.id.in_({new[0] for new in self._new}))
            present = set(db.scalars(owners))  # one may have withdrawn meanwhile
            rows = [
                {"patient_id": patient, "digest": digest, "kind": kind}
                for patient, digest, kind in self._new
                if patient in present
            ]
            if rows:
                db.execute(insert(EntityReading), rows)

    def _stored(self, digests: list[str]) -> dict[str, str]:
        known = select(EntityReading.digest, EntityReading.kind).order_by(EntityReading.id.desc())
        with self._site.database.read() as db:
            return {
                row.digest: row.kind
                for start in range(0, len(digests), _AT_ONCE)
                for row in db.execute(
                    known.where(EntityReading.digest.in_(digests[start : start + _AT_ONCE]))
                )
            }

    def _digest(self, key: str) -> str:
        return f"{self._ids.number(ENTITIES.revision, key) % 16**24:024x}"


def unavailable(error: Exception) -> Refused:
    return Refused(
        f"The model that finds names could not be loaded or run ({type(error).__name__}), so no "
        "text was given out. Check the connection to the model hub and the free disk space, then "
        "try again."
    )


def _ask(questions: list[Question]) -> list[str]:
    if not questions:
        return []
    from models.privacy.entity_model import entity_model  # imports NumPy

    try:
        return entity_model().answer(questions)
    except Exception as error:
        raise unavailable(error) from None
