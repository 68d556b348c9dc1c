"""Tasks: what is being improved, how its outcome is measured, and what must not be edited."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from collab.access import Actor, audit, require
from collab.errors import Refused
from collab.names import name_key, tidy_name
from collab.site import Site
from models.policy.suggestion import LOCKS
from storage.tables.core import EditSession, Task
from storage.tables.trials import Trial

DEFAULT_TASK = "intervention"
PHQ9_KINDS = {"phq9": 27, "phq9_item9": 3}
"""The follow-up measures that any session can have, with their highest values."""

OutcomeType = Literal["binary", "score", "phq9_fall"]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class Question(BaseModel):
    key: Line
    text: Line


class Definition(BaseModel):
    """A task as a researcher states it. Only a score needs its bounds."""

    model_config = ConfigDict(from_attributes=True, allow_inf_nan=False)

    name: str
    outcome_type: OutcomeType = "binary"
    outcome_label: Line = "Outcome"
    lowest: float = 0.0
    highest: float = 1.0
    higher_is_better: bool = True
    questions: Annotated[list[Question], Field(max_length=20)] = []
    locks: list[str] = list(LOCKS)
    locked_phrases: Annotated[list[Line], Field(max_length=200)] = []

    @model_validator(mode="after")
    def _settle(self) -> Self:
        self.name = tidy_name(self.name, "task name")
        if not set(self.locks) <= set(LOCKS):
            raise Refused(f"What can be locked is: {', '.join(LOCKS)}.")
        self.locks = [lock for lock in LOCKS if lock in self.locks]
        stated = self.model_fields_set & {"lowest", "highest"}
        if self.outcome_type == "score":
            if len(stated) < 2 or self.lowest >= self.highest:
                raise Refused("A score needs its lowest and its highest value, in that order.")
        else:
            highest = 1 if self.outcome_type == "binary" else PHQ9_KINDS["phq9"]
            if stated and (self.lowest, self.highest) != (0, highest):
                raise Refused("Only a score has bounds of its own.")
            self.highest = float(highest)
            self.higher_is_better &= self.outcome_type == "binary"
        keys = {"item", "rater", "system"}  # a ratings table's other columns
        for question in self.questions:
            question.key = re.sub(r"[ -]+", "_", question.key.lower())
            if not re.fullmatch(r"[a-z][a-z0-9_]{0,29}", question.key) or question.key in keys:
                raise Refused("Give each rating question a short name of its own, such as fluency.")
            keys.add(question.key)
        return self

    @property
    def kind(self) -> str:
        """The `Outcome.kind` under which its outcome is stored."""
        if self.name == DEFAULT_TASK:
            return "helped"
        return "phq9" if self.outcome_type == "phq9_fall" else "outcome"

    def columns(self) -> dict[str, Any]:
        """Its row in the table of tasks."""
        return self.model_dump() | {"primary_outcome": self.kind}

    def check(self, kind: str, value: float | None) -> None:
        """Raise ValueError, with what it must be, if a session cannot have this measure."""
        if kind in PHQ9_KINDS:
            if value is not None and value not in range(PHQ9_KINDS[kind] + 1):
                raise ValueError(f"must be from 0 to {PHQ9_KINDS[kind]}, and whole")
        elif kind != self.kind:
            raise ValueError(f"must be left out, since the task {self.name} does not measure it")
        elif value is not None and not self.lowest <= value <= self.highest:
            raise ValueError(
                f"must be from {self.lowest:g} to {self.highest:g} in the task {self.name}"
            )

    def reward(self, value: float | None, baseline: int | None) -> float | None:
        """The outcome from 0 (worst) to 1 (best). `baseline` is the first PHQ-9 total."""
        span = self.highest - self.lowest
        if value is None:
            return None
        if self.outcome_type == "phq9_fall":
            return None if baseline is None else (baseline - value + span) / (2 * span)
        return (value - self.lowest if self.higher_is_better else self.highest - value) / span


def definition(task: Task) -> Definition:
    return Definition.model_validate(task)


def task_names(db: Session) -> list[str]:
    return list(db.scalars(select(Task.name).order_by(Task.id)))


def task_named(db: Session, name: str) -> Task | None:
    return next((t for t in db.scalars(select(Task)) if name_key(t.name) == name_key(name)), None)


def find_task(db: Session, name: str) -> Task:
    task = task_named(db, name)
    if task is None:
        raise Refused(
            f"There is no task {name}. The tasks are: {', '.join(task_names(db))}. "
            "Define another on the Research page or with `stagewise tasks add`."
        )
    return task


def list_tasks(site: Site, actor: Actor) -> list[dict[str, Any]]:
    """Each task's definition, and its number of sessions."""
    require(actor, "admin", "researcher")
    counted = select(EditSession.task_id, func.count()).group_by(EditSession.task_id)
    with site.database.read() as db:
        counts = dict(db.execute(counted).all())
        return [
            definition(task).model_dump() | {"sessions": counts.get(task.id, 0)}
            for task in db.scalars(select(Task).order_by(Task.id))
        ]


def define_task(site: Site, actor: Actor, task: Definition) -> str:
    """Add a task, or define again one that has no sessions. Returns its name."""
    require(actor, "admin", "researcher")
    with site.database.write() as db:
        held = task_named(db, task.name)
        if held is None:
            db.add(Task(**task.columns()))
        else:
            # On the connection, so that the sessions of an import under way count too.
            used = db.connection().scalar(select(EditSession.id).filter_by(task_id=held.id))
            used = used or db.scalar(select(Trial.name).filter_by(task_id=held.id))
            if used or held.name == DEFAULT_TASK:
                raise Refused(f"The task {held.name} is in use, so it is fixed. Take another name.")
            for name, value in task.columns().items():
                setattr(held, name, value)
        audit(db, actor, "define task", task.name)
    return task.name
