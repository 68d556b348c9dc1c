"""Propose rewrites of weak sentences: the editor's beams, the ascent's iterates, the library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor

from models.policy.ascent import ascend
from models.policy.encoders import Encoders
from models.policy.history import History
from models.policy.labels import editor_prompt
from models.policy.library import Library
from models.policy.q import QFunction, collate
from models.policy.settings import Settings
from models.policy.suggestion import Request
from models.policy.triage import Assessed
from models.text.splice import as_typed

_ALTERNATIVES = 40


@dataclass
class Found:
    """The search's result for one sentence."""

    proposals: dict[str, str] = field(default_factory=dict)
    """Each distinct rewrite, with the source that found it first."""
    steps: list[tuple[float, str]] = field(default_factory=list)
    """For each ascent step, the latent Q and the sentence that its states decode to."""


Propose = Callable[[Request, History, Sequence[Assessed], Sequence[Assessed]], list[Found]]


@dataclass(frozen=True)
class Search:
    """Nothing here is trusted: every proposal goes on to the verifier."""

    encoders: Encoders
    q: QFunction
    library: Library
    settings: Settings

    def __call__(
        self,
        request: Request,
        history: History,
        draft: Sequence[Assessed],
        weak: Sequence[Assessed],
    ) -> list[Found]:
        """Search each of the `weak` sentences of `draft`, with the rest of it fixed."""
        settings = self.settings
        found = [Found() for _ in weak]
        jobs: list[tuple[Assessed, Found, float | None, Tensor, int]] = []
        for row, result in zip(weak, found, strict=True):
            text, situation = history.spell(row.segment.text), row.reading.unsound_for
            own, prompted = self.encoders.states([text, editor_prompt(text, situation)])
            value_of = partial(self._latent_q, history, draft, row)
            path = ascend(own, value_of, settings.ascent_steps, settings.step_size, request.seed)
            if situation:
                jobs.append((row, result, None, prompted, settings.beams))
            for step, (states, latent_q) in enumerate(path):
                width = 1 if step or situation else settings.beams
                jobs.append((row, result, latent_q, states, width))

        decoded = self.encoders.editor.decode([job[3] for job in jobs], [job[4] for job in jobs])
        for (row, result, value, _, _), beams in zip(jobs, decoded, strict=True):
            typed, texts = row.segment.text, [history.spell(text) for text, _ in beams]
            rewrites = [as_typed(typed, text) for text in texts]
            # The editor likes to add "; do this instead", which often fits less well than the rest.
            shorter = [as_typed(typed, text.split("; ")[0]) for text in texts if ";" not in typed]
            for rewrite in rewrites + shorter:
                result.proposals.setdefault(rewrite, "ascent" if result.steps else "editor")
            if value is not None:
                result.steps.append((value, rewrites[0] if rewrites else typed))

        for row, result in zip(weak, found, strict=True):
            for text in self._from_library(request, history, row):
                result.proposals.setdefault(as_typed(row.segment.text, text), "library")
            result.proposals.pop(row.segment.text, None)
        return found

    def _latent_q(
        self, history: History, draft: Sequence[Assessed], moved: Assessed, states: Tensor
    ) -> Tensor:
        everything = torch.ones(1, len(states), dtype=torch.bool)
        wording = self.encoders.token_head(states[None], everything)[0]
        action = torch.stack([r.reading.features(wording if r is moved else None) for r in draft])
        value: Tensor = self.q(collate([history.decision(action)]))[0]
        return value

    def _from_library(self, request: Request, history: History, row: Assessed) -> list[str]:
        text, count = row.segment.text, self.settings.library_proposals
        if not count:
            return []
        if not row.reading.tried:
            return self.library.nearest(text, count, request, self.encoders)
        # Advice that has failed needs another approach to the same problem, not a rewording.
        nearby = self.library.nearest(text, _ALTERNATIVES, request, self.encoders)
        closeness = history.similarities([text], nearby)[0].tolist() if nearby else []
        limit = self.settings.repeat_similarity - 0.1
        return [t for t, close in zip(nearby, closeness, strict=True) if close < limit][: 4 * count]
