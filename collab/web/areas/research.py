"""The Research page, and how it reaches its use cases."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ValidationError

from collab import tasks
from collab.access import require
from collab.errors import Refused
from collab.export import EVERYTHING, companions, export, export_summary
from collab.research import browse, importing, overview, snapshots
from collab.research.formats import FORMATS, format_name
from collab.research.incoming import Options
from collab.research.selection import Selection
from collab.web.area import Area, Page
from collab.web.transfer import download, uploaded

ROLES = ("admin", "researcher")
router = APIRouter()


class Wanted(BaseModel):
    format: str = "csv"
    selection: Selection = EVERYTHING
    identified: bool = False
    snapshot: str | None = None


@router.post("/api/upload/preview_trajectories")
async def preview_trajectories(request: Request, ending: str = "", options: str = "{}") -> Any:
    return await _with_file(importing.preview_file, request, ending, options)


@router.post("/api/upload/import_trajectories")
async def import_trajectories(request: Request, ending: str = "", options: str = "{}") -> Any:
    return await _with_file(importing.import_file, request, ending, options)


@router.post("/api/download/trajectories")
async def download_trajectories(request: Request) -> Response:
    """A zip of the export's three files. The `X-Summary` header says what they hold."""
    site, actor = request.app.state.site, request.state.actor
    require(actor, *ROLES)
    wanted = _parsed(Wanted, await request.body())
    name = format_name(Path(), wanted.format)
    summary: list[str] = []

    def write(archive: Path) -> None:
        out = archive.with_suffix(FORMATS[name].ending)
        manifest = export(
            site, actor, out, wanted.selection, name, wanted.identified, wanted.snapshot
        )
        summary.extend(export_summary(manifest))
        with ZipFile(archive, "w", ZIP_DEFLATED, compresslevel=1) as packed:
            for path in (out, *companions(out)):
                packed.write(path, path.name)

    response = await run_in_threadpool(download, request, f"stagewise-{name}.zip", write)
    response.headers["X-Summary"] = json.dumps(summary)
    return response


async def _with_file(
    use_case: Callable[..., Any], request: Request, ending: str, options: str
) -> Any:
    site, actor = request.app.state.site, request.state.actor
    require(actor, *ROLES)
    async with uploaded(request, ending) as path:
        return await run_in_threadpool(use_case, site, actor, path, _parsed(Options, options))


def _parsed(model: type[BaseModel], text: str | bytes) -> Any:
    try:
        return model.model_validate_json(text)
    except ValidationError:
        raise Refused("A choice is not valid. Check the dates, or reload the page.") from None


AREA = Area(
    pages=(Page("/research", "Research", "research/research", ROLES),),
    use_cases=(
        *(overview.research_choices, overview.research_overview),
        *(browse.research_sessions, browse.replay_session),
        *(snapshots.lock_snapshot, snapshots.list_snapshots, tasks.define_task),
    ),
    router=router,
)
