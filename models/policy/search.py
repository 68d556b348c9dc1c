"""Propose rewrites of weak sentences: the editor's beams, the ascent's iterates, the library."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor

from models.policy.ascent import ascend
from models.policy.encoders import Encoders
from models.policy.history import History
from models.policy.labels import CIRCUMSTANCE, editor_prompt
from models.policy.library import Library
from models.policy.q import QFunction, collate
from models.policy.settings import Settings
from models.policy.suggestion import Request
from models.policy.triage import Assessed
from models.text.splice import as_typed

_ALTERNATIVES = 40


@dataclass(frozen=True)
class Query:
    """Search each of the `weak` sentences of `draft`, with the rest of it fixed."""

    request: Request
    history: History
    draft: Sequence[Assessed]
    weak: Sequence[Assessed]
    wide: bool = False
    """Nothing survived the first search, so look further."""


@dataclass
class Found:
    """The search's result for one sentence."""

    proposals: dict[str, str] = field(default_factory=dict)
    """Each distinct rewrite, with the source that found it first."""
    odds: dict[str, float] = field(default_factory=dict)
    """The probability that the editor writes a rewrite, or one that is cut down to it."""
    steps: list[tuple[float, str]] = field(default_factory=list)
    """For each ascent step, the latent Q and the sentence that its states decode to."""


Propose = Callable[[Query], list[Found]]


@dataclass(frozen=True)
class _Job:
    """Token states to decode. `latent_q` is set for the ascent's steps, from step 0."""

    states: Tensor
    width: int
    source: str
    latent_q: float | None = None


@dataclass(frozen=True)
class Search:
    """Nothing here is trusted: every proposal goes on to the verifier."""

    encoders: Encoders
    q: QFunction
    library: Library
    settings: Settings

    def __call__(self, query: Query) -> list[Found]:
        jobs = [self._jobs(query, row) for row in query.weak]
        states, widths = zip(*((job.states, job.width) for js in jobs for job in js), strict=True)
        decoded = iter(self.encoders.editor.decode(states, widths))
        found = []
        for row, own in zip(query.weak, jobs, strict=True):
            typed, result = row.segment.text, Found()
            for job in own:
                beams = [(query.history.spell(text), log_p) for text, log_p in next(decoded)]
                _collect(result, typed, job, beams)
            for text in self._from_library(query, row):
                result.proposals.setdefault(as_typed(typed, text), "library")
            result.proposals.pop(typed, None)
            found.append(result)
        return found

    def _jobs(self, query: Query, row: Assessed) -> list[_Job]:
        settings, history = self.settings, query.history
        beams = settings.beams * (settings.widening if query.wide else 1)
        text, situation = history.spell(row.segment.text), row.reading.unsound_for
        reasons = {situation, history.circumstance} - {CIRCUMSTANCE, ""} if situation else set()
        prompts = sorted(editor_prompt(text, reason) for reason in reasons)
        own, *prompted = self.encoders.states([text, *prompts])
        jobs = [_Job(states, beams, "editor") for states in prompted]
        steps = 0 if query.wide else settings.ascent_steps
        value_of = partial(self._latent_q, query, row)
        path = ascend(own, value_of, steps, settings.step_size, query.request.seed)
        for step, (states, latent_q) in enumerate(path):
            width, source = (1, "ascent") if step or situation else (beams, "editor")
            jobs.append(_Job(states, width, source, latent_q))
        return jobs

    def _latent_q(self, query: Query, moved: Assessed, states: Tensor) -> Tensor:
        everything = torch.ones(1, len(states), dtype=torch.bool)
        wording = self.encoders.token_head(states[None], everything)[0]
        rows = [row.reading.features(wording if row is moved else None) for row in query.draft]
        value: Tensor = self.q(collate([query.history.decision(torch.stack(rows))]))[0]
        return value

    def _from_library(self, query: Query, row: Assessed) -> list[str]:
        text = row.segment.text
        count = self.settings.library_proposals * (self.settings.widening if query.wide else 1)
        if not count:
            return []
        if not row.reading.tried:
            return self.library.nearest(text, count, query.request, self.encoders)
        # Advice that has failed needs another approach to the same problem, not a rewording.
        nearby = self.library.nearest(text, _ALTERNATIVES, query.request, self.encoders)
        closeness = query.history.similarities([text], nearby)[0].tolist() if nearby else []
        limit = self.settings.repeat_similarity - 0.1
        return [t for t, close in zip(nearby, closeness, strict=True) if close < limit][: 4 * count]


def _collect(found: Found, typed: str, job: _Job, beams: list[tuple[str, float]]) -> None:
    for text, log_p in beams:
        # The editor likes to add "; do this instead", which often fits less well than the rest.
        for form in dict.fromkeys([text, text if ";" in typed else text.split("; ")[0]]):
            rewrite = as_typed(typed, form)
            found.proposals.setdefault(rewrite, job.source)
            if job.source == "editor":
                found.odds[rewrite] = found.odds.get(rewrite, 0.0) + math.exp(log_p)
    if job.latent_q is not None:
        found.steps.append((job.latent_q, as_typed(typed, beams[0][0]) if beams else typed))
