"""Writing a stage: saving as it is typed, committing it, and amending it afterwards.

Each change names the revision it was based on, and is refused if the stage has moved on.
"""

from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy import select, update

from collab.access import Actor, changing
from collab.decisions import grown_from
from collab.errors import Refused, Stale
from collab.phq9 import Phq9
from collab.policies import NO_POLICY
from collab.policies.screening import screen_later
from collab.policies.serving import in_background
from collab.policies.state import PolicyState
from collab.requests import check_length, check_message, request_for
from collab.sessions import close, open_next_stage
from collab.site import Site
from storage.tables.core import Amendment, EditSession, Stage, now

MAX_SAVED = 200_000
"""Text too long to commit is still saved, up to this length, so that it can be cut down later."""
BETWEEN_STAGES = timedelta(days=7)
CHANGED_ELSEWHERE = "This stage was changed in another tab, or by a colleague."


class Work(BaseModel):
    """What the clinician has entered for the open stage."""

    text: str = ""
    context: str = ""
    phq9: Phq9 = Phq9()
    locked: list[Annotated[str, Field(min_length=1)]] = []


def save_stage(
    site: Site,
    actor: Actor,
    session_id: str,
    number: int,
    work: Work,
    revision: int,
    next_revision: int,
    tab: str,
) -> None:
    """Save `work` as `next_revision`.

    A tab may build on its own saves before it has heard back about them, so a last save as the
    page closes, or a retry after a lost reply, is no conflict.
    """
    check_length("message", work.text, MAX_SAVED)
    check_length("context", work.context, MAX_SAVED)
    with changing(site, actor, session_id) as session:
        stage = _numbered(session, number)
        open_stage(session, number, stage.revision if stage.writer == tab else revision)
        if next_revision <= stage.revision:
            return
        stage.text, stage.context, stage.locked = work.text, work.context, work.locked
        stage.phq9 = work.phq9.model_dump(exclude_none=True)
        stage.revision, stage.writer = next_revision, tab
        stage.first_typed_at = stage.first_typed_at or now()


def commit_stage(
    site: Site, actor: Actor, session_id: str, number: int, revision: int, sent: bool = True
) -> None:
    """Fix the stage's final text, then open the next stage or finish the plan."""
    with changing(site, actor, session_id) as session:
        stage = _numbered(session, number)
        if stage.committed_at and (stage.revision, stage.sent) == (revision, sent):
            return
        open_stage(session, number, revision)
        check_message(stage.text, stage.context)
        Phq9(**stage.phq9).check()
        stage.draft = stage.draft or stage.text
        stage.committed_at, stage.sent, stage.author_id = now(), sent, actor.id
        stage.planned_stages, stage.cautions = session.planned_stages, session.patient.cautions
        session.due_on = date.today() + BETWEEN_STAGES
        if number == session.planned_stages:
            close(session, "finished")
        else:
            open_next_stage(session)
    screen_later(site, session_id, number)
    score_finals(site)


def amend_stage(
    site: Site,
    actor: Actor,
    session_id: str,
    number: int,
    revision: int,
    text: str,
    sent: bool,
    reason: str = "",
) -> None:
    """Correct a committed stage. What it said before is kept."""
    check_message(text)
    check_length("reason", reason)
    with changing(site, actor, session_id) as session:
        stage = _numbered(session, number)
        if not stage.committed_at:
            raise Refused("Only a committed stage can be amended.")
        if (stage.text, stage.sent) == (text, sent):
            return
        if stage.revision != revision:
            raise Stale(f"{CHANGED_ELSEWHERE} Copy your text, then reload the page.")
        stage.amendments.append(
            Amendment(user_id=actor.id, old_text=stage.text, old_sent=stage.sent, reason=reason)
        )
        replace_text(stage, text)
        stage.sent, stage.final_q, stage.final_q_fingerprint = sent, None, None
    score_finals(site)


def open_stage(session: EditSession, number: int, revision: int) -> Stage:
    """The stage being written, provided that it is still as the caller last saw it."""
    stage = _numbered(session, number)
    if stage.committed_at or session.status != "open" or stage.revision != revision:
        raise Stale(CHANGED_ELSEWHERE)
    return stage


def replace_text(stage: Stage, text: str) -> None:
    stage.text, stage.revision, stage.writer = text, stage.revision + 1, None


def score_finals(site: Site) -> None:
    """In the background, have each session's policy find the Q of sent finals that lack one."""
    site.policy.later(partial(_score_finals, site))


def _score_finals(site: Site) -> None:
    unscored = (
        select(Stage.id, EditSession).join(Stage.session).where(EditSession.policy != NO_POLICY)
    )
    unscored = unscored.where(Stage.sent.is_(True), Stage.final_q.is_(None))
    with site.database.read() as db:
        state = PolicyState(db)
        stages = db.execute(unscored.where(Stage.revision > 0))  # 0 means imported
        waiting = sorted((state.serving(session), stage_id) for stage_id, session in stages)
    for name, stage_id in waiting:
        if name not in state.suspended and name not in site.policy.failures:
            with suppress(Refused):
                _score_final(site, name, stage_id)


def _score_final(site: Site, name: str, stage_id: int) -> None:
    """The stage may be amended or erased at any point."""
    with site.database.read() as db:
        if (stage := db.get(Stage, stage_id)) is None:
            return
        request = request_for(stage, grown_from(stage))
        unchanged = update(Stage).filter_by(
            session_id=stage.session_id, number=stage.number, revision=stage.revision
        )
    with in_background(site, name) as policy:
        q = policy.score(request)
    with site.database.write() as db:
        db.execute(unchanged.values(final_q=q, final_q_fingerprint=policy.fingerprint))


def _numbered(session: EditSession, number: int) -> Stage:
    if not 1 <= number <= len(session.stages):
        raise Refused("This session has no such stage.")
    return session.stages[number - 1]
