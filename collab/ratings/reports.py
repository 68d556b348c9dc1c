"""The report on a study or on a ratings table, and a study's ratings as a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean, median
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.access import Actor, audit
from collab.errors import Refused
from collab.names import name_key
from collab.privacy.missed import hiding_missed
from collab.ratings.blinding import is_blind, unblind
from collab.ratings.design import find_study, item_allows, question_keys, require_researcher
from collab.ratings.progress import RaterProgress, assignments, rater_progress
from collab.ratings.remarks import Redact, redacting
from collab.ratings.table import SHARED_BY, read_ratings
from collab.site import Site
from models.metrics.ratings import Rating
from models.metrics.report import Report, rating_report
from storage.files.writer import write_csv
from storage.tables.core import User
from storage.tables.ratings import AnswerChange, Assignment, Score, Study, StudyItem, StudyOutput

_BEFORE_SCORES = ("item", "rater", "system")
_AFTER_SCORES = (
    *("systems", "patient", "unchanged", "excluded", "seconds", "harmful", "skipped", "comment"),
    *("source", "output"),
)
_HISTORY = ("item", "rater", "systems", "step", "what", "value", "seconds", "at")


def table_report(
    actor: Actor, path: Path, questions: Sequence[str] = (), repeats: bool = False
) -> Report:
    require_researcher(actor)
    table = read_ratings(path, questions, repeats)
    paces = {rater: median(seconds) for rater, seconds in table.seconds.items()}
    raters = {
        name: given | {"median_seconds": paces.get(name)}
        for name, given in _given(table.ratings).items()
    }
    return rating_report(table.ratings, table.questions) | {"raters": raters, "notes": table.notes}


def study_named(site: Site, actor: Actor, name: str) -> str:
    require_researcher(actor)
    with site.database.read() as db:
        if found := db.scalar(select(Study.id).filter_by(name_key=name_key(name))):
            return found
        names = ", ".join(db.scalars(select(Study.name).order_by(Study.name_key)))
    known = f"The studies are: {names}." if names else "Create one on the Studies page."
    raise Refused(f"There is no study {name}. {known}")


def study_report(site: Site, actor: Actor, study_id: str) -> Report:
    unblind(site, actor, study_id)
    with site.database.read() as db:
        study = _readable(db, actor, study_id)
        progress = rater_progress(db, study)
        questions = question_keys(study)
        core = [question["key"] for question in study.design["questions"] if not question["added"]]
        ratings = [rating for rating, _ in _ratings(db, study, progress) if any(rating.scores)]
    excluded = {rater.name: rater.excluded for rater in progress if rater.excluded}
    given = _given(ratings)
    return rating_report([r for r in ratings if r.rater not in excluded], questions, core) | {
        "raters": {
            rater.name: given.get(rater.name, {"ratings": 0, "mean": None}) | asdict(rater)
            for rater in progress
        },
        "notes": [f"{name} is excluded: {reason}." for name, reason in excluded.items()],
    }


def export_ratings(
    site: Site, actor: Actor, study_id: str, out: Path, history: bool = False
) -> None:
    """The ratings table, or with `history` every step that led to it."""
    unblind(site, actor, study_id)
    with site.database.write() as db:
        _readable(db, actor, study_id)
        audit(db, actor, "export ratings", study_id)
    with site.database.read() as db:
        study = _readable(db, actor, study_id)
        with redacting(site, db, study) as redact:
            if history:
                write_csv(out, _HISTORY, _history(db, study, redact))
            else:
                columns = (*_BEFORE_SCORES, *question_keys(study), *_AFTER_SCORES)
                write_csv(out, columns, _rows(db, study, redact))


def _readable(db: Session, actor: Actor, study_id: str) -> Study:
    study = find_study(db, actor, study_id)
    if study.status == "draft":
        raise Refused("This study has not opened yet, so it has no ratings.")
    if is_blind(db, actor, study):
        raise Refused("You are a rater in this study. Finish your ratings to see the others'.")
    return study


def _given(ratings: Sequence[Rating]) -> dict[str, Report]:
    """For each rater, the outputs they rated and their mean score. A shared text counts once."""
    rated: dict[str, dict[tuple[str, str], Rating]] = defaultdict(dict)
    for rating in ratings:
        rated[rating.rater].setdefault((rating.item, rating.shared or rating.system), rating)
    return {
        rater: {"ratings": len(own), "mean": fmean(s for r in own.values() for s in r.scores if s)}
        for rater, own in sorted(rated.items())
    }


def _ratings(
    db: Session, study: Study, raters: Sequence[RaterProgress], *more: Any
) -> Iterator[tuple[Rating, Any]]:
    """A rating for each assignment and credited system, with its row, which holds `more`."""
    names = {rater.id: rater.name for rater in raters}
    places = {key: place for place, key in enumerate(question_keys(study))}
    scores: dict[str, list[int | None]] = defaultdict(lambda: [None] * len(places))
    given = select(Score.assignment_id, Score.question, Score.value).join(Assignment)
    given = given.where(Assignment.study_id == study.id)
    for assignment, question, value in db.connection().execute(given):
        scores[assignment][places[question]] = value
    outputs = select(StudyOutput.id, StudyOutput.systems, StudyOutput.unchanged)
    outputs = outputs.add_columns(StudyItem.label, StudyItem.patient).join(StudyItem)
    found = db.connection().execute(
        outputs.where(StudyItem.study_id == study.id, item_allows("rating"))
    )
    about: dict[int, Any] = {output: rest for output, *rest in found}
    rows = assignments(study.id, Assignment.id, Assignment.user_id, Assignment.output_id, *more)
    for row in db.connection().execute(rows.order_by(Assignment.output_id, Assignment.user_id)):
        systems, unchanged, item, patient = about[row[2]]
        own, shared = tuple(scores[row[0]]), SHARED_BY.join(systems)
        for system in systems:
            yield Rating(item, system, names[row[1]], own, patient, shared, unchanged), row


def _exportable() -> Any:
    """A patient's text leaves in a file only if they consent to export as well as to rating."""
    return item_allows("export").label("exportable")


