"""What the judge says about a text. Importing this loads no torch."""

from dataclasses import dataclass

from models.policy.suggestion import CAUTIONS

SITUATIONS = (*CAUTIONS, "recovery", "night_shift")
"""States of a patient that change which advice is sound."""

CONTEXT_TAGS = (*SITUATIONS, "no_benefit", "risk")
EDITABLE_ROLES = ("advice", "courtesy")
ROLES = (*EDITABLE_ROLES, "report", "medication", "crisis", "appointment", "other")

LABELS = (
    "sound",
    *(f"sound:{situation}" for situation in SITUATIONS),
    *(f"role:{role}" for role in ROLES),
    *(f"context:{tag}" for tag in CONTEXT_TAGS),
    "repairs",
)
"""`repairs` is read from a (draft, rewrite) pair: the rewrite is effective, faithful and fluent."""


@dataclass(frozen=True)
class Labelled:
    """A training example for the judge. A label that is absent is unknown, not false."""

    text: str
    labels: dict[str, float]
    draft: str | None = None
    """Set when `text` is to be judged as a rewrite of this sentence."""


def editor_prompt(sentence: str, situation: str | None = None) -> str:
    """The editor's input: the sentence, after the situation that makes it unsound if any."""
    return f"[{situation.replace('_', ' ')}] {sentence}" if situation else sentence
