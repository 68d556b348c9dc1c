"""How the Co-edit component reaches the use cases.

These are plain routes, not Gradio events, because the page must save as it closes and must tell
an expired sign-in from a conflict or a stopped server.
"""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.encoders import jsonable_encoder
from fastapi.responses import JSONResponse
from pydantic import ConfigDict, ValidationError, validate_call

from collab import outcomes, sessions, stages, suggestions, views
from collab.access import Actor
from collab.policies.serving import standing
from collab.policies.state import PolicyState
from collab.requests import MAX_CONTEXT
from collab.site import Site
from collab.tasks import task_names
from collab.web.areas import AREAS
from collab.web.guard import refusal
from collab.web.menu import menu
from models.policy.suggestion import CAUTIONS, MAX_CHARACTERS
from models.text.phq9 import ITEMS


def about(site: Site, actor: Actor) -> views.View:
    """Who is signed in, the state of the model, and the constants that the page needs."""
    with site.database.read() as db:
        tasks, policy = task_names(db), standing(site, PolicyState(db), site.policy.usual())
    return {
        "tasks": tasks,
        "user": {"name": actor.name, "roles": sorted(actor.roles)},
        "pages": [[page.path, page.title] for page in menu(actor)],
        "policy_state": policy["state"],
        "policy_failure": site.policy.failures.get(policy["name"], ""),
        "limits": {"text": MAX_CHARACTERS, "context": MAX_CONTEXT},
        "cautions": CAUTIONS,
        "phq9_items": ITEMS,
    }


_USE_CASES: tuple[Callable[..., Any], ...] = (
    *(about, views.caseload, views.session_view),
    *(sessions.start_session, sessions.plan_session, sessions.end_session, sessions.set_caution),
    *(stages.save_stage, stages.commit_stage, stages.amend_stage),
    *(suggestions.ask, suggestions.accept, suggestions.keep_draft),
    *(suggestions.flag_candidate, suggestions.undo),
    outcomes.record_outcome,
    *(use_case for area in AREAS for use_case in area.use_cases),
)
_checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))
ACTIONS = {use_case.__name__: _checked(use_case) for use_case in _USE_CASES}

router = APIRouter()


@router.post("/api/{action}")
async def act(action: str, request: Request) -> Response:
    """Run a use case on the JSON body. One that changes a session answers with it."""
    if action not in ACTIONS:
        return refusal(404, "There is no such action.")
    try:
        arguments = dict(await request.json())
    except (TypeError, ValueError):
        return refusal(400, "The request must be a JSON object.")
    site, actor = request.app.state.site, request.state.actor
    return await run_in_threadpool(_run, ACTIONS[action], site, actor, arguments)


def _run(use_case: Callable[..., Any], site: Site, actor: Actor, given: dict[str, Any]) -> Response:
    try:
        result = use_case(site, actor, **given)
        if result is None:
            session_id = given.get("session_id")
            result = views.session_view(site, actor, session_id) if session_id else {}
    except ValidationError as error:
        field = str(error.errors()[0]["loc"][-1]).replace("_", " ")
        return refusal(400, f"The value of “{field}” is missing or not valid.")
    return JSONResponse(jsonable_encoder(result))
