"""How far each rater has got, how fast, and whether the study's rules exclude them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from collab.ratings.design import Design, item_allows
from storage.tables.core import User
from storage.tables.ratings import Assignment, Score, Study, StudyItem, StudyOutput, StudyRater


@dataclass(frozen=True)
class RaterProgress:
    id: int
    name: str
    assigned: int
    done: int
    skipped: int
    seconds: float
    median_seconds: float | None
    checks: int
    """The attention checks that they have answered."""
    failed_checks: int
    excluded: str
    """Why, or empty."""


def assignments(study_id: str, *columns: Any) -> Select:
    """A query on the study's assignments, joined to outputs and items that may still be rated."""
    joined = select(*columns).select_from(Assignment).join(Assignment.output).join(StudyItem)
    return joined.where(Assignment.study_id == study_id, item_allows("rating"))


def rater_progress(db: Session, study: Study) -> list[RaterProgress]:
    states: dict[int, Counter[str]] = defaultdict(Counter)
    seconds: dict[int, float] = defaultdict(float)
    paces: dict[int, list[float]] = defaultdict(list)
    columns = Assignment.user_id, Assignment.state, Assignment.seconds, StudyOutput.expected
    for user, state, taken, check in db.connection().execute(assignments(study.id, *columns)):
        states[user][state] += 1
        seconds[user] += taken
        if state == "done" and check:
            states[user]["checks"] += 1
        elif state == "done":
            paces[user].append(taken)
    wrong = Assignment.scores.any(Score.value != StudyOutput.expected)
    checks = assignments(study.id, Assignment.user_id).where(StudyOutput.expected.is_not(None))
    failed = Counter(db.scalars(checks.where(Assignment.state == "done", wrong)))
    users = select(User.id, User.name).join(StudyRater).where(StudyRater.study_id == study.id)
    design = Design(**study.design)
    return [
        RaterProgress(
            id=user,
            name=name,
            assigned=sum(states[user][state] for state in ("open", "done", "skipped")),
            done=states[user]["done"],
            skipped=states[user]["skipped"],
            seconds=seconds[user],
            median_seconds=(pace := median(paces[user]) if paces[user] else None),
            checks=states[user]["checks"],
            failed_checks=failed[user],
            excluded=_exclusion(design, failed[user], pace),
        )
        for user, name in db.execute(users.order_by(User.name_key))
    ]


def _exclusion(design: Design, failed: int, pace: float | None) -> str:
    if design.most_failed_checks is not None and failed > design.most_failed_checks:
        return "failed too many attention checks"
    if design.fewest_seconds and pace is not None and pace < design.fewest_seconds:
        return "too fast"
    return ""
