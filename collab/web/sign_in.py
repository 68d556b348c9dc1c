"""Signing in and out, and one-time links: plain forms that stand in front of the Gradio app."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.templating import Jinja2Templates

from collab import accounts, sign_ins
from collab.errors import Refused
from collab.passwords import MIN_PASSWORD
from collab.web.guard import COOKIE, over_tls
from storage.database import StorageError

Field = Annotated[str, Form()]

router = APIRouter()
_templates = Jinja2Templates(Path(__file__).parent / "templates")


@router.get("/sign-in")
def sign_in_form(request: Request) -> Response:
    return form(request, "sign-in")


@router.post("/sign-in")
def sign_in(request: Request, name: Field = "", password: Field = "") -> Response:
    try:
        site = request.app.state.site
        return admitted(request, sign_ins.sign_in(site, name, password, address_of(request)))
    except (Refused, StorageError) as refusal:
        return form(request, "sign-in", name, str(refusal))


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    sign_ins.sign_out(request.app.state.site, request.cookies.get(COOKIE, ""))
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(COOKIE)
    return response


@router.get("/join/{token}")
def join_form(request: Request, token: str) -> Response:
    return _join_form(request, token)


@router.post("/join/{token}")
def join(request: Request, token: str, name: Field = "", password: Field = "") -> Response:
    try:
        site = request.app.state.site
        return admitted(request, accounts.redeem_link(site, token, name, password))
    except (Refused, StorageError) as refusal:
        return _join_form(request, token, name, str(refusal))


def _join_form(request: Request, token: str, name: str = "", error: str = "") -> Response:
    try:
        owner = accounts.link_owner(request.app.state.site, token)
    except Refused as refusal:
        return form(request, "sign-in", error=str(refusal))
    return form(request, "password" if owner else "first-admin", owner or name, error)


def form(request: Request, kind: str, name: str = "", error: str = "") -> Response:
    fields = {
        "form": kind,
        "name": name,
        "error": error,
        "shortest": MIN_PASSWORD,
        "sso": bool(request.app.state.site.settings.oidc_issuer),
        "link": request.path_params.get("token") if kind == "password" else "",
    }
    return _templates.TemplateResponse(request, "account.html", fields, 400 if error else 200)


def admitted(request: Request, token: str) -> Response:
    response = RedirectResponse("/", 303)
    response.set_cookie(COOKIE, token, httponly=True, samesite="lax", secure=over_tls(request))
    return response


def address_of(request: Request) -> str:
    """Uvicorn takes it from X-Forwarded-For when the proxy is on this machine."""
    return request.client.host if request.client else ""
