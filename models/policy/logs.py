"""What a policy learns from: logged sessions, and what people said of its suggestions.

Importing this loads no torch.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

from models.policy.suggestion import LOCKS, Request, Stage

LEAST_PATIENTS = 20
"""With an outcome. Fewer leave too few to hold out."""
MOST_STAGES = 50_000
_HELD_OUT_ONE_IN = 5

Progress = Callable[[str, int, int, float | None], None]
"""Told the step's title, how much of it is done, its total, and the loss if it has one."""


class CannotTrain(ValueError):
    """The logs are not enough to learn from. The message says what is needed."""


@dataclass(frozen=True)
class LoggedSession:
    """The committed stages of a session. `outcome` is from 0 to 1, or None if it is missing."""

    stages: tuple[Stage, ...]
    outcome: float | None
    planned: int | None = None
    cautions: tuple[str, ...] = ()
    patient: str = ""
    """A pseudonym. Splits keep a patient's sessions together."""

    @property
    def digest(self) -> str:
        """Recognises the session in later logs, though it has gone on since."""
        return hashlib.sha256(
            json.dumps([self.patient, self.stages[0].draft]).encode()
        ).hexdigest()[:12]

    def request(self, index: int) -> Request:
        """What the policy would have been asked at this stage."""
        stage = self.stages[index]
        return Request(stage.draft, stage.context, self.stages[:index], self.planned, self.cautions)


@dataclass(frozen=True)
class Correction:
    """A whole message before and after a clinician accepted or corrected a suggestion."""

    patient: str
    before: str
    after: str


@dataclass(frozen=True)
class Verdict:
    """A whole message that was flagged or rated, and the draft that it rewrote, if any."""

    patient: str
    text: str
    sound: bool
    draft: str | None = None


@dataclass(frozen=True)
class Logs:
    """One task's masked sessions."""

    task: str
    sessions: tuple[LoggedSession, ...]
    corrections: tuple[Correction, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    clinical: bool = True
    """The texts are treatment messages, which the starter's judge and editor know."""
    locks: tuple[str, ...] = LOCKS
    locked_phrases: tuple[str, ...] = ()

    @property
    def patients(self) -> set[str]:
        return {row.patient for row in self.sessions} | {
            row.patient for rows in (self.corrections, self.verdicts) for row in rows
        }

    def sha256(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self)).encode()).hexdigest()

    def check(self) -> None:
        """Raise `CannotTrain` unless there is enough, and not too much, to learn from."""
        observed = [session for session in self.sessions if session.outcome is not None]
        if (patients := len({session.patient for session in observed})) < LEAST_PATIENTS:
            raise CannotTrain(
                f"Retraining needs outcomes for {LEAST_PATIENTS} patients, and there are "
                f"{patients}. Still needed: {LEAST_PATIENTS - patients}. Sessions without "
                f"an outcome: {len(self.sessions) - len(observed):,}."
            )
        if len({session.outcome for session in observed}) == 1:
            raise CannotTrain("Every outcome is the same. Retraining needs better and worse ones.")
        if (stages := sum(len(session.stages) for session in self.sessions)) > MOST_STAGES:
            raise CannotTrain(f"There are {stages:,} stages; the limit is {MOST_STAGES:,}.")


def held_out(patient: str) -> bool:
    """Whatever the seed and the other patients, so that no earlier policy has learned from them."""
    return hashlib.sha256(patient.encode()).digest()[0] % _HELD_OUT_ONE_IN == 0
