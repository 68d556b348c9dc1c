"""The Research page's table of sessions, and the replay of one. Both are masked."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import Session

from collab.access import Actor, require
from collab.diff import word_diff
from collab.errors import Forbidden
from collab.privacy.consent import consents_to
from collab.privacy.masking import PAGE_READINGS, Masker, masking
from collab.records import Record, committed
from collab.research.selection import Selection, by_pseudonym, records_of
from collab.site import Site
from storage.files.writer import batches
from storage.tables.core import EditSession, Patient, Stage

PAGE = 20
_PSEUDONYM = re.compile(r"(session|patient)-[0-9a-f]{4,}")
_TEXTS = ("context", "draft", "final")


def research_sessions(
    site: Site,
    actor: Actor,
    selection: Selection,
    search: Annotated[str, Field(max_length=200)] = "",
    start: Annotated[int, Field(ge=0, le=10**9)] = 0,
) -> dict[str, Any]:
    """A page of sessions, the newest first, and the `start` of the next page if there is one.

    The database finds the words in the real text, and a session is listed only if they are still
    there once it is masked, so a search cannot confirm a name.
    """
    selection = selection.allowed_to(actor)
    words = search.casefold().split()
    with masking(site, PAGE_READINGS if words else 0) as masker, site.database.read() as db:
        where = [*selection.conditions(db), consents_to("export")]
        where += [_may_hold(db, masker, word) for word in search.lower().split()]
        listed = select(EditSession.id, EditSession.patient_id).where(*where)
        newest = listed.order_by(EditSession.created_at.desc(), EditSession.id).offset(start)
        candidates = db.execute(newest if words else newest.limit(PAGE + 1)).all()

        def found() -> Iterator[tuple[int, Record]]:
            for batch in batches(enumerate(candidates, start), PAGE + 1):
                records = dict(records_of(db, [each for _, each in batch], masker, logged=False))
                yield from ((place, records[session_id]) for place, (session_id, _) in batch)

        page = list(islice((each for each in found() if _holds(each[1], words)), PAGE + 1))
    return {
        "sessions": [_summary(record, words) for _, record in page[:PAGE]],
        "next": page[PAGE][0] if len(page) > PAGE else None,
    }


def replay_session(site: Site, actor: Actor, session: str) -> Record:
    """The session that has this pseudonym, with each change of text as a diff."""
    require(actor, "admin", "researcher")
    with masking(site, PAGE_READINGS) as masker, site.database.read() as db:
        wanted = EditSession.id == by_pseudonym(db).get(session)
        listed = select(EditSession.id, EditSession.patient_id).where(wanted, consents_to("export"))
        records = [record for _, record in records_of(db, db.execute(listed).all(), masker, True)]
    if not records:
        raise Forbidden("There is no such session, or its patient has not consented to export.")
    for stage in committed(records[0]):
        stage["diff"] = word_diff(stage["draft"], stage["final"])
        for round_ in stage["rounds"]:
            for candidate in round_["candidates"]:
                candidate["diff"] = word_diff(round_["text"], candidate["text"])
    return records[0] | {"stages": committed(records[0])}


def _may_hold(db: Session, masker: Masker, word: str) -> ColumnElement[bool]:
    if kind := _PSEUDONYM.fullmatch(word):
        if kind[1] == "session":
            sessions = [real for name, real in by_pseudonym(db).items() if name.startswith(word)]
            return EditSession.id.in_(sessions)
        patients = db.execute(select(Patient.id, Patient.code))
        ids = [id_ for id_, code in patients if masker.ids.patient(code).startswith(word)]
        return EditSession.patient_id.in_(ids)
    # SQLite ignores the case of ASCII letters only, so any other character matches anything.
    pattern = "%" + re.sub(r"[^ -~]|[%\\]", "_", word) + "%"
    texts = (text.ilike(pattern) for text in (Stage.context, Stage.draft, Stage.text))
    in_text = exists().where(Stage.session_id == EditSession.id, or_(*texts))
    return or_(EditSession.policy.ilike(pattern), EditSession.arm.ilike(pattern), in_text)


def _texts(record: Record) -> list[str]:
    return [stage[name] for stage in committed(record) for name in _TEXTS]


def _holds(record: Record, words: list[str]) -> bool:
    """A pseudonym counts only as a whole word: "a" or "patient" is in every one of them."""
    shown = "\n".join([record["policy"], record["arm"] or "", *_texts(record)]).casefold()
    return all(word in shown or _PSEUDONYM.fullmatch(word) for word in words)


def _summary(record: Record, words: list[str]) -> Record:
    texts = _texts(record)
    excerpt = texts[-1] if texts else ""
    for text in reversed(texts) if words else ():
        if (place := text.casefold().find(words[0])) >= 0:
            excerpt = f"…{text[place - 20 :]}" if place > 30 else text
    names = ("session", "patient", "created_at", "status", "policy", "arm", "outcome")
    summary = {name: record[name] for name in names}
    return summary | {"stages": len(committed(record)), "excerpt": excerpt[:160]}
