"""Everything logged about a session, as one identified record. The codebook names its fields."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any

from collab.outcomes import outcome_values
from collab.phq9 import worsened_item
from collab.research.measures import measure
from collab.tasks import Definition
from storage.tables.core import Decision, EditSession, Round, Stage
from storage.tables.privacy import AdverseEvent, Consent, HiddenPhrase

Record = dict[str, Any]
FORMAT_VERSION = 1
_split = cache(str.split)


def session_record(
    session: EditSession, task: Definition, consent: Consent, events: Sequence[AdverseEvent]
) -> Record:
    """The session and its stages. `add_log` adds how they came to be."""
    current = session.current_outcomes.values()
    outcome = outcome_values(session).get(task.kind)
    totals = [s.phq9["total"] for s in session.committed_stages if "total" in s.phq9]
    return {
        "format": FORMAT_VERSION,
        "identified": True,
        "session": session.id,
        "task": task.name,
        "patient": session.patient.code,
        "clinician": session.clinician.name,
        **_fields(session, "policy arm arm_probability status planned_stages"),
        **_fields(session, "created_at closed_at due_on"),
        "cautions": session.patient.cautions,
        "consent": _fields(consent, "training rating export given_on"),
        "outcome": outcome,
        "reward": task.reward(outcome, totals[0] if totals else None),
        "outcomes": [
            _entry(entry, "kind value observed_on") | {"current": entry in current}
            for entry in session.outcomes
        ],
        "adverse_events": [
            _fields(event, "occurred_on kind serious related description")
            | _fields(event, "recorded_by retracted_by created_at")
            for event in events
        ],
        "task_definition": task.model_dump(),
        "stages": [_stage(stage) for stage in session.stages if _written_in(stage)],
    }


def add_log(record: Record, session: EditSession, hidden: Sequence[HiddenPhrase]) -> None:
    record["end_reason"] = session.end_reason
    record["hidden_phrases"] = [phrase.text for phrase in hidden]
    record["plan_changes"] = [
        _entry(change, "old_status old_planned_stages old_end_reason")
        for change in session.plan_changes
    ]
    for entry, stage in zip(record["stages"], filter(_written_in, session.stages), strict=True):
        places = {round_.id: place for place, round_ in enumerate(stage.rounds)}
        entry |= {
            "uncommitted_text": None if stage.committed_at else stage.text,
            **_fields(stage, "final_q final_q_fingerprint cautions failed_asks risk_found"),
            "locked_sentences": stage.locked,
            "rounds": [_round(round_) for round_ in stage.rounds],
            "decisions": [_decision(d, places[d.round_id], stage) for d in stage.decisions],
            "amendments": [_entry(old, "old_text old_sent reason") for old in stage.amendments],
        }


def add_choices(record: Record, session: EditSession) -> None:
    """Of what `add_log` adds, only what was offered and chosen: a fraction of the text to mask."""
    for entry, stage in zip(record["stages"], filter(_written_in, session.stages), strict=True):
        places = {round_.id: place for place, round_ in enumerate(stage.rounds)}
        entry["rounds"] = [
            {
                "shown": r.shown,
                "candidates": [{"text": c["text"]} for c in r.suggestion["candidates"]],
            }
            for r in stage.rounds
        ]
        entry["decisions"] = [
            _fields(d, "kind candidate") | {"round": places[d.round_id]} for d in stage.decisions
        ]


def committed(record: Record) -> list[Record]:
    return [stage for stage in record["stages"] if stage["committed_at"]]


def _written_in(stage: Stage) -> bool:
    return bool(stage.committed_at or stage.first_typed_at)


def _stage(stage: Stage) -> Record:
    return {
        "stage": stage.number,
        "clinician": (stage.author or stage.session.clinician).name,
        "context": stage.context,
        "phq9": stage.phq9,
        "worsened_item": worsened_item(stage) if "answers" in stage.phq9 else None,
        "draft": stage.draft or stage.text,
        "final": stage.text if stage.committed_at else None,
        **_fields(stage, "sent planned_stages opened_at first_typed_at committed_at"),
        **measure(stage).summary(stage),
    }


def _round(round_: Round) -> Record:
    answer, text = round_.suggestion, round_.request["text"]
    return {
        "user": round_.user.name,
        **_fields(round_, "policy fingerprint library_version shown asked_at answered_at"),
        **round_.request,
        **answer,
        "locked": [_span(text, start, end) for start, end in round_.request["locked"]],
        "sentences": [s | _span(text, s["start"], s["end"]) for s in answer["sentences"]],
        "candidates": [
            c | {"edits": [_edit(round_, edit) for edit in c["edits"]]}
            for c in answer["candidates"]
        ],
        "dropped": [d | {"edit": _edit(round_, d["edit"])} for d in answer["dropped"]],
    }


def _decision(decision: Decision, place: int, stage: Stage) -> Record:
    return _entry(decision, "kind candidate text_before text_after note") | {
        "round": place,
        "edits": [_edit(stage.rounds[place], edit) for edit in decision.edits],
    }


def _edit(round_: Round, edit: Record) -> Record:
    """An edit with its whole sentence before and after, since a fragment cannot be masked."""
    text = round_.request["text"]
    start, end = first, last = edit["start"], edit["end"]
    for sentence in round_.suggestion["sentences"]:
        if sentence["start"] <= end and start <= sentence["end"]:
            first, last = min(first, sentence["start"]), max(last, sentence["end"])
    return {
        "start": start,
        "end": end,
        "replacement": edit["text"],
        "before": text[first:last],
        "after": text[first:start] + edit["text"] + text[end:last],
    }


def _span(text: str, start: int, end: int) -> Record:
    return {"start": start, "end": end, "text": text[start:end]}


def _entry(row: Any, names: str) -> Record:
    return {"user": row.user.name} | _fields(row, f"{names} created_at")


def _fields(row: object, names: str) -> Record:
    return {
        name: value.isoformat() if isinstance(value := getattr(row, name), date) else value
        for name in _split(names)
    }
