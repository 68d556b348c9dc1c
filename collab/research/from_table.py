"""The trajectory table's rows, in any order, as sessions."""

import hashlib
from collections import Counter, defaultdict
from typing import Any

from collab.errors import Refused
from collab.names import name_key
from collab.phq9 import Phq9
from collab.privacy.consent import PURPOSES
from collab.research.columns import (
    OUTCOME_DATES,
    OUTCOMES,
    Columns,
    Values,
    bad_cell,
    checked_phq9,
    outcome_value,
    outcomes_in,
)
from collab.research.incoming import MAX_SESSION_STAGES, NewSession, NewStage, Tasks
from collab.research.tables import PHQ9_ITEMS
from collab.tasks import DEFAULT_TASK, Definition

_AS_NAMED = {"patient", "arm", "arm_probability", "status", "policy", "closed_at"}
_OF_THE_SESSION = {*_AS_NAMED, "task", "started_at", *(f"consent_{each}" for each in PURPOSES)}
_PHQ9 = {"phq9_total", *PHQ9_ITEMS}
_ENDING = {*OUTCOMES, *OUTCOME_DATES}


def table_sessions(columns: Columns, tasks: Tasks, task_name: str | None) -> list[NewSession]:
    groups: dict[str, list[Values]] = defaultdict(list)
    repeats: Counter[str] = Counter()
    for values in columns.rows():
        if "draft" not in values:
            raise bad_cell(values, columns.found["draft"].casefold(), "must not be empty")
        if task_name:
            values["task"] = task_name
        if "session" not in values:
            if values.get("stage", 1) != 1:
                raise bad_cell(values, "session", "must be filled in after a session's first stage")
            content = _digest(values, _task([values], tasks))
            repeats[content] += 1
            values["session"] = f"row_{content}_{repeats[content]}"
        groups[values["session"]].append(values)
    # A group is dropped as it is read, so the rows and the sessions are not both in memory.
    return [_session(_in_order(groups.pop(session)), tasks) for session in list(groups)]


def _digest(row: Values, task: Definition) -> str:
    """Names a row by what it means, so that importing it again, however spelled, adds nothing."""
    meant = {"task": task.name, "stage": 1, "final": row.get("final", row["draft"])}
    content = _content(row | meant | {"outcome": outcome_value(row, task)})
    return hashlib.sha256(repr(content).encode()).hexdigest()[:20]


def _task(rows: list[Values], tasks: Tasks) -> Definition:
    row = next((row for row in rows if "task" in row), rows[0])
    name = name_key(row.get("task", DEFAULT_TASK))
    if name not in tasks:
        known = ", ".join(task.name for task in tasks.values())
        raise bad_cell(row, "task", f"must be one of the tasks: {known}")
    return tasks[name]


def _content(values: Values) -> list[tuple[str, str]]:
    return sorted((name, str(value)) for name, value in values.items() if name != "place")


def _in_order(rows: list[Values]) -> list[Values]:
    """By `stage`, or as they stand if none has one. A row that repeats another counts once."""
    session = rows[0]["session"]
    if not any("stage" in row for row in rows):
        if len(rows) > MAX_SESSION_STAGES:
            raise Refused(f"Session {session} has over {MAX_SESSION_STAGES:,} stages, the limit.")
        return [row | {"stage": number} for number, row in enumerate(rows, 1)]
    numbered: dict[int, Values] = {}
    for row in rows:
        if "stage" not in row:
            raise bad_cell(row, "stage", f"must be filled in, as elsewhere in session {session}")
        first = numbered.setdefault(row["stage"], row)
        if first is not row and _content(first) != _content(row):
            problem = (
                f"repeats stage {row['stage']} of session {session}, from {first['place'].lower()}"
            )
            raise bad_cell(row, "stage", problem)
    for expected, number in enumerate(sorted(numbered), 1):
        if number != expected:
            problem = f"is {number}, but session {session} has no stage {expected}"
            raise bad_cell(numbered[number], "stage", problem)
    return [numbered[number] for number in sorted(numbered)]


def _session(rows: list[Values], tasks: Tasks) -> NewSession:
    last, shared, task = rows[-1], _shared(rows), _task(rows, tasks)
    _check_ending(rows, task)
    stages, plan = [], None
    for row in rows:
        # A plan holds until it is used up or another is given, but is not known before it is.
        plan = row.get("stages", plan if plan and plan >= row["stage"] else None)
        stages.append(_stage(row, plan))
    return NewSession(
        place=rows[0]["place"],
        id=last["session"],
        task=task,
        stages=stages,
        clinician=next((row["clinician"] for row in reversed(rows) if "clinician" in row), None),
        planned_stages=plan,
        created_at=shared.get("started_at"),
        refusals=tuple(p for p in PURPOSES if shared.get(f"consent_{p}") is False),
        outcomes=outcomes_in(last, task) if _ENDING & last.keys() else (),
        **{name: shared[name] for name in shared.keys() & _AS_NAMED},
    )


def _shared(rows: list[Values]) -> dict[str, Any]:
    """What is true of the whole session. It may stand on any of its rows."""
    shared: dict[str, Any] = {}
    for row in rows:
        for name in _OF_THE_SESSION & row.keys():
            first = shared.setdefault(name, row[name])
            if first != row[name] and name_key(str(first)) != name_key(str(row[name])):
                raise bad_cell(row, name, f"differs between the rows of session {row['session']}")
    return shared


def _check_ending(rows: list[Values], task: Definition) -> None:
    last = rows[-1]
    for row in rows[:-1]:
        for name in sorted(_ENDING & row.keys()):
            if row[name] == last.get(name):
                continue
            if name != "outcome" or outcome_value(row, task) != outcome_value(last, task):
                problem = (
                    f"must stand on the last row of session {row['session']}, or be the same on all"
                )
                raise bad_cell(row, name, problem)


def _stage(row: Values, plan: int | None) -> NewStage:
    return NewStage(
        number=row["stage"],
        context=row.get("context", ""),
        draft=row["draft"],
        text=row.get("final") or row["draft"],
        sent=row.get("sent", True),
        clinician=row.get("clinician"),
        phq9=_phq9(row) if _PHQ9 & row.keys() else {},
        planned_stages=plan,
        opened_at=row.get("opened_at"),
        first_typed_at=row.get("first_typed_at"),
        committed_at=row.get("committed_at"),
    )


def _phq9(row: Values) -> dict[str, Any]:
    answers = [row.get(item) for item in PHQ9_ITEMS]
    total, itemised = row.get("phq9_total"), any(answer is not None for answer in answers[:8])
    phq9 = Phq9(answers=answers) if itemised else Phq9(total=total, item9=answers[8])
    if total is not None and phq9.total != total:
        raise bad_cell(row, "phq9_total", "must be the sum of all nine items, where any are given")
    return checked_phq9(row, "phq9_total", phq9)
