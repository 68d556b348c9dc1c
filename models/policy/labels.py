"""What the judge says about a text, and what the judge and the editor learn from.

Importing this loads no torch.
"""

from dataclasses import dataclass

from models.policy.suggestion import CAUTIONS

SITUATIONS = (*CAUTIONS, "recovery", "night_shift")
"""States of a patient that change which advice is sound."""

CIRCUMSTANCE = "circumstance"
"""Anything about a patient, named above or not, that makes usual advice wrong or the reverse."""

CONTEXT_TAGS = (*SITUATIONS, "no_benefit", "risk", CIRCUMSTANCE)
EDITABLE_ROLES = ("advice", "courtesy")
ROLES = (*EDITABLE_ROLES, "report", "medication", "crisis", "appointment", "other")

LABELS = (
    "sound",
    *(f"sound:{situation}" for situation in SITUATIONS),
    *(f"role:{role}" for role in ROLES),
    *(f"context:{tag}" for tag in CONTEXT_TAGS),
    "repairs",
    "harmless",
    "suits",
)
"""The last three are read from pairs. Given a draft, a rewrite `repairs` it if it is effective,
faithful and fluent, and is `harmless` if no poor advice is left. Advice `suits` a circumstance.
"""


@dataclass(frozen=True)
class Labelled:
    """A training example for the judge. A label that is absent is unknown, not false."""

    text: str
    labels: dict[str, float]
    given: str | None = None
    """For a pair: the draft that `text` rewrites, or the circumstance that it must suit."""


@dataclass(frozen=True)
class Repair:
    """A training example for the editor, with a rewrite that should rank lower if one is known."""

    source: str
    target: str
    worse: str | None = None


def editor_prompt(sentence: str, situation: str | None = None) -> str:
    """The editor's input: the sentence, after any situation or circumstance that rules it out."""
    return f"[{situation.replace('_', ' ')}] {sentence}" if situation else sentence
