"""A new policy beside the one that it started from. It is kept in the new policy's folder.

Importing this loads no torch.
"""

from typing import Literal

from pydantic import BaseModel

FILE = "comparison.json"


class Estimate(BaseModel):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Bin(BaseModel):
    """Held-out sessions of like Q."""

    sessions: int
    mean_q: float
    mean_outcome: float


class Accuracy(BaseModel):
    """Q at each held-out session's last stage, against its outcome."""

    squared_error: float
    concordance: float | None
    """How often the better of two outcomes has the higher Q. For yes or no, the AUC."""
    calibration_error: float
    bins: list[Bin]


class Side(BaseModel):
    accuracy: Accuracy | None
    value: Estimate | None
    """The mean outcome from 0 to 1: model-based, if every suggestion were accepted."""


class Failure(BaseModel):
    case: str
    detail: str


class Safety(BaseModel):
    cases: int
    failures: list[Failure]


class Example(BaseModel):
    """A draft that is no one patient's, with each policy's recommendation or reason for none."""

    context: str
    draft: str
    base: str
    new: str


class Comparison(BaseModel):
    base: str
    """The name of the policy that training started from."""
    base_fingerprint: str
    verdict: Literal["better", "worse", "no_evidence"]
    summary: str
    counts: dict[str, int]
    """What was learned from and what was held out, by a label for people to read."""
    logged_value: float | None
    """The mean held-out outcome, weighted for the missing ones."""
    constant_error: float | None
    """The squared error of always predicting the mean outcome of the training sessions."""
    old: Side
    new: Side
    difference: Estimate | None
    """The new value less the old. Any estimate is None if too few patients were held out."""
    assumptions: list[str]
    safety: Safety
    examples: list[Example]
