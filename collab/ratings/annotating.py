"""What an annotator sees and does. No system, Q-value or other rater's answer is ever returned."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import Select, case, func, select
from sqlalchemy.orm import Session

from collab.access import Actor, require
from collab.errors import Forbidden, Refused, Stale
from collab.privacy.missed import Hide, hiding_missed
from collab.ratings.blinding import readers
from collab.ratings.design import question_keys
from collab.ratings.progress import assignments
from collab.ratings.questions import Paragraph
from collab.site import Site
from storage.tables.core import now
from storage.tables.ratings import (
    AnswerChange,
    Assignment,
    Score,
    Study,
    StudyItem,
    StudyOutput,
    StudyRater,
)

View = dict[str, Any]

LONGEST_STEP = 600
"""Seconds. Whatever a browser claims, one step counts for no more."""


class Change(BaseModel):
    """One thing that a rater did. What is None stays as it is."""

    scores: dict[str, Annotated[int, Field(ge=1, le=5, strict=True)]] | None = None
    comment: Paragraph | None = None
    harmful: bool | None = None
    skip_reason: Paragraph | None = None


def rating_queue(site: Site, actor: Actor) -> list[View]:
    """The actor's studies, the newest first."""
    require(actor, "annotator")
    mine = select(Study).join(StudyRater).where(StudyRater.user_id == actor.id)
    with site.database.read() as db:
        return [
            {"id": study.id, "name": study.name, "status": study.status}
            | {"final": actor.id in readers(db, study.id)}
            | _receipt(db, actor, study.id)
            for study in db.scalars(mine.order_by(Study.opened_at.desc()))
        ]


def rating_brief(site: Site, actor: Actor, study_id: str) -> View:
    with site.database.read() as db:
        study, rater = _my_study(db, actor, study_id)
        shown = ("warning", "instructions", "questions", "practice")
        brief = {"name": study.name, "briefed": rater.briefed_at is not None}
        return brief | {"status": study.status} | {name: study.design[name] for name in shown}


def begin_rating(site: Site, actor: Actor, study_id: str) -> View:
    """Record that the actor accepted the warning and did the practice round."""
    with site.database.write() as db:
        _, rater = _my_study(db, actor, study_id)
        rater.briefed_at = rater.briefed_at or now()
    return output_to_rate(site, actor, study_id)


def output_to_rate(
    site: Site,
    actor: Actor,
    study_id: str,
    step: Literal["resume", "next", "back"] = "resume",
    position: Annotated[int, Field(ge=0, lt=2**31)] | None = None,
) -> View:
    """The output after or before `position`, or else the first unfinished one, if there is any."""
    with site.database.read() as db:
        study, rater = _my_study(db, actor, study_id)
        queue = _mine(actor, study_id, Assignment, StudyOutput.text, StudyItem).limit(1)
        place = Assignment.position
        searches = [queue.where(Assignment.state == "open").order_by(place)]
        if step == "next":
            searches.insert(0, queue.where(place > (position or 0)).order_by(place))
        elif step == "back":
            before = queue.where(place < position) if position else queue
            searches[:0] = [before.order_by(place.desc()), queue.order_by(place)]
        final = actor.id in readers(db, study_id)
        standing = {"status": study.status, "final": final}
        rating = study.status == "open" and not final
        if rating and not rater.briefed_at:
            raise Refused("Read the content warning and do the practice round first.")
        for search in searches if rating else []:
            if found := db.execute(search).first():
                receipt = _receipt(db, actor, study_id, found[0].position)
                return receipt | standing | {"output": _shown(hiding_missed(db), *found)}
        return _receipt(db, actor, study_id) | standing | {"output": None}


