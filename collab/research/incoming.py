"""Sessions read from a file and not yet stored. Names are those of the tables' columns.

A field that is None was not in the file. Storing gives it a default, and it is not compared with a
session that is already here.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, FiniteFloat

from collab.errors import Refused
from collab.names import tidy_name
from collab.research.selection import Status
from collab.tasks import Definition
from models.policy.suggestion import CAUTIONS

MAX_SESSION_STAGES = 1000


class Options(BaseModel):
    task: str | None = None
    """The task of every session. Otherwise each has the file's, or else the default."""
    mapping: dict[str, str] = {}
    """The file's header for a column of ours. An empty one says that the file has none."""
    encoding: str | None = None
    correct: bool = False
    """An outcome imported alone may replace another."""


def label(text: str) -> str:
    try:
        return tidy_name(text, "name")
    except Refused:
        raise ValueError("must be one line of 1 to 64 characters") from None


def _cautions(names: list[str]) -> list[str]:
    if not set(names) <= set(CAUTIONS):
        raise ValueError(f"must be among {', '.join(CAUTIONS)}")
    return names


Label = Annotated[str, AfterValidator(label)]
Cautions = Annotated[list[str], AfterValidator(_cautions)]


@dataclass(slots=True, kw_only=True)
class Entry:
    user: Label | None = None
    created_at: AwareDatetime | None = None


@dataclass(slots=True, kw_only=True)
class NewOutcome(Entry):
    kind: str
    value: FiniteFloat | None
    observed_on: date | None = None


@dataclass(slots=True, kw_only=True)
class NewPlanChange(Entry):
    old_status: Status
    old_planned_stages: int | None
    old_end_reason: str


@dataclass(slots=True, kw_only=True)
class NewAmendment(Entry):
    old_text: str
    old_sent: bool
    reason: str


@dataclass(slots=True, kw_only=True)
class NewDecision(Entry):
    round_id: int
    """The round's place in its stage, until it is stored."""
    kind: Literal["accept", "accept_and_edit", "accept_sentence", "keep", "flag", "undo", "redo"]
    candidate: int | None
    edits: list[dict[str, Any]]
    text_before: str
    text_after: str
    note: str


@dataclass(slots=True, kw_only=True)
class NewRound:
    id: int
    """Its place in its stage, until it is stored."""
    user: Label
    policy: Label
    fingerprint: str
    library_version: int
    request: dict[str, Any]
    suggestion: dict[str, Any]
    shown: bool
    asked_at: AwareDatetime
    answered_at: AwareDatetime


@dataclass(slots=True, kw_only=True)
class NewEvent:
    occurred_on: date
    kind: Label
    serious: bool
    related: Label
    description: str
    recorded_by: Label
    retracted_by: Label | None
    created_at: AwareDatetime


@dataclass(slots=True, kw_only=True)
class NewStage:
    number: int
    context: str = ""
    draft: str = ""
    text: str = ""
    sent: bool | None = None
    """None if it is not committed."""
    clinician: Label | None = None
    phq9: dict[str, Any] = field(default_factory=dict)
    planned_stages: int | None = None
    opened_at: AwareDatetime | None = None
    first_typed_at: AwareDatetime | None = None
    committed_at: AwareDatetime | None = None
    final_q: FiniteFloat | None = None
    final_q_fingerprint: str | None = None
    failed_asks: int = 0
    risk_found: bool = False
    cautions: Cautions = field(default_factory=list)
    locked: Sequence[str] = ()
    rounds: Sequence[NewRound] = ()
    decisions: Sequence[NewDecision] = ()
    amendments: Sequence[NewAmendment] = ()


@dataclass(slots=True, kw_only=True)
class NewSession:
    place: str
    """Where it begins in the file."""
    id: Label
    task: Definition
    stages: list[NewStage]
    patient: Label | None = None
    clinician: Label | None = None
    policy: Label | None = None
    arm: Label | None = None
    arm_probability: Annotated[float, Field(gt=0, le=1)] | None = None
    status: Status | None = None
    planned_stages: int | None = None
    end_reason: str = ""
    created_at: AwareDatetime | None = None
    closed_at: AwareDatetime | None = None
    due_on: date | None = None
    cautions: Cautions = field(default_factory=list)
    refusals: Sequence[str] = ()
    """What the patient did not consent to."""
    consent_given_on: date | None = None
    outcomes: Sequence[NewOutcome] = ()
    plan_changes: Sequence[NewPlanChange] = ()
    adverse_events: Sequence[NewEvent] = ()
    hidden_phrases: Sequence[Label] = ()

    @property
    def code(self) -> str:
        return self.patient or self.id

    @property
    def committed(self) -> int:
        return sum(stage.sent is not None for stage in self.stages)

    def users(self) -> set[str]:
        entries: list[Entry | NewRound] = [*self.outcomes, *self.plan_changes]
        for stage in self.stages:
            entries += [*stage.rounds, *stage.decisions, *stage.amendments]
        names = (self.clinician, *(s.clinician for s in self.stages), *(e.user for e in entries))
        return {name for name in names if name}


@dataclass(frozen=True)
class Incoming:
    sessions: Callable[[], Iterable[NewSession]]
    """Can be called again. A log is then read again, so that it never has to fit in memory."""
    notes: set[str]
    """What the user should know about how the file was read. Complete once it has been."""


Tasks = Mapping[str, Definition]
"""By `name_key`."""
