"""The annotator's page and the researcher's, and how they reach their use cases."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from collab.access import Actor
from collab.errors import Refused
from collab.ratings import annotating, logged, reports, studies, versions, views
from collab.ratings import uploaded as uploaded_items
from collab.ratings.design import require_researcher
from collab.ratings.items import Sample
from collab.ratings.layout import Report, report_tables
from collab.site import Site
from collab.web.area import Area, Page
from collab.web.transfer import download, uploaded

router = APIRouter()


def _for_the_page(report: Report) -> Report:
    return {
        "tables": [asdict(table) for table in report_tables(report)],
        "counts": [[name, system["counts"]] for name, system in report["systems"].items()],
        "notes": report["notes"],
    }


def study_report(site: Site, actor: Actor, study_id: str) -> Report:
    return _for_the_page(reports.study_report(site, actor, study_id))


@router.post("/api/upload/ratings_report")
async def ratings_report(
    request: Request, ending: str = "", questions: str = "", repeats: bool = False
) -> Report:
    require_researcher(actor := request.state.actor)
    named = [name for name in questions.split(",") if name.strip()]
    async with uploaded(request, ending) as path:
        report = await run_in_threadpool(reports.table_report, actor, path, named, repeats)
        return _for_the_page(report)


@router.post("/api/upload/table_systems")
async def table_systems(request: Request, ending: str = "") -> Report:
    require_researcher(actor := request.state.actor)
    async with uploaded(request, ending) as path:
        return await run_in_threadpool(uploaded_items.table_systems, actor, path)


@router.post("/api/upload/draw_from_table")
async def draw_from_table(
    request: Request, ending: str = "", study_id: str = "", sample: str = ""
) -> Report:
    require_researcher(actor := request.state.actor)
    try:
        wanted = Sample.model_validate_json(sample)
    except ValidationError:
        raise Refused("Give the sample's size and seed as whole numbers.") from None
    async with uploaded(request, ending) as path:
        site = request.app.state.site
        await run_in_threadpool(uploaded_items.draw_from_table, site, actor, study_id, path, wanted)
        return {}


@router.post("/api/download/ratings")
def download_ratings(
    request: Request,
    study_id: Annotated[str, Body()] = "",
    history: Annotated[bool, Body()] = False,
) -> Response:
    site, actor = request.app.state.site, request.state.actor
    name = "rating-history.csv" if history else "ratings.csv"
    return download(
        request, name, lambda path: reports.export_ratings(site, actor, study_id, path, history)
    )


AREA = Area(
    pages=(
        Page("/rate", "Rate", "ratings/rate", ("annotator",)),
        Page("/studies", "Studies", "ratings/studies", ("researcher",)),
    ),
    use_cases=(
        *(annotating.rating_queue, annotating.rating_brief, annotating.begin_rating),
        *(annotating.output_to_rate, annotating.save_answer),
        *(views.list_studies, views.study_view, study_report),
        *(studies.create_study, studies.design_study, logged.draw_from_log, versions.run_policies),
        *(studies.open_study, studies.reassign_outputs, studies.close_study, studies.delete_study),
    ),
    router=router,
)