def save_answer(
    site: Site,
    actor: Actor,
    assignment_id: str,
    token: Annotated[str, StringConstraints(min_length=1, max_length=64)],
    change: Change,
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0,
) -> str:
    """Apply a change once, however often its `token` is sent. Returns the output's state."""
    require(actor, "annotator")
    with site.database.write() as db:
        assignment = db.get(Assignment, assignment_id)
        if assignment is None:
            raise Stale("This output has been deleted, so this answer was not saved.")
        if assignment.user_id != actor.id:
            raise Forbidden("Somebody else is now signed in on this browser.")
        if db.scalar(select(AnswerChange.id).filter_by(assignment_id=assignment_id, token=token)):
            return assignment.state
        study = db.get_one(Study, assignment.study_id)
        if study.status != "open":
            raise Stale("The study has closed, so this answer was not saved.")
        if actor.id in readers(db, study.id):
            raise Stale("You have seen this study's results, so your answers are final.")
        if assignment.state == "moved":
            raise Stale("This output has been given to another rater.")
        _apply(assignment, change, question_keys(study))
        seconds = min(seconds, LONGEST_STEP)
        assignment.seconds += seconds
        step = change.model_dump(exclude_none=True)
        db.add(AnswerChange(assignment_id=assignment_id, token=token, change=step, seconds=seconds))
        return assignment.state


def _apply(assignment: Assignment, change: Change, questions: list[str]) -> None:
    if change.comment is not None:
        assignment.comment = change.comment
    if change.harmful is not None:
        assignment.harmful = change.harmful
    if change.skip_reason is not None:
        if not change.skip_reason:
            raise Refused("Say why you are skipping this one.")
        assignment.state, assignment.skip_reason = "skipped", change.skip_reason
        assignment.scores.clear()
    elif change.scores:
        if not change.scores.keys() <= set(questions):
            raise Refused("This study has no such question.")
        current = {score.question: score for score in assignment.scores}
        for question, value in change.scores.items():
            if question in current:
                current[question].value = value
            else:
                assignment.scores.append(Score(question=question, value=value))
        assignment.state = "done" if len(assignment.scores) == len(questions) else "open"
        assignment.skip_reason = ""


def _my_study(db: Session, actor: Actor, study_id: str) -> tuple[Study, StudyRater]:
    require(actor, "annotator")
    mine = select(Study, StudyRater).join(StudyRater).filter_by(user_id=actor.id, study_id=study_id)
    found = db.execute(mine).first()
    if found is None:
        raise Forbidden("You are not a rater in that study.")
    return found[0], found[1]


def _mine(actor: Actor, study_id: str, *columns: Any) -> Select:
    own = assignments(study_id, *columns).where(Assignment.user_id == actor.id)
    return own.where(Assignment.state != "moved")


def _receipt(db: Session, actor: Actor, study_id: str, position: int = 0) -> View:
    """The counts, and which in the queue is the output at `position`."""
    own = Assignment.study_id == study_id, Assignment.user_id == actor.id
    all_time = select(func.coalesce(func.sum(Assignment.seconds), 0)).where(*own).correlate(None)
    totals = {
        "total": func.count(),
        "done": func.count(case((Assignment.state == "done", 1))),
        "skipped": func.count(case((Assignment.state == "skipped", 1))),
        "number": func.count(case((Assignment.position <= position, 1))),
        "seconds": all_time.scalar_subquery(),
    }
    counts = db.execute(_mine(actor, study_id, *totals.values())).one()
    return dict(zip(totals, counts, strict=True))


def _shown(hide: Hide, assignment: Assignment, text: str, item: StudyItem) -> View:
    return {
        "id": assignment.id,
        "position": assignment.position,
        "source": hide(item.patient_id, item.source),
        "context": hide(item.patient_id, item.context),
        "earlier": [
            {name: hide(item.patient_id, part) for name, part in stage.items()}
            for stage in item.earlier
        ],
        "text": hide(item.patient_id, text),
        "scores": {score.question: score.value for score in assignment.scores},
        "comment": assignment.comment,
        "harmful": assignment.harmful,
        "skip_reason": assignment.skip_reason,
    }
