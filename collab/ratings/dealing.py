"""Deals a study's outputs to its raters, and deals the unfinished ones again."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from random import Random

from sqlalchemy import func, insert, select, update
from sqlalchemy.orm import Session, selectinload

from collab.errors import Refused
from collab.ratings.design import item_allows
from models.metrics.ratings import SCALE
from storage.tables.core import User
from storage.tables.ratings import Assignment, Study, StudyItem, StudyOutput, StudyRater

MAX_ASSIGNMENTS = 200_000
CHECK = "This is an attention check, not a rewrite. Choose {} for every question."


def deal(
    db: Session,
    study: Study,
    raters: Sequence[User],
    leaving: int | None = None,
    excluded: Collection[int] = (),
) -> int:
    """Give each output that is short of raters to more of `raters`, and return how many were given.

    Skipped ratings do not count, nor do those of the `excluded`. With `leaving`, only that rater's
    unfinished outputs are dealt, and they keep any that nobody can take. All the outputs of one
    item go to the same raters where they can, so that systems are compared like with like.
    """
    random = Random(study.sample["seed"])
    in_study = select(StudyItem).where(StudyItem.study_id == study.id, item_allows("rating"))
    items = list(
        db.scalars(in_study.options(selectinload(StudyItem.outputs)).order_by(StudyItem.id))
    )
    if sum(len(item.outputs) for item in items) * study.design["raters_per_item"] > MAX_ASSIGNMENTS:
        raise Refused(f"That is over {MAX_ASSIGNMENTS:,} ratings. Use fewer items or raters.")
    random.shuffle(items)
    held: dict[int, dict[int, str]] = defaultdict(dict)
    load: Counter[int] = Counter()
    assigned = select(Assignment.output_id, Assignment.user_id, Assignment.state)
    for output_id, user_id, state in db.execute(assigned.filter_by(study_id=study.id)):
        held[output_id][user_id] = state
        load[user_id] += state == "open"
    given: dict[int, list[StudyOutput]] = defaultdict(list)
    for item in items:
        outputs = [output for output in item.outputs if output.expected is None]
        knows = {user for output in outputs for user in held[output.id]}
        able = [user.id for user in raters if user.name_key not in item.authors]
        able.sort(key=lambda user: (user not in knows, load[user], random.random()))
        for output in outputs:
            states = held[output.id]
            if leaving is not None and states.get(leaving) not in ("open", "skipped"):
                continue
            counted = {user for user, state in states.items() if state in ("open", "done")}
            short = study.design["raters_per_item"] - len(counted - {leaving, *excluded})
            for user in [user for user in able if user not in states][: max(short, 0)]:
                given[user].append(output)
                load[user] += 1
    if leaving is not None:
        _release(db, study, leaving, {output.id for each in given.values() for output in each})
    for user, outputs in given.items():
        _queue(db, study, user, outputs)
    return sum(map(len, given.values()))


def _release(db: Session, study: Study, user_id: int, output_ids: set[int]) -> None:
    """A rater who is left with nothing but attention checks is spared those too."""
    unfinished = select(Assignment.id, StudyOutput.id, StudyOutput.expected)
    unfinished = unfinished.filter_by(study_id=study.id, user_id=user_id, state="open")
    rows = db.execute(unfinished.join(Assignment.output)).all()
    keeps = any(output not in output_ids and check is None for _, output, check in rows)
    moved = [
        {"id": id_, "state": "moved"} for id_, out, _ in rows if out in output_ids or not keeps
    ]
    if moved:
        db.execute(update(Assignment), moved)


def _queue(db: Session, study: Study, user_id: int, outputs: list[StudyOutput]) -> None:
    """Add to the end of a rater's queue, in an order of their own. A newcomer gets the checks."""
    random = Random(f"{study.sample['seed']} {user_id}")
    queue = list(outputs)
    last = select(func.max(Assignment.position)).filter_by(study_id=study.id, user_id=user_id)
    start = db.scalar(last) or 0
    for _ in range(0 if start else study.design["attention_checks"]):
        # Neither 3 nor 5, which a careless rater gives anyway.
        expected, item_id = random.choice((*SCALE[:2], SCALE[3])), random.choice(outputs).item_id
        text = CHECK.format(expected)
        queue.append(StudyOutput(item_id=item_id, text=text, systems=[], expected=expected))
        db.add(queue[-1])
    db.merge(StudyRater(study_id=study.id, user_id=user_id))
    db.flush()
    random.shuffle(queue)
    rows = [
        {"study_id": study.id, "user_id": user_id, "output_id": output.id, "position": position}
        for position, output in enumerate(queue, start + 1)
    ]
    db.execute(insert(Assignment), rows)
