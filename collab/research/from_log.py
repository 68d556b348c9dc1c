"""An export's JSON Lines as sessions again: the inverse of `collab.records`."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from collab.errors import Refused
from collab.names import name_key
from collab.phq9 import Phq9
from collab.privacy.adverse_events import KINDS, RELATED
from collab.privacy.consent import PURPOSES
from collab.records import FORMAT_VERSION, Record
from collab.requests import check_message
from collab.research.incoming import MAX_SESSION_STAGES, NewSession, Tasks
from collab.research.measures import measure
from collab.tasks import Definition
from models.policy.suggestion import Edit, Request, Suggestion
from storage.files.rows import Table, check_rows
from storage.tables.core import Stage

_SESSION = TypeAdapter(NewSession)
_REQUEST = TypeAdapter(Request)
_SUGGESTION = TypeAdapter(Suggestion)
_EDITS = TypeAdapter(list[Edit])
_REQUEST_FIELDS = [field.name for field in fields(Request)]
_SCALE = {"outcome_type", "lowest", "highest", "higher_is_better"}
_MASKED = (
    "The file is a masked export. Its rounds and decisions are left out, because they refer to "
    "the unmasked text."
)


def is_log(table: Table) -> bool:
    return {"format", "task_definition", "stages"} <= set(table.header)


def check_log_size(path: Path) -> None:
    """Counts the stages without parsing them. Inside a text, the quotation marks are escaped."""
    with path.open("rb") as file:
        check_rows(sum(block.count(b'"stage":') for block in iter(lambda: file.read(2**22), b"")))


def log_sessions(
    table: Table, tasks: Tasks, task_name: str | None, notes: set[str]
) -> Iterator[NewSession]:
    known = dict(tasks)
    task_of = cache(lambda stated: _task(Definition.model_validate_json(stated), known, task_name))
    for row in table.rows():
        if row.problem:
            raise Refused(f"{row.place}: {row.problem}")
        record = row.cells
        try:
            if record["format"] != FORMAT_VERSION:
                raise Refused("It is from a newer Stagewise. Upgrade to import it.")
            if not record["identified"]:
                notes.add(_MASKED)
            task = task_of(to_json(record["task_definition"]))
            session = _SESSION.validate_python(
                _session(record) | {"place": row.place, "task": task}
            )
            _check(session)
        except Refused as refusal:
            raise Refused(f"{row.place}: {refusal}") from None
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"]))
            raise Refused(f"{row.place}, field `{where}`: it is missing or not valid.") from None
        except (LookupError, TypeError, AttributeError, ValueError):
            raise Refused(f"{row.place}: It is not a session as Stagewise exports it.") from None
        yield session


def _task(stated: Definition, known: dict[str, Definition], named: str | None) -> Definition:
    """The site's task of that name, or else the file's own."""
    task = known.setdefault(name_key(named or stated.name), stated)
    if task.model_dump(include=_SCALE) != stated.model_dump(include=_SCALE):
        raise Refused(
            f"Its outcome is not measured as in the task {task.name}. Choose another task."
        )
    return task


def _session(record: Record) -> Record:
    consent = record["consent"]
    return record | {
        "id": record["session"],
        "refusals": [purpose for purpose in PURPOSES if consent[purpose] is not True],
        "consent_given_on": consent["given_on"],
        "stages": [_stage(stage, record["identified"]) for stage in record["stages"]],
    }


def _stage(stage: Record, identified: bool) -> Record:
    rounds, decisions = (stage["rounds"], stage["decisions"]) if identified else ([], [])
    committed = stage["committed_at"] is not None
    return stage | {
        "number": stage["stage"],
        "text": stage["final"] if committed else stage["uncommitted_text"],
        # Until a round is shown or the stage is committed, it has no draft but its text.
        "draft": stage["draft"] if committed or any(each["shown"] for each in rounds) else "",
        "phq9": Phq9(**stage["phq9"]).model_dump(exclude_none=True),
        "locked": stage["locked_sentences"],
        "rounds": [_round(place, round_) for place, round_ in enumerate(rounds)],
        "decisions": [
            each | {"round_id": each["round"], "edits": _plain(_EDITS, _edits(each["edits"]))}
            for each in decisions
        ],
    }


def _round(place: int, round_: Record) -> Record:
    asked = {name: round_[name] for name in _REQUEST_FIELDS if name in round_}
    asked["locked"] = [(span["start"], span["end"]) for span in round_["locked"]]
    answer = round_ | {
        "candidates": [each | {"edits": _edits(each["edits"])} for each in round_["candidates"]],
        "dropped": [each | {"edit": _edits([each["edit"]])[0]} for each in round_["dropped"]],
    }
    return round_ | {
        "id": place,
        "request": _plain(_REQUEST, asked, include=set(asked)),
        "suggestion": _plain(_SUGGESTION, answer),
    }


def _edits(edits: list[Record]) -> list[Record]:
    return [edit | {"text": edit["replacement"]} for edit in edits]


def _plain(adapter: TypeAdapter[Any], value: object, include: set[str] | None = None) -> Any:
    """Checked against its type, and with nothing else left in it."""
    return adapter.dump_python(adapter.validate_python(value), mode="json", include=include)


def _check(session: NewSession) -> None:
    """What the app guarantees of its own sessions, and so relies on."""
    stages = session.stages
    if len(stages) > MAX_SESSION_STAGES:
        raise Refused(f"It has over {MAX_SESSION_STAGES:,} stages, the limit.")
    for number, stage in enumerate(stages, 1):
        committed = stage.committed_at is not None
        if stage.number != number or not (committed or stage is stages[-1]):
            raise Refused("Its stages must count from 1, and only the last may be uncommitted.")
        if committed != (stage.sent is not None):
            raise Refused(f"Stage {number} must have both `sent` and `committed_at`, or neither.")
        if committed:
            check_message(stage.text, stage.context)
        for decision in stage.decisions:
            candidates = dict(enumerate(stage.rounds))[decision.round_id].suggestion["candidates"]
            if decision.candidate not in (None, *range(len(candidates))):
                raise Refused(f"A decision in stage {number} is about no candidate of its round.")
        measure(cast(Stage, stage))  # fails on an undo of nothing
    if any(e.kind not in KINDS or e.related not in RELATED for e in session.adverse_events):
        raise Refused("An adverse event has an unknown `kind` or `related`.")
    for outcome in session.outcomes:
        if outcome.kind in ("helped", "outcome"):
            outcome.kind = session.task.kind
        try:
            session.task.check(outcome.kind, outcome.value)
        except ValueError as error:
            raise Refused(f"An outcome's value {error}.") from None
