"""What the two ways of drawing a study's items share."""

from collections.abc import Sequence
from random import Random
from typing import Any, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import delete

from collab.access import Actor, audit
from collab.errors import Refused
from collab.ratings.design import changing_draft
from collab.ratings.table import same_text
from collab.site import Site
from storage.tables.ratings import StudyItem, StudyOutput

MAX_ITEMS = 5_000

T = TypeVar("T")


class Sample(BaseModel):
    systems: list[str]
    size: int = 50
    seed: int = Field(default=0, ge=0, lt=2**53)

    def draw(self, population: Sequence[T]) -> list[T]:
        """The same seed gives the same items, and a larger sample holds every smaller one."""
        if not self.systems:
            raise Refused("Choose at least one system.")
        if not 1 <= self.size <= MAX_ITEMS:
            raise Refused(f"A study has from 1 to {MAX_ITEMS:,} items.")
        places = list(range(len(population)))
        Random(self.seed).shuffle(places)
        return [population[place] for place in sorted(places[: self.size])]


def credit(item: StudyItem, system: str, text: str) -> None:
    """Add a system's output. A text that another system also wrote is kept once, for both."""
    for output in item.outputs:
        if same_text(output.text, text):
            output.systems = sorted({*output.systems, system})
            return
    unchanged = same_text(text, item.source)
    item.outputs.append(StudyOutput(text=text, systems=[system], unchanged=unchanged))


def replace_items(
    site: Site, actor: Actor, study_id: str, items: list[StudyItem], sample: dict[str, Any]
) -> None:
    with changing_draft(site, actor, study_id) as (db, study):
        db.execute(delete(StudyItem).where(StudyItem.study_id == study.id))
        for item in items:
            item.study_id = study.id
        db.add_all(items)
        study.sample, study.run, study.problem = sample, None, ""
        audit(db, actor, "draw study items", study.id)
