"""What the researcher's pages show of studies."""

from dataclasses import asdict
from functools import partial
from typing import Any

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from collab.access import Actor
from collab.privacy.masking import PAGE_READINGS
from collab.privacy.missed import Hide, hiding_missed
from collab.ratings.blinding import is_blind, unblind
from collab.ratings.design import annotators, find_study, item_allows, require_researcher
from collab.ratings.logged import LOGGED_SYSTEMS
from collab.ratings.progress import RaterProgress, assignments, rater_progress
from collab.ratings.remarks import redacting
from collab.ratings.versions import awaiting, policy_systems
from collab.site import Site
from collab.tasks import task_names
from storage.tables.core import User
from storage.tables.ratings import Assignment, Study, StudyItem, StudyOutput

View = dict[str, Any]

PREVIEWED = 5
MOST_REMARKS = 200


def list_studies(site: Site, actor: Actor) -> View:
    require_researcher(actor)
    counts = {
        "assigned": func.count(case((Assignment.state != "moved", 1))),
        "finished": func.count(case((Assignment.state.in_(("done", "skipped")), 1))),
        "harmful": func.count(case((Assignment.harmful, 1))),
    }
    with site.database.read() as db:
        studies = [
            _heading(study)
            | dict(
                zip(counts, db.execute(assignments(study.id, *counts.values())).one(), strict=True)
            )
            for study in db.scalars(select(Study).order_by(Study.created_at.desc()))
        ]
        return {"studies": studies, "tasks": task_names(db)}


def study_view(site: Site, actor: Actor, study_id: str) -> View:
    unblind(site, actor, study_id)
    with site.database.read() as db:
        study = find_study(db, actor, study_id)
        blind = is_blind(db, actor, study)
        items = select(StudyItem).where(StudyItem.study_id == study.id, item_allows("rating"))
        outputs = items.join(StudyOutput).where(StudyOutput.expected.is_(None))
        view: View = _heading(study) | {
            "design": study.design,
            "sample": study.sample,
            "blind": blind,
            "items": _count(db, items),
            "outputs": _count(db, outputs),
            "annotators": [{"id": user.id, "name": user.name} for user in annotators(db)],
        }
        if study.status == "draft":
            first = db.scalars(items.order_by(StudyItem.id).limit(0 if blind else PREVIEWED))
            versions = {name: f"The {name}, run now" for name in policy_systems(site)}
            return view | {
                "systems": LOGGED_SYSTEMS | versions,
                "awaited": _count(db, awaiting(study.id)),
                "problem": study.problem,
                "preview": [_previewed(item, hiding_missed(db)) for item in first],
            }
        raters = rater_progress(db, study)
        return view | {
            "raters": [asdict(rater) for rater in raters],
            "short": view["outputs"] - _fully_dealt(db, study, raters),
            "remarks": [] if blind else _remarks(site, db, study),
        }


def _heading(study: Study) -> View:
    return {name: getattr(study, name) for name in ("id", "name", "task", "status", "created_at")}


def _count(db: Session, query: Any) -> int:
    return db.scalar(select(func.count()).select_from(query.subquery())) or 0


def _previewed(item: StudyItem, hide: Hide) -> View:
    shown = partial(hide, item.patient_id)
    outputs = [{"text": shown(output.text), "systems": output.systems} for output in item.outputs]
    return {"source": shown(item.source), "context": shown(item.context), "outputs": outputs}


def _fully_dealt(db: Session, study: Study, raters: list[RaterProgress]) -> int:
    counted = assignments(study.id, Assignment.output_id).where(
        StudyOutput.expected.is_(None),
        Assignment.state.in_(("open", "done")),
        Assignment.user_id.not_in([rater.id for rater in raters if rater.excluded]),
    )
    enough = func.count() >= study.design["raters_per_item"]
    return _count(db, counted.group_by(Assignment.output_id).having(enough))


def _remarks(site: Site, db: Session, study: Study) -> list[View]:
    """Every harmful flag, and then the first of the comments and skips."""
    remarks = assignments(
        study.id,
        *(User.name.label("rater"), Assignment.harmful, Assignment.comment, Assignment.skip_reason),
        *(StudyItem.label.label("item"), StudyItem.source, StudyOutput.text, StudyOutput.systems),
        StudyItem.patient_id,
    ).join(User, User.id == Assignment.user_id)
    remarks = remarks.order_by(StudyOutput.id, User.name_key)
    wrote = ~Assignment.harmful & ((Assignment.comment != "") | (Assignment.skip_reason != ""))
    queries = remarks.where(Assignment.harmful), remarks.where(wrote).limit(MOST_REMARKS)
    found = [dict(row) for query in queries for row in db.execute(query).mappings()]
    hide = hiding_missed(db)
    with redacting(site, db, study, PAGE_READINGS) as redact:
        for remark in found:
            patient_id = remark.pop("patient_id")
            for name in ("comment", "skip_reason"):
                remark[name] = redact(patient_id, remark[name])
            for name in ("source", "text"):
                remark[name] = hide(patient_id, remark[name])
    return found
