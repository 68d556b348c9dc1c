"""What a clinician sees of their caseload and of one session, as plain data."""

from typing import Any

from sqlalchemy.orm import selectinload

from collab.access import Actor, audit_subject, audit_view, find_session, visible_sessions
from collab.decisions import applied_edits, flagged_texts, is_current, undo_stacks
from collab.diff import edited_span, edits_within, word_diff
from collab.names import name_key
from collab.outcomes import outcome_values
from collab.phq9 import worsened_item
from collab.policies.serving import standing
from collab.policies.state import PolicyState
from collab.requests import suggestion_of
from collab.sharing import shared_with
from collab.site import Site
from collab.stages import Work
from collab.suggestions import kept
from collab.tasks import definition
from models.policy.suggestion import Candidate, Edit, Suggestion
from models.text.risk import mentions_risk
from storage.tables.core import EditSession, Patient, Round, Stage

View = dict[str, Any]


def caseload(
    site: Site, actor: Actor, status: str | None = None, patient: str | None = None
) -> list[View]:
    """The actor's sessions, the one due soonest first."""
    query = visible_sessions(actor).order_by(EditSession.due_on, EditSession.created_at)
    if status is not None:
        query = query.where(EditSession.status == status)
    if patient is not None:
        query = query.join(EditSession.patient).where(Patient.code_key == name_key(patient))
    related = (EditSession.patient, EditSession.stages, EditSession.outcomes)
    with site.database.read() as db:
        sessions = [_summary(s) for s in db.scalars(query.options(*map(selectinload, related)))]
    if sessions:
        audit_view(site, actor, "view caseload")
    return sessions


def session_view(site: Site, actor: Actor, session_id: str) -> View:
    with site.database.read() as db:
        session = find_session(db, actor, session_id)
        last, state = session.stages[-1], PolicyState(db)
        policy = standing(site, state, state.serving(session), needed=session.status == "open")
        advised = policy["state"] not in ("none", "suspended")
        rounds = [r for r in last.rounds if advised and r.policy not in state.suspended]
        view = _summary(session) | {
            "shared_with": shared_with(db, session),
            "cautions": session.patient.cautions,
            "end_reason": session.end_reason,
            "stages": [_committed(stage, advised) for stage in session.committed_stages],
            "open_stage": _open(last, rounds) if session.status == "open" else None,
            "uncommitted_text": "" if last.committed_at else last.text,
            "policy": policy,
            "outcomes_revision": len(session.outcomes),
            "randomised": session.arm_probability is not None,
        }
        subject = audit_subject(db, session)
    audit_view(site, actor, "view session", subject)
    return view


def risk_signs(session: EditSession) -> list[str]:
    """Why the standing prompt to assess risk is shown. Empty if it is not."""
    signs = []
    for stage in session.stages:
        if item9 := stage.phq9.get("item9"):
            signs.append(f"Stage {stage.number}: PHQ-9 item 9 was answered {item9}.")
        if stage.risk_found or any(map(mentions_risk, (stage.context, stage.text))):
            signs.append(f"Stage {stage.number}: the text mentions suicide or self-harm.")
    if item9 := outcome_values(session).get("phq9_item9"):
        signs.append(f"Follow-up: PHQ-9 item 9 was answered {item9}.")
    return signs


def _summary(session: EditSession) -> View:
    last, outcomes = session.stages[-1], session.current_outcomes
    return {
        "id": session.id,
        "patient": session.patient.code,
        "clinician": session.clinician.name,
        "task": definition(session.task).model_dump(),
        "status": session.status,
        "planned_stages": session.planned_stages,
        "committed": len(session.committed_stages),
        "due_on": session.due_on,
        "closed_at": session.closed_at,
        "has_draft": not last.committed_at and bool(last.text.strip()),
        "latest_context": last.context,
        "awaiting_outcome": session.status != "open"
        and (bool(session.committed_stages) or session.arm_probability is not None)
        and session.task.primary_outcome not in outcomes,
        "outcomes": {
            k: {"value": o.value, "observed_on": o.observed_on} for k, o in outcomes.items()
        },
        "risk": risk_signs(session),
    }


def _committed(stage: Stage, with_q: bool) -> View:
    drafts = [r.suggestion["q"] for r in stage.rounds if r.request["text"] == stage.draft]
    return {
        "number": stage.number,
        "revision": stage.revision,
        "context": stage.context,
        "phq9": stage.phq9,
        "text": stage.text,
        "sent": stage.sent,
        "committed_at": stage.committed_at,
        "draft_q": drafts[-1] if drafts and with_q else None,
        "final_q": stage.final_q if with_q else None,
        "amendments": [
            {"text": old.old_text, "sent": old.old_sent, "reason": old.reason, "at": old.created_at}
            for old in stage.amendments
        ],
    }


def _open(stage: Stage, rounds: list[Round]) -> View:
    """`rounds` are those that may be shown."""
    accepted, undos = undo_stacks(stage)
    # After an undo, an earlier round may be the one that fits the text again.
    current = next((r for r in reversed(rounds) if is_current(stage, r)), None)
    return {
        "number": stage.number,
        "revision": stage.revision,
        "writer": stage.writer,
        "work": Work.model_validate(stage, from_attributes=True).model_dump(),
        "worsened_item": worsened_item(stage),
        "can_undo": bool(accepted),
        "can_redo": bool(undos) and undos[-1].round_id in {r.id for r in rounds},
        "asked": bool(rounds),
        "round": _round(stage, current) if current else None,
    }


def _round(stage: Stage, round_: Round) -> View:
    suggestion = suggestion_of(round_)
    applied, flagged = applied_edits(stage, round_), flagged_texts(stage)
    sentences = [(suggestion.text[s.start : s.end], s) for s in suggestion.sentences]
    return {
        "id": round_.id,
        "text": suggestion.text,
        "status": suggestion.status,
        "reason": suggestion.reason,
        "q": suggestion.q,
        "kept": kept(stage, round_),
        "untouched": not applied,
        "trace": round_.suggestion["trace"],
        "sentences": [
            {
                "text": text,
                "state": s.state,
                "reason": s.reason,
                "by_you": any(locked in text for locked in stage.locked),
            }
            for text, s in sentences
        ],
        "candidates": [
            {
                "q": candidate.q,
                "nll": candidate.nll,
                "similarity": candidate.similarity,
                "from_library": "library" in candidate.source.split("+"),
                "from_logs": "logs" in candidate.source.split("+"),
                "recommended": candidate.text == suggestion.recommended,
                "flagged": candidate.text in flagged,
                "in_use": candidate.text == stage.text,
                "parts": _parts(suggestion, candidate, applied),
            }
            for candidate in suggestion.candidates
        ],
    }


def _parts(suggestion: Suggestion, candidate: Candidate, applied: list[Edit]) -> list[View]:
    """The candidate's whole text: each changed sentence as a diff, and the text between them."""
    text, parts, done = suggestion.text, list[View](), 0
    for index, sentence in enumerate(suggestion.sentences):
        if edits := edits_within(candidate.edits, sentence):
            after = edited_span(text, sentence.start, sentence.end, edits)
            parts.append({"text": text[done : sentence.start]})
            parts.append(
                {
                    "sentence": index,
                    "diff": word_diff(text[sentence.start : sentence.end], after),
                    "in_use": set(edits) == set(edits_within(applied, sentence)),
                }
            )
            done = sentence.end
    return [*parts, {"text": text[done:]}]
