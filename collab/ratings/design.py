"""What a researcher settles before a study opens, and who may change it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from collab.access import Actor, require
from collab.errors import Forbidden, Refused
from collab.privacy.consent import Purpose, consents_to
from collab.ratings.questions import Paragraph, Practice, Question
from collab.ratings.table import ANNOTATIONS, MAX_QUESTIONS, NOT_QUESTIONS
from collab.site import Site
from storage.tables.core import User
from storage.tables.ratings import Study, StudyItem

WARNING = (
    "These texts may mention depression, self-harm, suicide or abuse, and some rewrites are wrong "
    "or unkind. None of it is advice for you. You can skip any item and stop at any time."
)


class Design(BaseModel):
    instructions: str = Field(max_length=10_000)
    warning: Paragraph = WARNING
    questions: list[Question] = Field(min_length=1, max_length=MAX_QUESTIONS)
    practice: list[Practice] = Field(max_length=10)
    raters: list[int] = []
    raters_per_item: int = Field(default=3, ge=1, le=100)
    attention_checks: int = Field(default=0, ge=0, le=20)
    """For each rater."""
    most_failed_checks: int | None = Field(default=None, ge=0, le=20)
    """A rater who fails more is excluded from the report."""
    fewest_seconds: float | None = Field(default=None, gt=0, le=600)
    """So is a rater whose median time for an output is less."""

    def check(self) -> None:
        keys = [question.key for question in self.questions]
        for place, question in enumerate(self.questions, 1):
            if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", question.key):
                raise Refused(f"Give question {place} a short name in lower case, like `kindness`.")
            if keys.count(question.key) > 1 or question.key in (*NOT_QUESTIONS, *ANNOTATIONS):
                raise Refused(f"The short name of question {place} is taken. Choose another.")
            if not all((question.text, *question.labels)):
                raise Refused(f"Question {place} needs its wording and a label for each point.")
        if not all(example.source and example.output for example in self.practice):
            raise Refused("Each practice item needs a source and a rewrite.")
        if not self.warning:
            raise Refused("Write a content warning, if only to say that the texts are harmless.")


def question_keys(study: Study) -> list[str]:
    return [question["key"] for question in study.design["questions"]]


def require_researcher(actor: Actor) -> None:
    require(actor, "researcher", "admin")


def find_study(db: Session, actor: Actor, study_id: str) -> Study:
    require_researcher(actor)
    study = db.get(Study, study_id)
    if study is None:
        raise Forbidden("There is no such study.")
    return study


def find_draft(db: Session, actor: Actor, study_id: str) -> Study:
    study = find_study(db, actor, study_id)
    if study.status != "draft":
        raise Refused("This study has opened, so its items and rules are frozen.")
    return study


@contextmanager
def changing_draft(site: Site, actor: Actor, study_id: str) -> Iterator[tuple[Session, Study]]:
    with site.database.write() as db:
        yield db, find_draft(db, actor, study_id)


def annotators(db: Session) -> list[User]:
    users = db.scalars(select(User).where(~User.disabled).order_by(User.name_key))
    return [user for user in users if "annotator" in user.roles]


def chosen_raters(db: Session, ids: Sequence[int]) -> list[User]:
    users = [user for user in annotators(db) if user.id in ids]
    if len(users) < len(set(ids)):
        raise Refused("One of those raters is no longer an annotator. Choose the raters again.")
    return users


def item_allows(purpose: Purpose) -> ColumnElement[bool]:
    """A condition on items, for every query: a patient can say no after a study has opened."""
    patient: Any = StudyItem.patient_id
    return patient.is_(None) | consents_to(purpose, patient)
