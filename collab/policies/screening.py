"""Looking for signs of risk in a session that gets no suggestions.

Elsewhere each round does this, and no patient may lose the prompt by their arm of a trial.
"""

from contextlib import suppress
from functools import partial

from sqlalchemy import select, update

from collab.access import Actor, find_session
from collab.errors import PolicyUnavailable
from collab.policies import NO_POLICY
from collab.policies.serving import in_background
from collab.policies.state import PolicyState
from collab.requests import MAX_CONTEXT
from collab.site import Site
from storage.tables.core import Stage


def screen_context(site: Site, actor: Actor, session_id: str, number: int) -> None:
    """Have the task's active policy read the stage's context now, if it can."""
    with site.database.read() as db:
        find_session(db, actor, session_id)
    _screen(site, session_id, number, background=False)


def screen_later(site: Site, session_id: str, number: int) -> None:
    site.policy.later(partial(_screen, site, session_id, number, background=True))


def _screen(site: Site, session_id: str, number: int, background: bool) -> None:
    which = {"session_id": session_id, "number": number}
    with site.database.read() as db:
        stage, state = db.scalar(select(Stage).filter_by(**which)), PolicyState(db)
        if stage is None or stage.risk_found or not stage.context.strip():
            return
        name, context = state.active(stage.session.task), stage.context[:MAX_CONTEXT]
        advised = state.serving(stage.session) not in (NO_POLICY, *state.suspended)
    if advised or name in state.suspended:
        return
    with suppress(PolicyUnavailable):
        with in_background(site, name) if background else site.policy.turn(name) as policy:
            found = policy.judges_risk(context)
        if found:
            with site.database.write() as db:
                db.execute(update(Stage).filter_by(**which).values(risk_found=True))
