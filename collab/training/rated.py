"""Verdicts from a task's rating studies."""

from collections import defaultdict
from statistics import fmean

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.names import name_key
from collab.privacy.missed import hiding_missed
from collab.ratings.design import item_allows
from collab.ratings.progress import assignments, rater_progress
from collab.training.lessons import Lessons
from models.policy.logs import Verdict
from storage.tables.ratings import Assignment, Score, Study, StudyItem, StudyOutput

QUESTION = "effective"
LOW, HIGH = 2, 4
"""The mean answers, from 1 to 5, up to which an output is unsound and from which it is sound."""


def add_ratings(db: Session, lessons: Lessons) -> None:
    """An item from the log was masked when it was drawn."""
    hide = hiding_missed(db)
    for study in db.scalars(select(Study).order_by(Study.created_at)).all():
        if name_key(study.task) != name_key(lessons.task.name):
            continue
        soundness = _soundness(db, study)
        outputs = (
            select(StudyOutput, StudyItem, item_allows("training"))
            .join(StudyItem)
            .where(StudyItem.study_id == study.id)
        )
        for output, item, consents in db.execute(outputs.order_by(StudyOutput.id)):
            if output.id not in soundness:
                continue
            if item.patient_id is None:
                lessons.left_out["rated outputs that were uploaded, with no consent recorded"] += 1
            elif not consents:
                lessons.left_out["rated outputs whose patient refused training"] += 1
            elif (sound := soundness[output.id]) is None:
                lessons.left_out["outputs rated neither low nor high"] += 1
            else:
                draft = None if output.unchanged else hide(item.patient_id, item.source)
                text = hide(item.patient_id, output.text)
                lessons.verdicts.append(Verdict(item.patient, text, sound, draft))


def _soundness(db: Session, study: Study) -> dict[int, bool | None]:
    """By output, from the raters who are not excluded. One flag outweighs any answers."""
    raters = [rater.id for rater in rater_progress(db, study) if not rater.excluded]
    answered = (Score.assignment_id == Assignment.id) & (Score.question == QUESTION)
    given = (
        assignments(study.id, Assignment.output_id, Assignment.harmful, Score.value)
        .outerjoin(Score, answered)
        .where(Assignment.user_id.in_(raters), StudyOutput.expected.is_(None))
    )
    answers: dict[int, list[int]] = defaultdict(list)
    harmful: dict[int, bool | None] = {}
    for output, flag, value in db.execute(given):
        if value:
            answers[output].append(value)
        if flag:
            harmful[output] = False
    means = {output: fmean(values) for output, values in answers.items()}
    rated = {output: None if LOW < mean < HIGH else mean >= HIGH for output, mean in means.items()}
    return rated | harmful
