"""How the patient fared. Entered at any time after a stage; a correction keeps the old entry."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, FiniteFloat

from collab.access import Actor, changing
from collab.errors import Refused
from collab.phq9 import Phq9
from collab.sessions import TIME_ZONES, check_not_before
from collab.site import Site
from collab.tasks import definition
from storage.tables.core import EditSession, Outcome


class Measure(BaseModel):
    kind: Literal["helped", "outcome", "phq9", "phq9_item9"]
    """`helped` is the outcome of the default task, and `outcome` that of any other."""
    value: FiniteFloat | None
    """None withdraws the measure."""
    observed_on: date


def record_outcome(site: Site, actor: Actor, session_id: str, measures: list[Measure]) -> None:
    with changing(site, actor, session_id) as session:
        add_measures(session, actor, measures)


def add_measures(session: EditSession, actor: Actor, measures: list[Measure]) -> None:
    """A randomised patient is followed up even if they were never sent a message."""
    if not session.committed_stages and session.arm_probability is None:
        raise Refused("Commit a stage before recording an outcome.")
    for measure in measures:
        _check(session, measure)
        held = session.current_outcomes.get(measure.kind)
        before = (held.value, held.observed_on) if held else (None, measure.observed_on)
        if before != (measure.value, measure.observed_on):
            session.outcomes.append(Outcome(user_id=actor.id, **measure.model_dump()))
    values = outcome_values(session)
    Phq9(total=values.get("phq9"), item9=values.get("phq9_item9")).check()


def outcome_values(session: EditSession) -> dict[str, Any]:
    """The measures that stand, by kind. One that is missing is absent, never zero."""
    current = session.current_outcomes.items()
    return {kind: whole(held.value) for kind, held in current}


def whole(value: float | None) -> float | None:
    """1 for 1.0, so that an answer or a total does not read as a fraction."""
    return int(value) if value is not None and value == int(value) else value


def _check(session: EditSession, measure: Measure) -> None:
    try:
        definition(session.task).check(measure.kind, measure.value)
    except ValueError as error:
        raise Refused(f"The value for {measure.kind} {error}.") from None
    if measure.observed_on > date.today() + TIME_ZONES:
        raise Refused("An outcome cannot be dated in the future.")
    check_not_before(session, measure.observed_on, "An outcome cannot be dated")
