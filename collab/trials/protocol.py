"""What a researcher chooses for a trial, and what starting it freezes."""

from typing import Any, Literal, Self

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.errors import Refused
from collab.names import name_key
from collab.policies import NO_POLICY
from collab.tasks import DEFAULT_TASK, PHQ9_KINDS, Definition
from storage.tables.trials import Trial

View = dict[str, Any]


class Plan(BaseModel):
    name: str = ""
    task: str = DEFAULT_TASK
    policies: list[str]
    """The arms. The control is `none` if that is among them, and otherwise the first."""
    outcome: Literal["task", "phq9"] = "task"
    difference: float
    """The smallest improvement worth finding, as a share or in the score's points."""
    control_rate: float = 0.5
    sd: float | None = None
    power: float = 0.8
    alpha: float = 0.05
    missing: float = 0.2
    """The share of patients expected to have no outcome."""
    follow_up_days: int = 182


class Endpoint(BaseModel):
    """The outcome on its own scale."""

    label: str
    kind: str
    binary: bool
    lowest: float
    highest: float
    higher_is_better: bool

    @classmethod
    def of(cls, task: Definition, outcome: str) -> Self:
        """Adjusted for its baseline, the follow-up PHQ-9 differs between arms as its fall does."""
        if outcome == "phq9" or task.kind == "phq9":
            return cls(
                label="Follow-up PHQ-9 total",
                kind="phq9",
                binary=False,
                lowest=0,
                highest=PHQ9_KINDS["phq9"],
                higher_is_better=False,
            )
        return cls(
            label=task.outcome_label,
            kind=task.kind,
            binary=task.outcome_type == "binary",
            **task.model_dump(include={"lowest", "highest", "higher_is_better"}),
        )

    @property
    def title(self) -> str:
        better = (("lower", "higher"), ("no", "yes"))[self.binary][self.higher_is_better]
        return f"{self.label} ({better} is better)"

    @property
    def sign(self) -> int:
        """Of an improvement."""
        return 1 if self.higher_is_better else -1

    def level(self, value: float) -> str:
        return f"{value:.1%}" if self.binary else f"{value:z.{self._places}f}"

    def gap(self, value: float, sign: str = "+") -> str:
        """A difference, in `unit`."""
        return f"{100 * value:{sign}z.1f}" if self.binary else f"{value:{sign}z.{self._places}f}"

    @property
    def unit(self) -> str:
        return "percentage points" if self.binary else "points"

    @property
    def _places(self) -> int:
        return 2 if self.highest - self.lowest > 1 else 3


class FrozenArm(BaseModel):
    policy: str
    fingerprint: str | None = None
    settings: dict[str, Any] | None = None


class Protocol(BaseModel):
    plan: Plan
    endpoint: Endpoint
    arms: list[FrozenArm]
    library_version: int
    alpha_each: float
    """For each comparison with the control."""
    outcomes_per_arm: int
    patients: int
    """To be randomised, in all."""
    in_words: dict[str, str]
    """The sample size's grounds and the analysis plan, by heading."""

    @property
    def outcomes(self) -> int:
        return self.outcomes_per_arm * len(self.arms)


def arm_title(policy: str) -> str:
    return "no suggestions" if policy == NO_POLICY else policy


def status(trial: Trial) -> str:
    return "closed" if trial.closed_at else "following up" if trial.stopped_at else "enrolling"


def summary(trial: Trial) -> View:
    return {
        "name": trial.name,
        "task": trial.task.name,
        "status": status(trial),
        "policies": [arm.policy for arm in trial.arms],
        "randomised": trial.randomised,
        "planned": trial.protocol["patients"],
        "started_by": trial.started_by,
        "started_on": trial.created_at.date().isoformat(),
    }


def find_trial(db: Session, name: str) -> Trial:
    trial = db.scalar(select(Trial).filter_by(name_key=name_key(name)))
    if trial is None:
        raise Refused("There is no trial of that name. Check the list of trials.")
    return trial
