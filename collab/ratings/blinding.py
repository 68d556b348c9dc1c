"""A researcher who also rates may see a study's results or change their answers, never both."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.access import Actor
from collab.ratings.design import find_study
from collab.ratings.progress import assignments
from collab.site import Site
from storage.tables.ratings import Assignment, Study, StudyReader


def unblind(site: Site, actor: Actor, study_id: str) -> None:
    """Let the actor see the results from now on, unless they still have outputs to rate."""
    with site.database.read() as db:
        if not _may_start_reading(db, actor, study_id):
            return
    with site.database.write() as db:
        if _may_start_reading(db, actor, study_id):
            db.add(StudyReader(study_id=study_id, user_id=actor.id))


def is_blind(db: Session, actor: Actor, study: Study) -> bool:
    """Whether to keep the systems' texts and everybody's answers from the actor."""
    if study.status == "draft":
        return actor.id in study.design["raters"]
    return actor.id is not None and actor.id not in readers(db, study.id)


def readers(db: Session, study_id: str) -> set[int]:
    """The ids of the users who have seen the results, and so can rate no more."""
    return set(db.scalars(select(StudyReader.user_id).filter_by(study_id=study_id)))


def _may_start_reading(db: Session, actor: Actor, study_id: str) -> bool:
    study = find_study(db, actor, study_id)
    if study.status == "draft" or not is_blind(db, actor, study):
        return False
    own = assignments(study.id, Assignment.id).where(Assignment.user_id == actor.id)
    unfinished = own.where(Assignment.state == "open").limit(1)
    return study.status == "closed" or db.scalar(unfinished) is None
