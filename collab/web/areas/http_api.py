"""The HTTP API, its tokens, and what an operator watches."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from collab.http_api.api_tokens import create_token, list_tokens, revoke_token, token_choices
from collab.web import monitoring
from collab.web.area import Area
from collab.web.v1 import reference, routes

METHODS = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]

router = APIRouter()
for part in (routes, reference, monitoring):
    router.include_router(part.router)


@router.api_route("/v1/{rest:path}", methods=METHODS)
async def no_such_route() -> Response:
    """Gradio would otherwise answer with a page."""
    return JSONResponse({"error": "There is no such route. See /v1/docs."}, 404)


AREA = Area(use_cases=(token_choices, create_token, list_tokens, revoke_token), router=router)
