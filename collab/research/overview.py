"""The Research page's counts and charts. The database adds them up, so they are quick at any size.

Time is the month in which a session began: anything finer would give away a shifted date.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Integer, Text, case, cast, func, null, select
from sqlalchemy.orm import Session

from collab.access import Actor, require
from collab.errors import Refused
from collab.research.formats import FORMATS
from collab.research.measures import refresh_measures
from collab.research.selection import COUNTS, Conditions, Selection, consenting
from collab.site import Site
from collab.tasks import Definition, definition, find_task, list_tasks
from models.policy.suggestion import LOCKS
from storage.files.reader import ENDINGS
from storage.tables.core import EditSession, Outcome, Stage
from storage.tables.research import StageMeasures

CHARTS = ("acceptance", "edit_distance", "q_gain", "flags", "outcome")
AXES = ("stage", "policy", "month")
_MONTH = func.substr(cast(EditSession.created_at, Text), 1, 7).label("month")


class Means:
    """Sums and counts, kept for each chart along each axis."""

    def __init__(self) -> None:
        self._sums: dict[tuple[str, str], Counter[Any]] = defaultdict(Counter)
        self._counts: dict[tuple[str, str], Counter[Any]] = defaultdict(Counter)

    def add(self, chart: str, where: tuple[Any, ...], total: Any, count: int) -> None:
        for axis, x in zip(AXES, where, strict=True) if count else ():
            self._sums[chart, axis][x] += total
            self._counts[chart, axis][x] += count

    def points(self, chart: str, axis: str) -> list[dict[str, Any]]:
        sums, counts = self._sums[chart, axis], self._counts[chart, axis]
        return [{"x": x, "y": sums[x] / n, "n": n} for x, n in sorted(counts.items())]


def research_choices(site: Site, actor: Actor) -> dict[str, Any]:
    """What the page's menus offer."""
    tasks = list_tasks(site, actor)
    with site.database.read() as db:
        policies = sorted(db.scalars(select(EditSession.policy).distinct()))
    formats = {name: each.title for name, each in FORMATS.items()}
    return {
        "tasks": tasks,
        "policies": policies,
        "formats": formats,
        "locks": LOCKS,
        "endings": ENDINGS,
    }


def research_overview(site: Site, actor: Actor, selection: Selection) -> dict[str, Any]:
    """The counts that an export of the selection has, and the points of every chart."""
    require(actor, "admin", "researcher")
    if selection.task is None:
        raise Refused("Choose a task, since different tasks' outcomes cannot be added up.")
    refresh_measures(site)
    means = Means()
    with site.database.read() as db:
        task = definition(find_task(db, selection.task))
        where, left_out = consenting(db, selection.allowed_to(actor).conditions(db), ["export"])
        counts = _add_sessions(db, where, task, means)
        _add_stages(db, where, means)
    charts = {chart: {axis: means.points(chart, axis) for axis in AXES} for chart in CHARTS}
    return {"counts": counts, "left_out": +left_out, "charts": charts}


def _add_sessions(db: Session, where: Conditions, task: Definition, means: Means) -> dict[str, int]:
    committed = (Stage.session_id == EditSession.id) & Stage.committed_at.is_not(None)
    stages = select(func.count()).where(committed).scalar_subquery()
    own = (Outcome.session_id == EditSession.id) & (Outcome.kind == task.kind)
    value = select(Outcome.value).where(own).order_by(Outcome.id.desc()).limit(1).scalar_subquery()
    total = Stage.phq9["total"].as_integer()
    first = select(total).where(committed, total.is_not(None)).order_by(Stage.number).limit(1)
    baseline = first.scalar_subquery() if task.outcome_type == "phq9_fall" else null()
    facts = select(stages.label("n"), EditSession.policy, _MONTH, EditSession.status)
    each = (
        facts.add_columns(value.label("value"), baseline.label("baseline")).where(*where).subquery()
    )
    counts = dict.fromkeys(COUNTS, 0)
    groups: Iterable[Any] = db.execute(select(*each.c, func.count()).group_by(*each.c))
    for length, policy, month, status, outcome, before, n in groups:
        counts["sessions"] += n
        counts["stages"] += n * length
        counts["with_outcome"] += n * (outcome is not None)
        counts[status] += n
        if (reward := task.reward(outcome, before)) is not None:
            means.add("outcome", (length, policy, month), reward * n, n)
    return counts


def _add_stages(db: Session, where: Conditions, means: Means) -> None:
    measures = StageMeasures
    same_weights = Stage.final_q_fingerprint == measures.draft_q_fingerprint
    gain = case((same_weights, Stage.final_q - measures.draft_q))
    offered = func.sum(cast(measures.offered, Integer))
    sums = {
        "acceptance": (func.sum(cast(measures.accepted, Integer)), offered),
        "edit_distance": (func.sum(measures.edit_distance), func.count(measures.edit_distance)),
        "q_gain": (func.sum(gain), func.count(gain)),
        "flags": (func.sum(cast(measures.flags > 0, Integer)), offered),
    }
    axes = (Stage.number, EditSession.policy, _MONTH)
    query = select(*axes, *(figure for pair in sums.values() for figure in pair))
    joined = query.select_from(measures).join(Stage).join(EditSession)
    groups: Iterable[Any] = db.execute(joined.where(*where).group_by(*axes))
    for row in groups:
        for chart, total, count in zip(sums, row[3::2], row[4::2], strict=True):
            means.add(chart, row[:3], total, count)
