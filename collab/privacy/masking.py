"""The one way out for clinical text: `Mask.text`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab import masking as patterns
from collab.masking_names import names_among, names_in
from collab.privacy.pseudonyms import Pseudonyms
from collab.site import Site
from storage.tables.core import EditSession, Patient, Stage


class Mask:
    def __init__(self, ids: Pseudonyms, code: str, texts: Iterable[str]) -> None:
        self.patient = ids.patient(code)
        names = names_in(texts) | names_among([code])
        self._mask = patterns.Mask(ids.key, ids.number(self.patient), code, names)
        self.shift = self._mask.shift

    def text(self, text: str) -> str:
        return patterns.outbound_text(text, self._mask)


class Masker:
    def __init__(self, ids: Pseudonyms) -> None:
        self.ids = ids
        self.unread = 0

    def masks(self, db: Session, patient_ids: Iterable[int]) -> dict[int, Mask]:
        wanted, texts = set(patient_ids), defaultdict(list)
        stages = select(EditSession.patient_id, Stage.context, Stage.draft, Stage.text).join(Stage)
        for patient, *written in db.execute(stages.where(EditSession.patient_id.in_(wanted))):
            texts[patient] += written
        codes = db.execute(select(Patient.id, Patient.code).where(Patient.id.in_(wanted)))
        return {patient: Mask(self.ids, code, texts[patient]) for patient, code in codes}

    def outside(self, code: str, texts: Iterable[str]) -> Mask:
        return Mask(self.ids, code, texts)


@contextmanager
def masking(site: Site, readings: int = 0) -> Iterator[Masker]:
    with site.database.read() as db:
        ids = Pseudonyms.of(db)
    yield Masker(ids)
