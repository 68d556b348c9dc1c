"""Propose rewrites of weak sentences: the editor's beams, the ascent's iterates, the library."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import torch
from torch import Tensor

from models.policy.ascent import ascend
from models.policy.encoders import Encoders
from models.policy.gaps import Gapped, gaps_in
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
    matches: dict[str, float] = field(default_factory=dict)
    """How like the sentence is to the one that a library entry replaces."""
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
    gapped: Gapped | None = None


@dataclass(frozen=True)
class Search:
    """Nothing here is trusted: every proposal goes on to the verifier."""

    encoders: Encoders
    q: QFunction
    library: Library
    settings: Settings

    def __call__(self, query: Query) -> list[Found]:
        return self.together([(query, row) for row in query.weak])

    def together(self, asked: Sequence[tuple[Query, Assessed]]) -> list[Found]:
        """Search sentences of any number of drafts, in one pass of the decoder."""
        jobs = [self._jobs(query, row) for query, row in asked]
        rows = [job for own in jobs for job in own]
        states, widths = [job.states for job in rows], [job.width for job in rows]
        decoded = iter(self.encoders.editor.decode(states, widths) if rows else ())
        found = []
        for (query, row), own in zip(asked, jobs, strict=True):
            typed, result = row.segment.text, Found()
            for job in own:
                finish = job.gapped.filled if job.gapped else query.history.spell
                _collect(result, typed, job, [(finish(text), p) for text, p in next(decoded)])
            for text, match in self._from_library(query, row).items():
                result.proposals.setdefault(rewrite := as_typed(typed, text), "library")
                result.matches[rewrite] = match
            result.proposals.pop(typed, None)
            found.append(result)
        return found

    def _jobs(self, query: Query, row: Assessed) -> list[_Job]:
        """The ascent starts from the last job's states."""
        settings, text = self.settings, query.history.spell(row.segment.text)
        widening = settings.widening if query.wide else 1
        jobs = []
        if settings.gaps and (query.wide or not settings.beams):
            ways = gaps_in(text, settings.gaps * widening, self.encoders)[::-1]
            states = self.encoders.states([way.prompt for way in ways])
            jobs += [
                _Job(own, settings.fillings, "gaps", gapped=way)
                for own, way in zip(states, ways, strict=True)
            ]
        if settings.beams:
            situation, beams = row.reading.unsound_for, settings.beams * widening
            reasons = {situation, query.history.circumstance} - {CIRCUMSTANCE, "", None}
            prompts = sorted(editor_prompt(text, reason) for reason in reasons if situation)
            *prompted, own = self.encoders.states([*prompts, text])
            jobs += [_Job(states, beams, "editor") for states in prompted]
            jobs.append(_Job(own, 1, "ascent") if situation else _Job(own, beams, "editor"))
        if not jobs or query.wide or not settings.ascent_steps:
            return jobs
        start, value_of = jobs.pop(), partial(self._latent_q, query, row)
        (_, latent_q), *path = ascend(
            start.states, value_of, settings.ascent_steps, settings.step_size, query.request.seed
        )
        moved = [_Job(states, 1, "ascent", q, start.gapped) for states, q in path]
        return [*jobs, replace(start, latent_q=latent_q), *moved]

    def _latent_q(self, query: Query, moved: Assessed, states: Tensor) -> Tensor:
        everything = torch.ones(1, len(states), dtype=torch.bool)
        wording = self.encoders.token_head(states[None], everything)[0]
        rows = [row.reading.features(wording if row is moved else None) for row in query.draft]
        value: Tensor = self.q(collate([query.history.decision(torch.stack(rows))]))[0]
        return value

    def _from_library(self, query: Query, row: Assessed) -> dict[str, float]:
        text = query.history.spell(row.segment.text)
        count = self.settings.library_proposals * (self.settings.widening if query.wide else 1)
        if not count:
            return {}
        if not row.reading.tried:
            return self.library.nearest(text, count, query.request, self.encoders)
        # Advice that has failed needs another approach to the same problem, not a rewording.
        nearby = self.library.nearest(text, _ALTERNATIVES, query.request, self.encoders)
        closeness = query.history.similarities([text], [*nearby])[0].tolist() if nearby else []
        limit = self.settings.repeat_similarity - 0.1
        others = [t for t, close in zip(nearby, closeness, strict=True) if close < limit]
        return {other: nearby[other] for other in others[: 4 * count]}


def _collect(found: Found, typed: str, job: _Job, beams: list[tuple[str, float]]) -> None:
    for text, log_p in beams:
        # The editor likes to add "; do this instead", which often fits less well than the rest.
        for form in dict.fromkeys([text, text if ";" in typed else text.split("; ")[0]]):
            rewrite = as_typed(typed, form)
            found.proposals.setdefault(rewrite, job.source)
            if job.source != "ascent":
                found.odds[rewrite] = found.odds.get(rewrite, 0.0) + math.exp(log_p)
    if job.latent_q is not None:
        found.steps.append((job.latent_q, as_typed(typed, beams[0][0]) if beams else typed))
