"""A study's life: drafted, opened, dealt again, closed."""

from sqlalchemy import delete, select

from collab.access import Actor, audit
from collab.errors import Refused
from collab.names import name_key, tidy_name
from collab.ratings.blinding import readers
from collab.ratings.dealing import deal
from collab.ratings.design import (
    Design,
    changing_draft,
    chosen_raters,
    find_study,
    item_allows,
    require_researcher,
)
from collab.ratings.progress import rater_progress
from collab.ratings.questions import INSTRUCTIONS, default_practice, default_questions
from collab.ratings.versions import awaiting
from collab.site import Site
from collab.tasks import DEFAULT_TASK, find_task
from storage.tables.core import now
from storage.tables.ratings import Study, StudyItem


def create_study(site: Site, actor: Actor, name: str, task: str = DEFAULT_TASK) -> str:
    require_researcher(actor)
    name = tidy_name(name, "study name")
    with site.database.write() as db:
        if db.scalar(select(Study).filter_by(name_key=name_key(name))):
            raise Refused("A study already has that name. Choose another.")
        found = find_task(db, task)
        design = Design(
            instructions=INSTRUCTIONS,
            questions=default_questions(found),
            practice=default_practice(found),
        )
        study = Study(name=name, name_key=name_key(name), task=found.name)
        study.design = design.model_dump()
        db.add(study)
        db.flush()
        audit(db, actor, "create study", study.id)
        return study.id


def design_study(site: Site, actor: Actor, study_id: str, design: Design) -> None:
    """Keep the design as it stands, finished or not. It is checked when the study opens."""
    with changing_draft(site, actor, study_id) as (_, study):
        study.design = design.model_dump()


def open_study(site: Site, actor: Actor, study_id: str) -> int:
    """Freeze the items and the rules, and return the number of ratings asked for."""
    with changing_draft(site, actor, study_id) as (db, study):
        design = Design(**study.design)
        design.check()
        raters = chosen_raters(db, design.raters)
        if len(raters) < design.raters_per_item:
            raise Refused(f"Choose at least {design.raters_per_item} raters, or fewer per item.")
        if db.scalar(awaiting(study.id).limit(1)):
            raise Refused("The policies have not written all their outputs yet.")
        db.execute(delete(StudyItem).where(StudyItem.study_id == study.id, ~item_allows("rating")))
        if not db.scalar(select(StudyItem.id).filter_by(study_id=study.id).limit(1)):
            raise Refused("The study has no items. Draw some first.")
        if not (dealt := deal(db, study, raters)):
            raise Refused("These raters wrote the texts, and nobody rates their own. Add others.")
        study.status, study.opened_at = "open", now()
        audit(db, actor, "open study", study.id)
        return dealt


def reassign_outputs(
    site: Site, actor: Actor, study_id: str, raters: list[int], leaving: int | None = None
) -> int:
    """Give `raters` the unfinished outputs of the rater `leaving`, or else all that are short."""
    with site.database.write() as db:
        study = find_study(db, actor, study_id)
        if study.status != "open":
            raise Refused("Only an open study's outputs can be reassigned.")
        excluded = {rater.id for rater in rater_progress(db, study) if rater.excluded}
        unable = {leaving, *excluded, *readers(db, study.id)}
        takers = [user for user in chosen_raters(db, raters) if user.id not in unable]
        if not (dealt := deal(db, study, takers, leaving, excluded)):
            raise Refused(
                "Those raters can take none of them. Nobody gets an output twice or a text of "
                "their own, and one who is excluded or has seen the results gets nothing more."
            )
        audit(db, actor, "reassign outputs", study.id)
        return dealt


def close_study(site: Site, actor: Actor, study_id: str, closed: bool = True) -> None:
    """Stop taking ratings, or take them again."""
    with site.database.write() as db:
        study = find_study(db, actor, study_id)
        if study.status == "draft":
            raise Refused("This study has not opened yet.")
        study.status = "closed" if closed else "open"
        audit(db, actor, "close study" if closed else "reopen study", study.id)


def delete_study(site: Site, actor: Actor, study_id: str, name: str = "") -> None:
    """Once it has opened, the name must be typed too."""
    with site.database.write() as db:
        study = find_study(db, actor, study_id)
        if study.status != "draft" and name_key(name) != study.name_key:
            raise Refused("Type the study's name to delete it with all its ratings.")
        db.execute(delete(Study).where(Study.id == study.id))
        audit(db, actor, "delete study", study_id)
