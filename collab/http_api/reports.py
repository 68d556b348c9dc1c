"""Outcomes from a machine, whose requests may come twice, late or out of order."""

from collections.abc import Sequence

from collab.access import Actor, changing
from collab.errors import Refused, Stale
from collab.outcomes import Measure, add_measures
from collab.site import Site
from storage.tables.core import EditSession


def report_outcomes(
    site: Site,
    actor: Actor,
    session_id: str,
    measures: Sequence[Measure],
    corrects: int | None = None,
) -> None:
    """Record what is new, and never undo a later entry.

    Anything else is a correction, which must name the `outcomes_revision` that it `corrects`.
    """
    if len({measure.kind for measure in measures}) < len(measures):
        raise Refused("Give each kind of measure once in a request.")
    with changing(site, actor, session_id) as session:
        changes = [measure for measure in measures if not _stands(session, measure)]
        saw_latest = corrects == len(session.outcomes)
        for measure in changes:
            if not (saw_latest or (corrects is None and _is_new(session, measure))):
                raise Stale(
                    f"Nothing was recorded, since {measure.kind} would undo another entry. To "
                    "correct it, fetch the plan and send its `outcomes_revision` as `corrects`."
                )
        add_measures(session, actor, changes)


def _stands(session: EditSession, measure: Measure) -> bool:
    held = session.current_outcomes.get(measure.kind)
    if held is None:
        return measure.value is None
    return (held.value, held.observed_on) == (measure.value, measure.observed_on)


def _is_new(session: EditSession, measure: Measure) -> bool:
    """Observed after every entry of its kind, corrected and withdrawn ones included."""
    days = [entry.observed_on for entry in session.outcomes if entry.kind == measure.kind]
    return measure.value is not None and all(day < measure.observed_on for day in days)
