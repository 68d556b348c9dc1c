"""Signing in and out, and one-time links: plain forms that stand in front of the Gradio app."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.templating import Jinja2Templates

from collab import accounts
from collab.errors import Refused
from collab.web.guard import COOKIE

Field = Annotated[str, Form()]

router = APIRouter()
_templates = Jinja2Templates(Path(__file__).parent / "templates")


@router.get("/sign-in")
def sign_in_form(request: Request) -> Response:
    return _form(request, "sign-in")


@router.post("/sign-in")
def sign_in(request: Request, name: Field = "", password: Field = "") -> Response:
    try:
        return _admitted(request, accounts.sign_in(request.app.state.site, name, password))
    except Refused as refusal:
        return _form(request, "sign-in", name, str(refusal))


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    accounts.sign_out(request.app.state.site, request.cookies.get(COOKIE, ""))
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
        return _admitted(request, accounts.redeem_link(site, token, name, password))
    except Refused as refusal:
        return _join_form(request, token, name, str(refusal))


def _join_form(request: Request, token: str, name: str = "", error: str = "") -> Response:
    try:
        owner = accounts.link_owner(request.app.state.site, token)
    except Refused as refusal:
        return _form(request, "sign-in", error=str(refusal))
    return _form(request, "password" if owner else "first-admin", owner or name, error)


def _form(request: Request, form: str, name: str = "", error: str = "") -> Response:
    fields = {"form": form, "name": name, "error": error, "shortest": accounts.MIN_PASSWORD}
    return _templates.TemplateResponse(request, "account.html", fields, 400 if error else 200)


def _admitted(request: Request, token: str) -> Response:
    public_url = request.app.state.site.settings.public_url or ""
    secure = request.url.scheme == "https" or public_url.startswith("https:")
    response = RedirectResponse("/", 303)
    response.set_cookie(COOKIE, token, httponly=True, samesite="lax", secure=secure)
    return response
