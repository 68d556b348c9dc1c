"""The routes. Each docstring is the route's description in the OpenAPI document."""

from hashlib import sha256
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from collab import sessions, stages, suggestions, views
from collab.access import Actor
from collab.http_api.reports import report_outcomes
from collab.http_api.rounds import ask_for_round
from collab.policies.screening import screen_context
from collab.site import Site
from collab.web.areas.research import download_trajectories
from collab.web.v1 import shapes
from collab.web.v1.plumbing import Full, Messaging, Route

STAGE = "/sessions/{session_id}/stages/{number}"
ZIP = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

router = APIRouter(
    prefix="/v1",
    route_class=Route,
    generate_unique_id_function=lambda route: route.name,
    responses={
        "4XX": {"model": shapes.Error, "description": "Refused. The message says why."},
        "5XX": {"model": shapes.Error, "description": "Not possible now. Try again later."},
    },
)


@router.get("/sessions", tags=["messaging"])
def list_sessions(
    caller: Messaging, wanted: Annotated[shapes.Filter, Query()]
) -> list[shapes.Summary]:
    """Your own sessions and those shared with you, the one due soonest first."""
    return [shapes.Summary(**each) for each in views.caseload(*caller, **wanted.model_dump())]


@router.get("/sessions/{session_id}/plan", tags=["messaging"])
def get_plan(caller: Messaging, session_id: str) -> shapes.Plan:
    """The messages that the clinician has committed for the patient, as they now stand."""
    return shapes.Plan(**_view(*caller, session_id))


@router.post("/sessions/{session_id}/outcomes", tags=["messaging"])
def post_outcomes(caller: Messaging, session_id: str, report: shapes.Report) -> shapes.Plan:
    """Record all the measures or none. Safe to repeat: a later entry is never undone."""
    report_outcomes(*caller, session_id, report.measures, report.corrects)
    return get_plan(caller, session_id)


@router.post("/sessions", tags=["writing"])
def open_session(caller: Full, new: shapes.NewSession) -> shapes.Session:
    """Start a session, or return the one that is open for this patient and task."""
    session_id = sessions.start_session(
        *caller, new.patient, new.planned_stages, new.task, new.trial_consent
    )
    return get_session(caller, session_id)


@router.get("/sessions/{session_id}", tags=["writing"])
def get_session(caller: Full, session_id: str) -> shapes.Session:
    """The plan, and the stage that is being written."""
    return shapes.Session(**_view(*caller, session_id))


@router.patch(STAGE, tags=["writing"])
def save_draft(caller: Full, session_id: str, number: int, draft: shapes.Draft) -> shapes.Session:
    """Change the open stage's message, context or PHQ-9."""
    held = views.session_view(*caller, session_id)["open_stage"]
    given = draft.model_dump(exclude_none=True)
    work = stages.Work(**(held["work"] if held else {}) | given)
    # As a tab may build on its own saves, a repeat of this very request is no conflict.
    tab = sha256(draft.model_dump_json().encode()).hexdigest()[:16]
    stages.save_stage(*caller, session_id, number, work, draft.revision, draft.revision + 1, tab)
    if draft.context:
        screen_context(*caller, session_id, number)
    return get_session(caller, session_id)


@router.post(f"{STAGE}/suggest", tags=["writing"])
def suggest(caller: Full, session_id: str, number: int, seen: shapes.Change) -> shapes.Round:
    """Ask the session's policy to refine the saved message. It is logged, and not applied.

    Refused while the policy is suspended, and in a trial's arm with no suggestions.
    """
    return shapes.Round(**ask_for_round(*caller, session_id, number, seen.revision))


@router.post(f"{STAGE}/accept", tags=["writing"])
def accept_candidate(
    caller: Full, session_id: str, number: int, choice: shapes.Acceptance
) -> shapes.Session:
    """Put the candidate that the clinician chose in place of the message."""
    suggestions.accept(*caller, session_id, number, **choice.model_dump())
    return get_session(caller, session_id)


@router.post(f"{STAGE}/commit", tags=["writing"])
def commit(caller: Full, session_id: str, number: int, final: shapes.Commit) -> shapes.Session:
    """Fix the message, then open the next stage or finish the session."""
    stages.commit_stage(*caller, session_id, number, final.revision, final.sent)
    return get_session(caller, session_id)


@router.post(
    "/export", tags=["research"], response_class=Response, responses={200: {"content": ZIP}}
)
async def export(caller: Full, wanted: shapes.Export, request: Request) -> Response:
    """A zip of the data, its codebook and its manifest. Only an admin gets identified text."""
    return await download_trajectories(request)


def _view(site: Site, actor: Actor, session_id: str) -> views.View:
    view = views.session_view(site, actor, session_id)
    stage = view["open_stage"]
    return view | {
        "messages": [committed for committed in view["stages"] if committed["sent"]],
        "open_stage": stage and stage | stage["work"],
    }
