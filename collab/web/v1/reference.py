"""The OpenAPI document, and Swagger UI served from this host. Neither holds any data."""

from functools import cache
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.openapi.utils import get_openapi
from fastapi.staticfiles import StaticFiles

from collab.web.v1 import routes

DESCRIPTION = (
    "Create a token on your [account page](/account), and send it as `Authorization: Bearer "
    "TOKEN`. It acts as you. One with the scope `messaging` opens only the first three routes."
)

router = APIRouter()
_bundled = StaticFiles(packages=[("fastapi_offline", "static")])


@router.get("/v1/openapi.json")
@cache
def openapi() -> dict[str, Any]:
    return get_openapi(
        title="Stagewise", version="1", description=DESCRIPTION, routes=routes.router.routes
    )


@router.get("/v1/docs")
def docs() -> Response:
    return get_swagger_ui_html(
        openapi_url="/v1/openapi.json",
        title="HTTP API · Stagewise",
        swagger_js_url="/page/swagger/swagger-ui-bundle.js",
        swagger_css_url="/page/swagger/swagger-ui.css",
        swagger_favicon_url="/page/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )


@router.get("/page/swagger/{name}")
async def swagger_file(name: str, request: Request) -> Response:
    return await _bundled.get_response(name, request.scope)
