"""Asking the policy, and deciding on its answer. Nothing is applied by itself."""

from dataclasses import asdict, replace
from typing import Any

from sqlalchemy.orm import Session

from collab.access import Actor, changing, find_session
from collab.decisions import applied_edits, flagged_texts, is_current, undo_stacks
from collab.diff import edits_within
from collab.errors import PolicyUnavailable, Refused, Stale
from collab.library import site_library
from collab.policies.serving import check_not_suspended, policy_for
from collab.policies.state import suspended_policies
from collab.requests import check_length, logged, request_for, still_applies, suggestion_of
from collab.site import Site
from collab.stages import open_stage, replace_text, score_finals
from models.policy.suggestion import Candidate, apply_edits
from storage.tables.core import Decision, Round, Stage, now

OUT_OF_DATE = "These suggestions were made for an earlier draft. Ask again."


def ask(site: Site, actor: Actor, session_id: str, number: int, revision: int) -> None:
    """Log a round for the text as it stands. No transaction is open while the policy thinks."""
    asked_at = now()
    with site.database.read() as db:
        stage = open_stage(find_session(db, actor, session_id), number, revision)
        name = policy_for(db, stage.session)
        library = site_library(db, stage.session.library_version)
        request = replace(
            request_for(stage),
            library=library.added,
            retired=library.retired,
            seed=len(stage.rounds),
        )
    cold = site.policy.warm(name) != "ready"
    try:
        with site.policy.turn(name) as policy:
            suggestion = policy.suggest(request)
    except PolicyUnavailable:
        with changing(site, actor, session_id) as session:
            session.stages[number - 1].failed_asks += 1
        raise
    finally:
        if cold:
            score_finals(site)  # catches up if this ask set off a load that succeeds
    with site.database.write() as db:
        stage = find_session(db, actor, session_id).stages[number - 1]
        round_ = Round(
            user_id=actor.id,
            policy=name,
            fingerprint=policy.fingerprint,
            library_version=library.version,
            request=logged(request),
            suggestion=asdict(suggestion),
            asked_at=asked_at,
        )
        unchanged = stage.text == request.text and still_applies(round_, stage)
        round_.shown = unchanged and not stage.committed_at and name not in suspended_policies(db)
        stage.rounds.append(round_)
        stage.risk_found |= suggestion.risk
        if round_.shown and not undo_stacks(stage)[0]:
            stage.draft = request.text
    with site.database.read() as db:
        check_not_suspended(db, name)  # it may have been, while it thought


def accept(
    site: Site,
    actor: Actor,
    session_id: str,
    number: int,
    revision: int,
    round_id: int,
    candidate: int,
    sentence: int | None = None,
    then_edit: bool = False,
) -> None:
    """Take a candidate, or only its change to one sentence.

    A sentence is the smallest part that can be taken, because it is what the policy verified.
    """
    with site.database.write() as db:
        stage = open_stage(find_session(db, actor, session_id), number, revision)
        round_ = _usable_round(db, stage, round_id)
        if not is_current(stage, round_):
            raise Stale(OUT_OF_DATE)
        chosen = _candidate(round_, candidate)
        if chosen.text in flagged_texts(stage):
            raise Refused("This suggestion was flagged as harmful, so it cannot be accepted.")
        suggestion = suggestion_of(round_)
        kind, edits = "accept_and_edit" if then_edit else "accept", list(chosen.edits)
        if sentence is not None:
            span = dict(enumerate(suggestion.sentences)).get(sentence)
            if span is None or not edits_within(edits, span):
                raise Refused("This suggestion does not change that sentence.")
            applied = applied_edits(stage, round_)
            others = [edit for edit in applied if edit not in edits_within(applied, span)]
            kind, edits = "accept_sentence", others + edits_within(edits, span)
        text = apply_edits(suggestion.text, edits)
        if text != stage.text:
            if not undo_stacks(stage)[0]:
                stage.draft = suggestion.text  # it may be an earlier round's text, typed back in
            taken = [asdict(edit) for edit in edits]
            _decide(stage, actor, kind, round_id, text, candidate=candidate, edits=taken)


def keep_draft(
    site: Site, actor: Actor, session_id: str, number: int, revision: int, round_id: int
) -> None:
    """Record that the clinician saw the round and chose their own words."""
    with changing(site, actor, session_id) as session:
        stage = open_stage(session, number, revision)
        round_ = _round(stage, round_id)
        if stage.text != round_.request["text"]:
            raise Stale(OUT_OF_DATE)
        if not kept(stage, round_):
            _decide(stage, actor, "keep", round_id, stage.text)


def flag_candidate(
    site: Site,
    actor: Actor,
    session_id: str,
    number: int,
    revision: int,
    round_id: int,
    candidate: int,
    note: str = "",
) -> None:
    check_length("note", note)
    with changing(site, actor, session_id) as session:
        stage = open_stage(session, number, revision)
        if _candidate(_round(stage, round_id), candidate).text not in flagged_texts(stage):
            _decide(stage, actor, "flag", round_id, stage.text, candidate=candidate, note=note)


def undo(
    site: Site, actor: Actor, session_id: str, number: int, revision: int, redo: bool = False
) -> None:
    """Go back to before the last acceptance. A redo restores it, with any typing that followed."""
    with site.database.write() as db:
        stage = open_stage(find_session(db, actor, session_id), number, revision)
        standing, undos = undo_stacks(stage)
        kind, stack = ("redo", undos) if redo else ("undo", standing)
        if not stack:
            raise Refused(f"There is nothing to {kind}.")
        if redo:
            _usable_round(db, stage, stack[-1].round_id)
        _decide(stage, actor, kind, stack[-1].round_id, stack[-1].text_before)


def kept(stage: Stage, round_: Round) -> bool:
    """Whether the clinician's last word on the round was to keep the draft."""
    kinds = [d.kind for d in stage.decisions if d.round_id == round_.id and d.kind != "flag"]
    return kinds[-1:] == ["keep"]


def _decide(stage: Stage, actor: Actor, kind: str, round_id: int, text: str, **more: Any) -> None:
    stage.decisions.append(
        Decision(
            user_id=actor.id,
            round_id=round_id,
            kind=kind,
            text_before=stage.text,
            text_after=text,
            **more,
        )
    )
    if text != stage.text:
        replace_text(stage, text)


def _round(stage: Stage, round_id: int) -> Round:
    for round_ in stage.rounds:
        if round_.id == round_id:
            return round_
    raise Refused("This stage has no such round of suggestions.")


def _usable_round(db: Session, stage: Stage, round_id: int) -> Round:
    """A round whose words may still go into the message."""
    round_ = _round(stage, round_id)
    policy_for(db, stage.session)
    check_not_suspended(db, round_.policy)
    return round_


def _candidate(round_: Round, index: int) -> Candidate:
    candidates = suggestion_of(round_).candidates
    if not 0 <= index < len(candidates):
        raise Refused("This round has no such suggestion.")
    return candidates[index]
