"""The checks that every request passes, and the headers that every response carries."""

import re
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, RedirectResponse

from collab.accounts import signed_in_actor
from collab.errors import log_failure
from collab.web.areas import AREA_PAGES

COOKIE = "stagewise_sign_in"
MAX_BODY = 4_000_000
MAX_UPLOAD = 500_000_000

STATIC = re.compile(r"/(page|assets|static)/.+|/theme\.css|/favicon\.ico")
OPEN = re.compile(r"/sign-in|/sign-out|/join/[\w-]+")
PAGES = re.compile("|".join(["/", "/library", *(page.path for page in AREA_PAGES)]))
SIGNED_IN = re.compile(r"/api/.+|/config|/gradio_api/(info|queue/join|queue/data|heartbeat/\w+)")
"""Gradio's other routes (files, proxy, uploads, deep links, monitoring) are refused."""

HEADERS = {
    # Gradio starts from inline scripts and evaluates its HTML templates.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'unsafe-inline' "
    "'unsafe-eval'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; "
    "object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


async def check_request(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    try:
        response = await _objection(request) or await call_next(request)
    except Exception as error:
        log_failure("A request", error)
        response = refusal(500, "The server could not do that. Try again, or tell your admin.")
    response.headers.update(HEADERS)
    static = STATIC.fullmatch(request.scope["path"])
    response.headers["Cache-Control"] = "no-cache" if static else "no-store"
    return response


async def _objection(request: Request) -> Response | None:
    path = request.scope["path"]
    if request.method not in ("GET", "HEAD"):
        if _from_another_site(request):
            return refusal(403, "Requests from other sites are refused.")
        length = request.headers.get("content-length")
        limit = MAX_UPLOAD if path.startswith("/api/upload/") else MAX_BODY
        if "transfer-encoding" in request.headers or int(length or 0) > limit:
            return refusal(413, "That is too much text to save. Shorten it.")
    if STATIC.fullmatch(path) or OPEN.fullmatch(path):
        return None
    if (
        not (PAGES.fullmatch(path) or SIGNED_IN.fullmatch(path))
        or "deep_link" in request.query_params
    ):
        return refusal(404, "There is no such page.")
    token = request.cookies.get(COOKIE, "")
    request.state.actor = await run_in_threadpool(signed_in_actor, request.app.state.site, token)
    if request.state.actor:
        return None
    if PAGES.fullmatch(path):
        return RedirectResponse("/sign-in", 303)
    return refusal(401, "You have been signed out.")


def _from_another_site(request: Request) -> bool:
    if fetched_from := request.headers.get("sec-fetch-site"):
        return fetched_from not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")
