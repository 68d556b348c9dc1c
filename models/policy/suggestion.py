"""What a policy is asked and what it answers. Importing this loads no torch.

Offsets count code points and refer to the text of the request.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

MAX_CHARACTERS = 10_000
"""The longest draft, or context, that is accepted."""

CAUTIONS = ("eating_disorder", "mania", "pregnancy", "falls")
"""A patient's standing cautions."""

LOCKS = ("medication", "crisis", "report", "appointment", "quotation", "list")
"""The kinds of sentence that a task can lock. The default task locks them all."""

Status = Literal["suggested", "keep", "no_safe_edit"]
SentenceState = Literal["edited", "kept", "locked", "flagged", "unfamiliar"]


class BadRequest(ValueError):
    """The request cannot be answered as it stands. The message never quotes its text."""


@dataclass(frozen=True)
class Stage:
    """An earlier stage of the session. `final` is empty if nothing was sent."""

    context: str = ""
    draft: str = ""
    final: str = ""


@dataclass(frozen=True)
class LibraryEntry:
    """A sound intervention, and optionally a poor sentence that it replaces."""

    text: str
    replaces: str = ""


def read_library(folder: Path) -> list[LibraryEntry]:
    return [LibraryEntry(**row) for row in json.loads((folder / "library.json").read_bytes())]


def read_practice(folder: Path) -> list[list[str]]:
    """For each group of stages, the sentences that a retrained policy took from the logs."""
    path = folder / "practice.json"
    return list(json.loads(path.read_bytes())) if path.exists() else []


def read_entries(folder: Path) -> list[LibraryEntry]:
    """Every sentence that the policy in `folder` can propose as it stands."""
    practice = dict.fromkeys(text for group in read_practice(folder) for text in group)
    return [*map(LibraryEntry, practice), *read_library(folder)]


@dataclass(frozen=True)
class Request:
    """A draft to refine, with everything known when it was written."""

    text: str
    context: str = ""
    history: tuple[Stage, ...] = ()
    stages: int | None = None
    """The planned number of stages, if there is a plan."""
    cautions: tuple[str, ...] = ()
    locked: tuple[tuple[int, int], ...] = ()
    """Spans the clinician locked; a sentence that overlaps one is left alone."""
    locks: tuple[str, ...] = LOCKS
    locked_phrases: tuple[str, ...] = ()
    """The task's own wordings; a sentence that holds one is left alone."""
    library: tuple[LibraryEntry, ...] = ()
    """The site's additions to the policy's library."""
    retired: frozenset[str] = frozenset()
    """Library texts that the site never wants proposed."""
    seed: int = 0
    draft: str | None = None
    """When a final text is scored, the draft that it grew from; that is part of the history."""

    @property
    def unlocked(self) -> set[str]:
        return set(LOCKS) - set(self.locks)

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise BadRequest("The draft is empty. Write something first.")
        texts = [("draft", self.text), ("context", self.context)]
        for stage in self.history:
            texts += [("earlier stage", stage.final), ("earlier context", stage.context)]
        for name, text in texts:
            if len(text) > MAX_CHARACTERS:
                raise BadRequest(
                    f"The {name} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
                )
        if not set(self.cautions) <= set(CAUTIONS):
            raise BadRequest(f"Unknown caution. The cautions are: {', '.join(CAUTIONS)}.")
        if self.stages is not None and self.stages < 1:
            raise BadRequest("The planned number of stages must be at least 1.")


@dataclass(frozen=True)
class Edit:
    """Replace `start:end` of the draft with `text`. One edit lies within one sentence."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Sentence:
    """What became of one sentence of the draft.

    edited: some candidate changes it. kept: assessed and sound. locked: a fact, left alone.
    flagged: it looks unsound and no safe edit is offered. unfamiliar: not assessed.
    """

    start: int
    end: int
    state: SentenceState
    reason: str = ""


@dataclass(frozen=True)
class Candidate:
    """A whole refined message that passed verification. `q` is of that text encoded afresh."""

    text: str
    q: float
    nll: float
    similarity: float
    source: str
    """`editor`, `ascent`, `gaps`, `library` or `logs`; several are joined by `+`."""
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Dropped:
    """A proposed edit that is not shown, kept for the log."""

    edit: Edit
    source: str
    reason: str
    scores: dict[str, float]


@dataclass(frozen=True)
class TracePoint:
    """One ascent step: Q of the moved token states, and Q of the message they decode to."""

    step: int
    latent_q: float
    q: float
    text: str


@dataclass(frozen=True)
class Suggestion:
    """The policy's answer. `candidates` is in rising NLL, and empty unless `suggested`."""

    text: str
    q: float
    status: Status
    reason: str
    recommended: str | None
    sentences: tuple[Sentence, ...]
    candidates: tuple[Candidate, ...] = ()
    trace: tuple[TracePoint, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    risk: bool = False
    """The draft or its context speaks of suicide or self-harm."""
    seconds: float = 0.0


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Splice edits that do not overlap into `text`; every other character stays."""
    for edit in sorted(edits, key=lambda edit: edit.start, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text
