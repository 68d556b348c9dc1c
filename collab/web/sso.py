"""Single sign-on by OpenID Connect: the code flow with state, nonce and PKCE, through Authlib."""

import logging

from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.middleware.sessions import SessionMiddleware

from collab.errors import Refused
from collab.sign_ins import sign_in_by_provider
from collab.site import Site
from collab.web.sign_in import address_of, admitted, form
from storage.tables.core import SiteValue

FLOW_SECONDS = 600


def add_to(app: FastAPI, site: Site) -> None:
    settings = site.settings
    issuer, secret = str(settings.oidc_issuer), settings.oidc_client_secret
    provider = OAuth().register(
        "provider",
        client_id=settings.oidc_client_id,
        client_secret=secret and secret.get_secret_value(),
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid", "code_challenge_method": "S256"},
    )
    router = APIRouter(prefix="/sso")

    @router.get("/start")
    async def start(request: Request, link: str = "") -> Response:
        request.session.clear()
        request.session["link"] = link
        here = settings.public_url or str(request.base_url).rstrip("/")
        try:
            return await provider.authorize_redirect(request, f"{here}/sso/callback")
        except Exception as error:
            return _failed(request, error)

    @router.get("/callback")
    async def callback(request: Request) -> Response:
        try:
            claims = (await provider.authorize_access_token(request))["userinfo"]
        except Exception as error:
            return _failed(request, error)
        link = request.session.pop("link", "")
        try:
            token = await run_in_threadpool(
                sign_in_by_provider, site, claims["iss"], claims["sub"], link, address_of(request)
            )
        except Refused as refusal:
            return form(request, "sign-in", error=str(refusal))
        return admitted(request, token)

    app.include_router(router)
    with site.database.read() as db:
        key = db.get_one(SiteValue, "cookie_key").value
    app.add_middleware(
        SessionMiddleware,
        secret_key=key,
        session_cookie="stagewise_sso",
        path="/sso",
        max_age=FLOW_SECONDS,
        https_only=(settings.public_url or "").startswith("https:"),
    )


def _failed(request: Request, error: Exception) -> Response:
    """No patient text passes this way, so the admin may read the cause."""
    logging.getLogger("stagewise").error("Single sign-on failed: %.300r", error)
    message = "Single sign-on did not succeed. Try again, or tell your admin."
    return form(request, "sign-in", error=message)
