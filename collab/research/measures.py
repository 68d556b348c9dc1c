"""What a stage's rounds and decisions add up to, for exports and charts alike."""

from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein
from sqlalchemy import select

from collab.decisions import flagged_texts, undo_stacks
from collab.site import Site
from storage.files.writer import batches
from storage.tables.core import Stage
from storage.tables.research import StageMeasures


class Measures(NamedTuple):
    offered: bool = False
    """A round put at least one candidate on screen."""
    accepted: bool = False
    """An acceptance stands."""
    edit_distance: int | None = None
    """Characters changed between the last acceptance and the final."""
    flags: int = 0
    draft_q: float | None = None
    draft_q_fingerprint: str | None = None

    def summary(self, stage: Stage) -> dict[str, Any]:
        """A gain in Q means something only if the same weights scored both texts."""
        gain = None
        if stage.final_q is not None and self.draft_q is not None:
            same = stage.final_q_fingerprint == self.draft_q_fingerprint
            gain = stage.final_q - self.draft_q if same else None
        return {
            "offered": self.offered,
            "accepted": self.accepted,
            "edit_distance": self.edit_distance,
            "q_gain": gain,
            "flags": self.flags,
        }


def measure(stage: Stage) -> Measures:
    if not stage.rounds:
        return Measures()
    standing = undo_stacks(stage)[0]
    on_draft = [round_ for round_ in stage.rounds if round_.request["text"] == stage.draft]
    return Measures(
        offered=any(round_.shown and round_.suggestion["candidates"] for round_ in stage.rounds),
        accepted=bool(standing),
        edit_distance=Levenshtein.distance(standing[-1].text_after, stage.text)
        if standing
        else None,
        flags=len(flagged_texts(stage)),
        draft_q=on_draft[-1].suggestion["q"] if on_draft else None,
        draft_q_fingerprint=on_draft[-1].fingerprint if on_draft else None,
    )


def refresh_measures(site: Site) -> None:
    """Measure the stages committed or amended since the last time. An import measures its own."""
    outdated = (
        select(Stage.id)
        .outerjoin(StageMeasures)
        .where(Stage.revision > 0, Stage.committed_at.is_not(None))
        .where(StageMeasures.revision.is_distinct_from(Stage.revision))
    )
    with site.database.read() as db:
        stage_ids = db.scalars(outdated).all()
    for batch in batches(stage_ids, 50):
        with site.database.write() as db:
            for stage in db.scalars(select(Stage).where(Stage.id.in_(batch))).all():
                measures = measure(stage)._asdict()
                db.merge(StageMeasures(stage_id=stage.id, revision=stage.revision, **measures))
