"""Everything logged about a session, as one identified record. docs/export.md names its fields."""

from datetime import date
from typing import Any

from collab.diff import edited_span
from collab.outcomes import primary_outcome
from collab.phq9 import worsened_item
from models.policy.suggestion import Edit
from storage.tables.core import Decision, EditSession, Round, Stage

Record = dict[str, Any]
FORMAT_VERSION = 1


def session_record(session: EditSession) -> Record:
    current = session.current_outcomes.values()
    return {
        "format": FORMAT_VERSION,
        "session": session.id,
        "task": session.task.name,
        "patient": session.patient.code,
        "clinician": session.clinician.name,
        **_fields(
            session, "policy arm status planned_stages end_reason created_at closed_at due_on"
        ),
        "cautions": session.patient.cautions,
        "outcome": primary_outcome(session),
        "outcomes": [
            _entry(outcome, "kind value observed_on") | {"current": outcome in current}
            for outcome in session.outcomes
        ],
        "plan_changes": [
            _entry(change, "old_status old_planned_stages old_end_reason")
            for change in session.plan_changes
        ],
        "stages": [_stage(s) for s in session.stages if s.committed_at or s.first_typed_at],
    }


def _stage(stage: Stage) -> Record:
    places = {round_.id: place for place, round_ in enumerate(stage.rounds)}
    return {
        "stage": stage.number,
        "context": stage.context,
        "phq9": stage.phq9,
        "worsened_item": worsened_item(stage),
        "draft": stage.draft or stage.text,
        "final": stage.text if stage.committed_at else None,
        "uncommitted_text": None if stage.committed_at else stage.text,
        **_fields(stage, "sent final_q final_q_fingerprint planned_stages cautions failed_asks"),
        **_fields(stage, "opened_at first_typed_at committed_at"),
        "locked_sentences": stage.locked,
        "rounds": [_round(round_) for round_ in stage.rounds],
        "decisions": [_decision(d, places[d.round_id], stage) for d in stage.decisions],
        "amendments": [_entry(old, "old_text old_sent reason") for old in stage.amendments],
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
    touched = [
        sentence
        for sentence in round_.suggestion["sentences"]
        if sentence["start"] <= edit["end"] and edit["start"] <= sentence["end"]
    ]
    start = min(span["start"] for span in [edit, *touched])
    end = max(span["end"] for span in [edit, *touched])
    return {
        "start": edit["start"],
        "end": edit["end"],
        "replacement": edit["text"],
        "before": text[start:end],
        "after": edited_span(text, start, end, [Edit(**edit)]),
    }


def _span(text: str, start: int, end: int) -> Record:
    return {"start": start, "end": end, "text": text[start:end]}


def _entry(row: Any, names: str) -> Record:
    return {"user": row.user.name} | _fields(row, f"{names} created_at")


def _fields(row: object, names: str) -> Record:
    values = {name: getattr(row, name) for name in names.split()}
    return {k: v.isoformat() if isinstance(v, date) else v for k, v in values.items()}
