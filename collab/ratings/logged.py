"""Items from logged stages: masked, and only of patients who consent to rating."""

from collections.abc import Sequence

from sqlalchemy import CompoundSelect, Select, select, union
from sqlalchemy.orm import Session, selectinload

from collab.access import Actor
from collab.errors import Refused
from collab.phq9 import worsened_item
from collab.privacy.consent import consents_to, explain_left_out, left_out
from collab.privacy.masking import Mask, masking
from collab.ratings.design import find_draft
from collab.ratings.items import Sample, credit, replace_items
from collab.ratings.versions import policy_systems, run_policies
from collab.site import Site
from collab.tasks import find_task
from models.text.phq9 import with_phq9
from storage.tables.accounts import Share
from storage.tables.core import Amendment, EditSession, Round, Stage, User
from storage.tables.ratings import StudyItem

LOGGED_SYSTEMS = {
    "draft": "The clinician's draft",
    "recommended": "The policy's recommendation at the time",
    "committed": "The committed text",
}
_STAGES_AT_ONCE = 500


def draw_from_log(site: Site, actor: Actor, study_id: str, sample: Sample) -> str:
    """Replace a draft's items. Returns what there is to say about the stages left out."""
    with masking(site) as masker, site.database.read() as db:
        task = find_task(db, find_draft(db, actor, study_id).task)
        if not set(sample.systems) <= {*LOGGED_SYSTEMS, *policy_systems(site)}:
            raise Refused("One of those systems does not exist. Reload the page.")
        in_task = EditSession.task_id == task.id
        note = explain_left_out("rating", left_out(db, "rating", in_task))
        eligible = db.scalars(_eligible(sample.systems).where(in_task)).all()
        chosen = sample.draw(eligible)
        if not chosen:
            raise Refused(f"No committed stage has a text from each of those systems. {note}")
        items: list[StudyItem] = []
        for start in range(0, len(chosen), _STAGES_AT_ONCE):
            stages = _load(db, chosen[start : start + _STAGES_AT_ONCE])
            masks = masker.masks(db, {stage.session.patient_id for stage in stages})
            for stage in stages:
                item = _item(stage, masks[stage.session.patient_id], sample.systems)
                item.label = f"{masker.ids.session(stage.session_id)}/{stage.number}"
                item.authors = _authors(db, stage)
                items.append(item)
    drawn = sample.model_dump() | {"origin": "log", "eligible": len(eligible)}
    replace_items(site, actor, study_id, items, drawn)
    run_policies(site, actor, study_id)
    return note


def _eligible(systems: Sequence[str]) -> Select[int]:
    """Each system must have a text, so that all are compared on the same stages."""
    stages = select(Stage.id).select_from(EditSession).join(EditSession.stages).order_by(Stage.id)
    stages = stages.where(Stage.committed_at.is_not(None), Stage.draft != "", consents_to("rating"))
    if "committed" in systems:
        stages = stages.where(Stage.sent.is_(True), Stage.text != "")
    if "recommended" in systems:
        answers_draft = Round.request["text"].as_string() == Stage.draft
        stages = stages.where(Stage.rounds.any(Round.shown & answers_draft))
    return stages


def _load(db: Session, ids: Sequence[int]) -> Sequence[Stage]:
    parts = selectinload(Stage.rounds), selectinload(Stage.session).selectinload(EditSession.stages)
    return db.scalars(
        select(Stage).where(Stage.id.in_(ids)).options(*parts).order_by(Stage.id)
    ).all()


def _item(stage: Stage, mask: Mask, systems: Sequence[str]) -> StudyItem:
    item = StudyItem(
        stage_id=stage.id,
        patient_id=stage.session.patient_id,
        patient=mask.patient,
        source=mask.text(stage.draft),
        context=_context(stage, mask),
        earlier=[
            {"context": _context(past, mask), "text": mask.text(past.text if past.sent else "")}
            for past in stage.session.stages[: stage.number - 1]
        ],
        awaited=[system for system in systems if system not in LOGGED_SYSTEMS],
    )
    texts = {"draft": stage.draft, "committed": stage.text}
    for round_ in stage.rounds:
        if round_.shown and round_.request["text"] == stage.draft:
            # With nothing to recommend, the policy's answer is the draft.
            texts["recommended"] = round_.suggestion["recommended"] or stage.draft
    for system in filter(LOGGED_SYSTEMS.get, systems):
        credit(item, system, mask.text(texts[system]))
    return item


def _context(stage: Stage, mask: Mask) -> str:
    """With the PHQ-9 as the policy reads it, so that a rater knows what the systems knew."""
    return with_phq9(mask.text(stage.context), stage.phq9.get("total"), worsened_item(stage))


def _authors(db: Session, stage: Stage) -> list[str]:
    """Everybody who has had the session, since any of them may have written part of it."""
    in_session = Stage.session_id == stage.session_id
    ids: CompoundSelect = union(
        select(EditSession.clinician_id).where(EditSession.id == stage.session_id),
        select(Share.user_id).where(Share.session_id == stage.session_id),
        select(Stage.author_id).where(in_session),
        select(Amendment.user_id).join(Stage).where(in_session),
    )
    return list(db.scalars(select(User.name_key).where(User.id.in_(ids))))