def _rows(db: Session, study: Study, redact: Redact) -> Iterator[dict[str, Any]]:
    questions, raters = question_keys(study), rater_progress(db, study)
    excluded = {rater.name for rater in raters if rater.excluded}
    notes = Assignment.seconds, Assignment.harmful, Assignment.skip_reason, Assignment.comment
    texts = StudyItem.source, StudyOutput.text, StudyItem.patient_id, _exportable()
    hide = hiding_missed(db)
    for rating, row in _ratings(db, study, raters, *notes, *texts):
        if not (any(rating.scores) or row.harmful or row.skip_reason or row.comment):
            continue
        text = {"skipped": row.skip_reason and "skipped"}
        if row.exportable:
            text = {
                "skipped": redact(row.patient_id, row.skip_reason),
                "comment": redact(row.patient_id, row.comment),
                "source": hide(row.patient_id, row.source),
                "output": hide(row.patient_id, row.text),
            }
        yield {
            "item": rating.item,
            "rater": rating.rater,
            "system": rating.system,
            "patient": rating.patient,
            **dict(zip(questions, rating.scores, strict=True)),
            **text,
            "systems": rating.shared,
            "unchanged": int(rating.unchanged),
            "excluded": int(rating.rater in excluded),
            "seconds": round(row.seconds, 2),
            "harmful": int(row.harmful),
        }


def _history(db: Session, study: Study, redact: Redact) -> Iterator[dict[str, Any]]:
    columns = StudyItem.label, User.name, StudyOutput.systems, AnswerChange, StudyItem.patient_id
    steps = assignments(study.id, *columns, _exportable()).join(User, User.id == Assignment.user_id)
    steps = steps.join(AnswerChange, AnswerChange.assignment_id == Assignment.id)
    found = db.execute(steps.order_by(AnswerChange.id).execution_options(yield_per=1000))
    for item, rater, systems, step, patient_id, exportable in found:
        change = dict(step.change)
        for what, value in (change.pop("scores", {}) | change).items():
            if isinstance(value, str):
                value = redact(patient_id, value) if exportable else None
            yield {
                "item": item,
                "rater": rater,
                "systems": SHARED_BY.join(systems) or "(attention check)",
                "step": step.id,
                "what": what,
                "value": value,
                "seconds": round(step.seconds, 2),
                "at": step.created_at.isoformat(timespec="seconds"),
            }
