"""Phrases that a clinician hid after a text was masked and kept, as a rating item or a snapshot.

They are looked for whenever the text is used, so taking a phrase back restores it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.privacy.stand_ins import NAMES, PLACES
from models.privacy.codes import phrases_in
from storage.tables.core import EditSession
from storage.tables.privacy import HiddenPhrase
from storage.tables.research import Snapshot, SnapshotRecord

Hide = Callable[[int | None, str], str]
"""From a patient's id and a masked text of theirs, that text with "[name]" for each phrase."""

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_STAND_IN = "|".join([*NAMES, *PLACES, "Road"])


def hiding_missed(db: Session) -> Hide:
    @cache
    def phrases(patient_id: int) -> Sequence[str]:
        return db.scalars(select(HiddenPhrase.text).filter_by(patient_id=patient_id)).all()

    def hide(patient_id: int | None, text: str) -> str:
        pieces, done = [], 0
        for start, end in sorted(_missed(text, phrases(patient_id))) if patient_id else ():
            if start >= done:
                pieces += [text[done:start], "[name]"]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    return hide


def sessions_with_missed_names(db: Session, snapshot: Snapshot) -> set[str]:
    """Those whose masked record shows a phrase that has been hidden since it was locked."""
    if snapshot.identified:
        return set()
    records = (
        select(SnapshotRecord.session_id, SnapshotRecord.record, HiddenPhrase.text)
        .join(EditSession, EditSession.id == SnapshotRecord.session_id)
        .join(HiddenPhrase, HiddenPhrase.patient_id == EditSession.patient_id)
        .where(SnapshotRecord.snapshot_id == snapshot.id)
        .where(HiddenPhrase.created_at >= snapshot.created_at)
    )
    return {
        session_id
        for session_id, record, phrase in db.execute(records.execution_options(yield_per=200))
        if any(_missed(text, [phrase]) for text in _strings(record | {"task_definition": None}))
    }


def _missed(text: str, phrases: Sequence[str]) -> list[tuple[int, int]]:
    whole = [(one.start, one.end) for one in phrases_in(text, phrases)] if phrases else []
    parts = (part for phrase in phrases for part in _remnants(phrase))
    return whole + [match.span(1) for part in parts for match in part.finditer(text)]


@lru_cache(1000)
def _remnants(phrase: str) -> list[re.Pattern[str]]:
    """What is left of a phrase where the rest of it was caught: "joy Okafor" as "joy Casey"."""
    words, patterns = _WORD.findall(phrase), []
    for start, end in combinations(range(len(words) + 1), 2):
        before = rf"{_stand_in(words[start - 1])}\W+" if start else ""
        after = rf"\W+{_stand_in(words[end])}" if end < len(words) else ""
        if before or after:
            left = r"\W+".join(map(re.escape, words[start:end]))
            patterns.append(re.compile(rf"(?i)\b{before}({left})(?={after}\b)"))
    return patterns


def _stand_in(word: str) -> str:
    if re.search(r"\d", word):
        return r"\w*\d\w*"
    return r"\w" if len(word) == 1 else rf"(?:{_STAND_IN})(?:['’]s)?"


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
