"""What every route that a token opens has in common."""

from codecs import BOM_UTF8
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic_core import from_json

from collab.access import Actor
from collab.errors import Forbidden, Refused
from collab.http_api.api_tokens import Scope
from collab.site import Site

Caller = tuple[Site, Actor]
NOT_JSON = "The body must be a JSON object in UTF-8, with `Content-Type: application/json`."
_BEARER = HTTPBearer(scheme_name="token")


def holding(*scopes: Scope) -> Any:
    """The site and the actor, if the token that the guard let in has one of the scopes."""

    async def caller(request: Request, _documented: Annotated[object, Depends(_BEARER)]) -> Caller:
        if request.state.token_scope not in scopes:
            raise Forbidden(f"This needs a token with the scope {' or '.join(scopes)}.")
        return request.app.state.site, request.state.actor

    return Depends(caller)


Full = Annotated[Caller, holding("full")]
Messaging = Annotated[Caller, holding("full", "messaging")]


class Route(APIRoute):
    """Refuses bad input in our own form, since FastAPI's quotes the input."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            _check_json(await request.body())
            try:
                return await handle(request)
            except RequestValidationError as error:
                raise Refused(_explained(error.errors()[0])) from None

        return checked


def _check_json(body: bytes) -> None:
    """Python's parser would let through half a surrogate pair, which cannot be stored."""
    try:
        from_json(body.removeprefix(BOM_UTF8) or b"{}")
    except ValueError:
        raise Refused(NOT_JSON) from None


def _explained(error: dict[str, Any]) -> str:
    place = ".".join(map(str, error["loc"][1:]))
    return f"`{place}`: {error['msg']}." if place else NOT_JSON
