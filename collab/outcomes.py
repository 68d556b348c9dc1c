"""How the patient fared. Entered at any time after a stage; a correction keeps the old entry."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

from collab.access import Actor, changing
from collab.errors import Refused
from collab.phq9 import Phq9
from collab.sessions import TIME_ZONES, check_not_before
from collab.site import Site
from storage.tables.core import EditSession, Outcome

HIGHEST = {"helped": 1, "phq9": 27, "phq9_item9": 3}


class Measure(BaseModel):
    kind: Literal["helped", "phq9", "phq9_item9"]
    value: int | None
    """None withdraws the measure."""
    observed_on: date


def record_outcome(site: Site, actor: Actor, session_id: str, measures: list[Measure]) -> None:
    with changing(site, actor, session_id) as session:
        if not session.committed_stages:
            raise Refused("Commit a stage before recording an outcome.")
        for measure in measures:
            _check(session, measure)
            held = session.current_outcomes.get(measure.kind)
            before = (held.value, held.observed_on) if held else (None, measure.observed_on)
            if before != (measure.value, measure.observed_on):
                session.outcomes.append(Outcome(user_id=actor.id, **measure.model_dump()))
        values = outcome_values(session)
        Phq9(total=values.get("phq9"), item9=values.get("phq9_item9")).check()


def outcome_values(session: EditSession) -> dict[str, int]:
    """The measures that stand, by kind. One that is missing is absent, never zero."""
    current = session.current_outcomes.items()
    return {kind: int(held.value) for kind, held in current if held.value is not None}


def primary_outcome(session: EditSession) -> float | None:
    """The task's primary measure on a scale from 0 to 1."""
    kind = session.task.primary_outcome
    value = outcome_values(session).get(kind)
    return None if value is None else value / HIGHEST[kind]


def _check(session: EditSession, measure: Measure) -> None:
    if measure.value is not None and not 0 <= measure.value <= HIGHEST[measure.kind]:
        raise Refused(f"The value for {measure.kind} must be from 0 to {HIGHEST[measure.kind]}.")
    if measure.observed_on > date.today() + TIME_ZONES:
        raise Refused("An outcome cannot be dated in the future.")
    check_not_before(session, measure.observed_on, "An outcome cannot be dated")
