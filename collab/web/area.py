"""What one part of the app adds to the server."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter


@dataclass(frozen=True)
class Page:
    """A page drawn by `static/<script>.js` and styled by `static/<script>.css`."""

    path: str
    title: str
    script: str
    roles: tuple[str, ...]
    """Who may open it. The use cases, not the page, decide who may do what."""
    in_menu: bool = True


@dataclass(frozen=True)
class Area:
    pages: tuple[Page, ...] = ()
    use_cases: tuple[Callable[..., Any], ...] = ()
    """Each takes the site and the actor, and is served at `POST /api/<its name>`."""
    router: APIRouter = field(default_factory=APIRouter)
    """Routes that are not JSON: uploads under `/api/upload/`, downloads under `/api/download/`."""
