"""Runs policy versions on a study's logged drafts, in the background and an item at a time.

What is left to do is in the database, so the work goes on from there after a restart.
"""

from functools import partial
from uuid import uuid4

from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import Session

from collab.access import Actor
from collab.errors import Refused, log_failure
from collab.library import site_library
from collab.policies.folders import policy_names
from collab.policies.serving import UNTIL_RESUMED, check_not_suspended, in_background
from collab.policies.state import suspended_policies
from collab.privacy.masking import masking
from collab.ratings.design import changing_draft, item_allows
from collab.ratings.items import credit
from collab.requests import circumstances
from collab.site import Site
from models.policy.suggestion import Request
from storage.tables.core import Stage
from storage.tables.ratings import Study, StudyItem

_PREFIX = "policy "
_WAITS = func.json_array_length(StudyItem.awaited) > 0


def policy_systems(site: Site) -> list[str]:
    with site.database.read() as db:
        suspended = suspended_policies(db)
    return [_PREFIX + name for name in policy_names(site.folder.policies) if name not in suspended]


def studies_awaiting(db: Session, policy: str) -> list[str]:
    """The names of the studies for which the policy has outputs still to write."""
    items = select(Study.name, StudyItem.awaited).join(StudyItem, StudyItem.study_id == Study.id)
    waiting = db.execute(items.where(_WAITS, item_allows("rating")))
    return sorted({study for study, awaited in waiting if _PREFIX + policy in awaited})


def awaiting(study_id: str) -> Select[StudyItem]:
    return select(StudyItem).where(StudyItem.study_id == study_id, _WAITS, item_allows("rating"))


def run_policies(site: Site, actor: Actor, study_id: str) -> bool:
    """Start the work, or take it up again. Returns whether there is any."""
    run = uuid4().hex
    with changing_draft(site, actor, study_id) as (db, study):
        if db.scalar(awaiting(study_id).limit(1)) is None:
            return False
        study.run, study.problem = run, ""
    site.policy.later(partial(_step, site, study_id, run))
    return True


def _step(site: Site, study_id: str, run: str) -> None:
    """One output, and then to the back of the queue, so that clinicians' work is not held up."""
    try:
        if _add_output(site, study_id, run):
            site.policy.later(partial(_step, site, study_id, run))
    except Exception as error:
        problem = (
            str(error) if isinstance(error, Refused) else "A policy failed on one of the drafts."
        )
        log_failure("A study's policy", error)
        with site.database.write() as db:
            db.execute(update(Study).filter_by(id=study_id, run=run).values(problem=problem))


def _add_output(site: Site, study_id: str, run: str) -> bool:
    waiting = awaiting(study_id).join(Study).where(Study.run == run)
    # Each policy does all the items before the next is loaded.
    most_first = func.json_array_length(StudyItem.awaited).desc()
    with site.database.read() as db:
        item = db.scalar(waiting.order_by(most_first, StudyItem.id).limit(1))
        if item is None:
            return False
        stage, library = db.get_one(Stage, item.stage_id), site_library(db)
        system, patient_id = item.awaited[0], stage.session.patient_id
        request = Request(
            text=stage.draft,
            library=library.added,
            retired=library.retired,
            **circumstances(stage, stage.draft),
        )
    name = system.removeprefix(_PREFIX)
    with in_background(site, name) as policy:
        text = policy.suggest(request).recommended
    if text is not None:
        with masking(site) as masker, site.database.read() as db:
            text = masker.masks(db, [patient_id])[patient_id].text(text)
    with site.database.write() as db:
        check_not_suspended(db, name, UNTIL_RESUMED)
        if current := db.scalar(waiting.where(StudyItem.id == item.id)):
            credit(current, system, text or current.source)
            current.awaited = current.awaited[1:]
    return True
