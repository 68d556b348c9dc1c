"""What the API takes and gives. An answer holds the fields named here and no others."""

from datetime import date, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from collab import outcomes
from collab.phq9 import Phq9
from collab.research.selection import Selection, Status
from collab.tasks import DEFAULT_TASK
from collab.web.areas.research import Wanted
from models.policy import suggestion

Risk = Annotated[
    list[str], Field(description="Signs of suicide or self-harm, for a clinician to assess.")
]


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Error(Shape):
    error: str
    """What was wrong and what to do. It never quotes a patient's text."""


class Given(Shape):
    """An unknown field is refused, since a misspelt one would fall back to its default."""

    model_config = ConfigDict(extra="forbid")


class Filter(Given):
    status: Status | None = None
    patient: str | None = None
    """A patient's code."""


class Answers(Phq9, Given):
    """The PHQ-9: the nine answers, or the total and item 9."""


class NewSession(Given):
    patient: str
    """The patient's code."""
    planned_stages: int | None = None
    task: str = DEFAULT_TASK
    trial_consent: bool | None = None
    """Whether a new patient agrees to the trial that is enrolling, if one is."""


class Change(Given):
    revision: int
    """The stage's revision as you last saw it."""


class Draft(Change):
    """A field that is left out stays as it is."""

    text: str | None = None
    context: str | None = None
    phq9: Answers | None = None


class Acceptance(Change):
    round_id: int
    candidate: int
    """Its place among the round's candidates, from 0."""


class Commit(Change):
    sent: bool = True
    """False keeps the message out of the plan."""


class Measure(outcomes.Measure, Given):
    """One observation, with its day."""


class Report(Given):
    measures: Annotated[list[Measure], Field(min_length=1)]
    corrects: int | None = None
    """The `outcomes_revision` that you saw. Only for replacing or withdrawing an entry."""


class Chosen(Selection, Given):
    """`since` and `until` are the first and the last day, in UTC, on which a session began."""


class Export(Wanted, Given):
    """What to export. With no fields, every consenting patient's sessions, masked, as CSV."""

    selection: Chosen = Chosen()


class Outcome(Shape):
    value: float
    observed_on: date


class Summary(Shape):
    id: str
    patient: str
    clinician: str
    task: str
    status: Status
    planned_stages: int | None
    committed: int
    """How many stages are committed, sent or not."""
    due_on: date
    """When the next stage is due, while the session is open."""
    awaiting_outcome: bool
    outcomes: dict[str, Outcome]
    """The measures that stand, by kind."""
    risk: Risk

    @field_validator("task", mode="before")
    @classmethod
    def _by_name(cls, task: Any) -> Any:
        return task["name"] if isinstance(task, dict) else task


class Message(Shape):
    number: int
    revision: int
    """It rises when the clinician amends the message."""
    text: str
    committed_at: datetime


class Plan(Summary):
    messages: list[Message]
    """What the clinician committed for the patient: no drafts, and nothing marked Not sent."""
    outcomes_revision: int


class OpenStage(Shape):
    number: int
    revision: int
    text: str
    context: str
    phq9: Phq9


class Policy(Shape):
    name: str
    state: str
    """`none` in a trial's arm with no suggestions, `suspended`, or how far it has loaded."""


class Session(Plan):
    policy: Policy
    randomised: bool
    """Whether a trial chose the policy."""
    open_stage: OpenStage | None
    """The stage being written, while the session is open."""


class Candidate(Shape):
    text: str
    """The whole message."""
    q: float
    nll: float
    similarity: float
    source: str
    edits: list[suggestion.Edit]
    flagged: bool
    """A clinician flagged it as harmful, so it cannot be accepted."""


class Round(Shape):
    round_id: int
    text: str
    q: float
    """A model's estimate of the outcome, from 0 to 1."""
    status: suggestion.Status
    reason: str
    recommended: str | None
    sentences: list[suggestion.Sentence]
    candidates: list[Candidate]
    trace: list[suggestion.TracePoint]
    risk: Risk
    seconds: float
