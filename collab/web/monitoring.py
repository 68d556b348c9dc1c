"""What an operator watches: health, readiness and metrics."""

import shutil
from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy.exc import SQLAlchemyError

from collab.access import require
from collab.policies.serving import standing
from collab.policies.state import PolicyState
from collab.site import Site
from collab.web.metrics import DISK_FREE, MODEL_READY
from collab.web.v1.plumbing import Caller, holding
from storage.database import StorageError

router = APIRouter()


@router.api_route("/healthz", methods=["GET", "HEAD"])
async def health() -> dict[str, str]:
    return {"server": "running"}


@router.api_route("/readyz", methods=["GET", "HEAD"])
def readiness(request: Request) -> Response:
    try:  # the database names the policy, so this tries both
        parts = {"database": "ready", "model": _model_state(request.app.state.site)}
    except (SQLAlchemyError, StorageError):
        parts = {"database": "failed", "model": "unknown"}
    return JSONResponse(parts, 200 if set(parts.values()) == {"ready"} else 503)


@router.api_route("/metrics", methods=["GET", "HEAD"])
def metrics(caller: Annotated[Caller, holding("full", "metrics")]) -> Response:
    site, actor = caller
    require(actor, "admin")
    MODEL_READY.set(_model_state(site) == "ready")
    DISK_FREE.set(shutil.disk_usage(site.home).free)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


def _model_state(site: Site) -> str:
    """An idle policy counts as ready: it loads when it is asked."""
    with site.database.read() as db:
        state = standing(site, PolicyState(db), site.policy.usual())["state"]
    return "ready" if state == "idle" else state
