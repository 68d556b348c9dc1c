"""The one way out for clinical text: `Mask.text`.

Patterns and a lexicon settle most words, and the entity model is asked about the rest. A doubtful
word stays only if the model has cleared it, so text is never given out on a check not made.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.privacy.dates import is_day_first
from collab.privacy.pseudonyms import Pseudonyms
from collab.privacy.readings import Readings, unavailable
from collab.privacy.stand_ins import StandIns, spelling
from collab.site import Site
from models.privacy.codes import code_in, lowered, names_in_label, phrases_in
from models.privacy.found import Found
from models.privacy.lexicon import lexicon, unaccented
from models.privacy.names import used_as_name
from models.privacy.search import search, without_overlaps
from storage.tables.core import EditSession, Patient, Stage, User
from storage.tables.privacy import HiddenPhrase

EXPORT_READINGS = 1_000
PAGE_READINGS = 25
"""How many new questions the model may be asked: about 25 s of work, and about half a second."""


class Change(NamedTuple):
    start: int
    end: int
    kind: str
    stand_in: str


class Mask:
    """What to hide for one patient. A name found in one of their texts is hidden in all."""

    def __init__(
        self,
        masker: "Masker",
        owner: int | None,
        code: str,
        found: dict[str, list[Found]],
        phrases: Sequence[str] = (),
    ) -> None:
        self._masker, self._owner, self._code, self._found = masker, owner, code, found
        self._phrases = phrases
        self._masked: dict[str, str] = {}
        self._lower_code = lowered(code)
        self.patient = masker.ids.patient(code)
        as_person = Counter(names_in_label(code))  # less each use as a place
        day_first = False
        for text, entries in found.items():
            for one in entries:
                written = text[one.start : one.end]
                day_first |= one.kind == "date" and is_day_first(written)
                kind = self._answer(one) or one.kind
                if len(written) > 1 and kind in ("name", "place"):
                    as_person[spelling(written)] += 1 if kind == "name" else -1
        self._names = set(as_person)
        real = {name: "name" if votes > 0 else "place" for name, votes in as_person.items()}
        real |= dict.fromkeys(map(spelling, phrases), "name")
        self._stand_in = StandIns(masker.ids, self.patient, real, day_first)

    @property
    def shift(self) -> timedelta:
        """What to add to each of the patient's dates and times."""
        return self._stand_in.shift

    def text(self, text: str) -> str:
        """`text` as anyone but the patient's clinicians may see it."""
        if (masked := self._masked.get(text)) is None:
            masked = text
            for start, end, _, stand_in in reversed(self.changes(text)):
                masked = masked[:start] + stand_in + masked[end:]
            self._masked[text] = masked
        return masked

    def changes(self, text: str) -> list[Change]:
        """What `text` replaces, in order."""
        if text in self._found:
            found = self._found[text]
        elif found := self._masker.search(text):
            self._masker.readings.settle((self._owner, f.question) for f in found if f.question)
        more = code_in(text, self._code) if self._lower_code in lowered(text) else []
        if not (found or more or self._names or self._phrases):
            return []
        hidden = [one for doubt in found if (one := self._settled(text, doubt))]
        if self._names and self._has_name_left(text, hidden):
            more += used_as_name(text, self._names)
        if self._phrases:
            more += self._marked(text, [*hidden, *more])
        if more:
            hidden = without_overlaps([*hidden, *more])
        return [
            Change(
                one.start, one.end, one.kind, self._stand_in(one.kind, text[one.start : one.end])
            )
            for one in hidden
        ]

    def _marked(self, text: str, found: list[Found]) -> Iterator[Found]:
        """The clinicians' phrases. One that is already partly hidden goes word by word."""
        for phrase in phrases_in(text, self._phrases):
            if any(one.start < phrase.end and phrase.start < one.end for one in found):
                words = re.compile(r"\w+").finditer(text, phrase.start, phrase.end)
                yield from (Found(*word.span(), "name") for word in words)
            else:
                yield phrase

    def _has_name_left(self, text: str, hidden: list[Found]) -> bool:
        for one in reversed(hidden):
            text = f"{text[: one.start]} {text[one.end :]}"
        return any(map(unaccented(text.lower()).__contains__, self._names))

    def _answer(self, one: Found) -> str | None:
        return self._masker.readings.answers[one.question.key] if one.question else one.kind

    def _settled(self, text: str, one: Found) -> Found | None:
        if not one.question or spelling(text[one.start : one.end]) in self._masker.staff:
            return one
        answer = self._answer(one)
        return None if answer == "word" else one._replace(kind=answer or one.kind)


class Masker:
    """Makes the masks for one export or request."""

    def __init__(self, site: Site, readings: int) -> None:
        try:
            lexicon()
        except Exception as error:
            raise unavailable(error) from None
        with site.database.read() as db:
            self.ids = Pseudonyms.of(db)
            users = db.scalars(select(User.name))
            self.staff = {name for user in users for name in names_in_label(user)}
        self.readings = Readings(site, self.ids, readings)
        self.search = lru_cache(20_000)(search)

    @property
    def unread(self) -> int:
        """The doubtful words that were masked unread, as the model had used up its allowance."""
        return sum(answer is None for answer in self.readings.answers.values())

    def masks(self, db: Session, patient_ids: Iterable[int]) -> dict[int, Mask]:
        """For up to some thousands of patients at a time."""
        wanted = set(patient_ids)
        found: dict[int, dict[str, list[Found]]] = defaultdict(dict)
        stages = select(EditSession.patient_id, Stage.context, Stage.draft, Stage.text).join(Stage)
        in_order = stages.where(EditSession.patient_id.in_(wanted)).order_by(Stage.id)
        for patient, *texts in db.execute(in_order):
            found[patient].update((text, self.search(text)) for text in texts)
        self._read(found.items())
        phrases = defaultdict(list)
        for phrase in db.scalars(select(HiddenPhrase).where(HiddenPhrase.patient_id.in_(wanted))):
            phrases[phrase.patient_id].append(phrase.text)
        codes = db.execute(select(Patient.id, Patient.code).where(Patient.id.in_(wanted)))
        return {at: Mask(self, at, code, found[at], phrases[at]) for at, code in codes}

    def outside(self, code: str, texts: Iterable[str], phrases: Sequence[str] = ()) -> Mask:
        """For the texts of someone who is not in the database. Nothing about them is stored."""
        found = {text: self.search(text) for text in texts}
        self._read([(None, found)])
        return Mask(self, None, code, found, phrases)

    def _read(self, found: Iterable[tuple[int | None, Mapping[str, list[Found]]]]) -> None:
        self.readings.settle(
            (patient, one.question)
            for patient, texts in found
            for entries in texts.values()
            for one in entries
            if one.question
        )


@contextmanager
def masking(site: Site, readings: int = EXPORT_READINGS) -> Iterator[Masker]:
    """Open it outside any write transaction, since it stores the model's answers as it closes."""
    masker = Masker(site, readings)
    yield masker
    masker.readings.store()
