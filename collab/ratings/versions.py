"""Runs policy versions on a study's logged drafts, in the background and an item at a time.

What is left to do is in the database, so the work goes on from there after a restart.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING
from uuid import uuid4

from sqlalchemy import Select, func, select, update

from collab.access import Actor
from collab.errors import Refused, log_failure
from collab.library import site_library
from collab.policies import STARTER
from collab.privacy.masking import masking
from collab.ratings.design import changing_draft, item_allows
from collab.ratings.items import credit
from collab.requests import circumstances
from collab.site import Site
from models.policy.suggestion import Request
from storage.tables.core import Stage
from storage.tables.ratings import Study, StudyItem

if TYPE_CHECKING:
    from models.policy.policy import Policy

_PREFIX = "policy "


def policy_systems(site: Site) -> list[str]:
    folders = sorted(path.name for path in site.home.glob("policies/[!.]*") if path.is_dir())
    return [_PREFIX + name for name in dict.fromkeys([STARTER, *folders])]


def awaiting(study_id: str) -> Select[StudyItem]:
    waits = func.json_array_length(StudyItem.awaited) > 0
    return select(StudyItem).where(StudyItem.study_id == study_id, waits, item_allows("rating"))


def run_policies(site: Site, actor: Actor, study_id: str) -> bool:
    """Start the work, or take it up again. Returns whether there is any."""
    run = uuid4().hex
    with changing_draft(site, actor, study_id) as (db, study):
        if db.scalar(awaiting(study_id).limit(1)) is None:
            return False
        study.run, study.problem = run, ""
    site.policy.later(partial(_step, site, study_id, run, lru_cache(1)(site.load_policy)))
    return True


def _step(site: Site, study_id: str, run: str, load: Callable[[str], Policy]) -> None:
    """One output, and then to the back of the queue, so that clinicians' work is not held up."""
    try:
        if _add_output(site, study_id, run, load):
            site.policy.later(partial(_step, site, study_id, run, load))
    except Exception as error:
        problem = (
            str(error) if isinstance(error, Refused) else "A policy failed on one of the drafts."
        )
        log_failure("A study's policy", error)
        with site.database.write() as db:
            db.execute(update(Study).filter_by(id=study_id, run=run).values(problem=problem))


def _add_output(site: Site, study_id: str, run: str, load: Callable[[str], Policy]) -> bool:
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
    if name == site.policy.name:
        with site.policy.turn() as policy:
            text = policy.suggest(request).recommended
    else:
        text = load(name).suggest(request).recommended
    if text is not None:
        with masking(site) as masker, site.database.read() as db:
            text = masker.masks(db, [patient_id])[patient_id].text(text)
    with site.database.write() as db:
        if current := db.scalar(waiting.where(StudyItem.id == item.id)):
            credit(current, system, text or current.source)
            current.awaited = current.awaited[1:]
    return True
