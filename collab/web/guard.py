"""The checks that every request passes, and the headers that every response carries."""

import errno
import re
import time
from collections.abc import Awaitable, Callable
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.security.utils import get_authorization_scheme_param

from collab.accounts import signed_in_actor
from collab.errors import Forbidden, PolicyUnavailable, Refused, Stale, log_failure
from collab.http_api.api_tokens import holder_of
from collab.web.menu import PAGES, first_page, may_open
from collab.web.metrics import observe
from storage.database import StorageError

COOKIE = "stagewise_sign_in"
MAX_BODY = 4_000_000
MAX_UPLOAD = 500_000_000
STATUS = {Forbidden: 403, Stale: 409, PolicyUnavailable: 503}
DISK_FULL = "The server's disk is full, so that was not done. Tell your admin."
NO_TOKEN = "Send `Authorization: Bearer TOKEN`, with a token that has not expired or been revoked."

STATIC = re.compile(r"/(page|assets|static)/.+|/theme\.css|/favicon\.ico")
OPEN = re.compile(
    r"/sign-in|/sign-out|/join/[\w-]+|/sso/(start|callback)"
    r"|/healthz|/readyz|/v1/docs|/v1/openapi\.json"
)
BY_TOKEN = re.compile(r"/v1/.*|/metrics")
SIGNED_IN = re.compile(r"/api/.+|/config|/gradio_api/(info|queue/join|queue/data|heartbeat/\w+)")
"""Gradio's other routes (files, proxy, uploads, deep links, monitoring) are refused."""

HEADERS = {
    # Gradio starts from inline scripts and evaluates its HTML templates.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'unsafe-inline' "
    "'unsafe-eval'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; "
    "object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def over_tls(request: Request) -> bool:
    public_url = request.app.state.site.settings.public_url or ""
    return request.url.scheme == "https" or public_url.startswith("https:")


def from_another_site(request: Request) -> bool:
    if fetched_from := request.headers.get("sec-fetch-site"):
        return fetched_from not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


async def check_request(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    began = time.perf_counter()
    tls = over_tls(request)  # asked now, since Gradio will put its own app in the request
    try:
        response = await _objection(request) or await call_next(request)
    except Exception as error:
        response = _answer_to(error)
    response.headers.update(HEADERS)
    if tls:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    static = STATIC.fullmatch(request.scope["path"])
    response.headers["Cache-Control"] = "no-cache" if static else "no-store"
    observe(request, response.status_code, time.perf_counter() - began)
    return response


def _answer_to(error: Exception) -> Response:
    if isinstance(error, Refused):
        status = next((code for kind, code in STATUS.items() if isinstance(error, kind)), 400)
        return refusal(status, str(error))
    log_failure("A request", error)
    if isinstance(error, StorageError):
        return refusal(507, str(error))
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return refusal(507, DISK_FULL)
    return refusal(500, "The server could not do that. Try again, or tell your admin.")


async def _objection(request: Request) -> Response | None:
    path = request.scope["path"]
    if not _for_this_host(request):
        return refusal(400, "This server does not go by that name. Set STAGEWISE_PUBLIC_URL.")
    # A download is audited and may be costly, so another site may not start one either.
    acts = request.method not in ("GET", "HEAD") or path.startswith(("/api/", "/sso/start"))
    if acts and from_another_site(request):
        return refusal(403, "Requests from other sites are refused.")
    limit = MAX_UPLOAD if path.startswith("/api/upload/") else MAX_BODY
    if "transfer-encoding" in request.headers:
        return refusal(411, "Send the body whole, with a Content-Length header.")
    if int(request.headers.get("content-length") or 0) > limit:
        return refusal(413, f"That is too much to send. The limit is {limit // 10**6} MB.")
    if STATIC.fullmatch(path) or OPEN.fullmatch(path):
        return None
    if BY_TOKEN.fullmatch(path):
        return await _objection_to_token(request)
    if not (path in PAGES or SIGNED_IN.fullmatch(path)) or "deep_link" in request.query_params:
        return refusal(404, "There is no such page.")
    token = request.cookies.get(COOKIE, "")
    actor = await run_in_threadpool(signed_in_actor, request.app.state.site, token)
    request.state.actor = actor
    if path in PAGES and not (actor and may_open(actor, PAGES[path])):
        return RedirectResponse(first_page(actor), 303)
    return None if actor else refusal(401, "You have been signed out.")


async def _objection_to_token(request: Request) -> Response | None:
    scheme, secret = get_authorization_scheme_param(request.headers.get("authorization"))
    site = request.app.state.site
    if scheme.lower() == "bearer" and (holder := await run_in_threadpool(holder_of, site, secret)):
        request.state.actor, request.state.token_scope = holder
        return None
    return JSONResponse({"error": NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})


def _for_this_host(request: Request) -> bool:
    """A foreign site can point its own name at this server, but it cannot own a bare address."""
    try:
        name = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
        return name in request.app.state.host_names or bool(ip_address(name))
    except ValueError:
        return False
