"""A policy: from a draft and its history to verified candidates and their Q trace."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import torch

from models.policy import folders
from models.policy.encoders import Encoders
from models.policy.history import History, sentences_of
from models.policy.library import Library
from models.policy.q import QFunction, collate
from models.policy.search import Found, Propose, Query, Search
from models.policy.settings import Settings
from models.policy.suggestion import (
    Candidate,
    Dropped,
    Edit,
    Request,
    Sentence,
    Status,
    Suggestion,
    TracePoint,
    apply_edits,
)
from models.policy.triage import Assessed, triage
from models.policy.verifier import Checked, Verifier
from models.text.risk import mentions_risk


@dataclass(frozen=True)
class Policy:
    """Not safe to call from several threads at once."""

    encoders: Encoders
    q: QFunction
    library: Library
    settings: Settings
    fingerprint: str = ""

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Open a policy folder, downloading its pretrained models the first time."""
        settings, weights, fingerprint = folders.read(folder)
        q = QFunction().eval().requires_grad_(False)
        q.load_state_dict(weights.pop("q"))
        return cls(Encoders(**weights), q, Library.load(folder), settings, fingerprint)

    @property
    def search(self) -> Search:
        return Search(self.encoders, self.q, self.library, self.settings)

    def history(self, request: Request) -> History:
        return History(request, self.encoders, self.settings, self.library.speller)

    def score(self, request: Request) -> float:
        """Q of sending the request's text as it stands."""
        return self._values(self.history(request), [request.text])[0]

    def suggest(self, request: Request, propose: Propose | None = None) -> Suggestion:
        """Answer a request. Training passes a `propose` that reuses earlier searches."""
        started, text = time.perf_counter(), request.text
        history = self.history(request)
        draft = triage(request, history, self.settings)
        weak = sorted((row for row in draft if row.editable), key=lambda r: r.reading.soundness)
        weak = weak[: self.settings.searched_sentences]
        found, checked = self._refine(Query(request, history, draft, weak), propose or self.search)

        (q,) = self._values(history, [text])
        candidates = self._candidates(history, text, q, checked)
        used = {edit for candidate in candidates for edit in candidate.edits}
        sentences = tuple(_outcome(row, weak, used) for row in draft)
        status, reason = _verdict(draft, sentences)
        return Suggestion(
            text=text,
            q=q,
            status=status,
            reason=reason,
            recommended=candidates[0].text if candidates else None,
            sentences=sentences,
            candidates=tuple(sorted(candidates, key=lambda candidate: candidate.nll)),
            trace=self._trace(history, text, weak[0], found[0])
            if weak
            else (TracePoint(0, q, q, text),),
            dropped=tuple(
                Dropped(row.edit, row.source, row.fault or "is outranked", row.scores)
                for rows in checked
                for row in rows
                if row.edit not in used
            ),
            risk=self._risk(request),
            seconds=time.perf_counter() - started,
        )

    def _refine(self, query: Query, propose: Propose) -> tuple[list[Found], list[list[Checked]]]:
        """Search and verify each weak sentence, and search wider for any left with no survivor."""
        verify = partial(Verifier(self.encoders, self.q, self.settings), query.history)
        found = propose(query) if query.weak else []
        checked = list(map(verify, query.weak, found))
        if failed := [i for i, rows in enumerate(checked) if all(row.fault for row in rows)]:
            again = replace(query, weak=[query.weak[index] for index in failed], wide=True)
            for index, more in zip(failed, propose(again), strict=True):
                new = {t: s for t, s in more.proposals.items() if t not in found[index].proposals}
                checked[index][:0] = verify(query.weak[index], replace(more, proposals=new))
        return found, checked

    @torch.no_grad()
    def _values(self, history: History, messages: Sequence[str]) -> list[float]:
        """Q of each whole message, split and encoded afresh."""
        history.read([sentence for message in messages for sentence in sentences_of(message)])
        decisions = [history.decision(history.action(message)) for message in messages]
        return list(self.q(collate(decisions)).tolist())

    def _candidates(
        self, history: History, text: str, q: float, checked: list[list[Checked]]
    ) -> list[Candidate]:
        """Whole messages, most preferred first. The Nth takes each sentence's Nth rewrite."""
        survivors = [kept for rows in checked if (kept := [row for row in rows if not row.fault])]
        choices = [
            [rows[rank if rank < len(rows) else 0] for rows in survivors]
            for rank in range(min(self.settings.shown, max(map(len, survivors), default=0)))
        ]
        if not choices:
            return []
        messages = [apply_edits(text, (row.edit for row in choice)) for choice in choices]
        gist = history.gist(sentences_of(text))
        candidates = []
        for choice, message, value in zip(
            choices, messages, self._values(history, messages), strict=True
        ):
            sentences = sentences_of(message)
            nll, tokens = map(sum, zip(*self.encoders.nll(sentences), strict=True))
            similarity = min(1.0, float(gist @ history.gist(sentences)))
            source = "+".join(sorted({row.source for row in choice}))
            edits = tuple(sorted((row.edit for row in choice), key=lambda edit: edit.start))
            candidates.append(Candidate(message, value, nll / tokens, similarity, source, edits))
        return [candidate for candidate in candidates if candidate.q >= q]

    def _trace(
        self, history: History, text: str, weakest: Assessed, found: Found
    ) -> tuple[TracePoint, ...]:
        """The ascent on the weakest sentence."""
        start, end = weakest.segment.start, weakest.segment.end
        messages = [apply_edits(text, [Edit(start, end, rewrite)]) for _, rewrite in found.steps]
        values = self._values(history, messages) if messages else []
        return tuple(
            TracePoint(step, latent_q, values[step], messages[step])
            for step, (latent_q, _) in enumerate(found.steps)
        )

    def _risk(self, request: Request) -> bool:
        context = self.encoders.labels(sentences_of(request.context))
        judged = any(labels["context:risk"] > 0 for labels in context)
        return judged or mentions_risk(request.text) or mentions_risk(request.context)


def _outcome(row: Assessed, weak: Sequence[Assessed], used: set[Edit]) -> Sentence:
    if not row.editable:
        return row.outcome()
    if any(row.segment.start <= edit.start <= row.segment.end for edit in used):
        return row.outcome("edited")
    searched = any(row is other for other in weak)
    return row.outcome(note="No safe edit was found." if searched else "Ask again to search it.")


def _verdict(draft: Sequence[Assessed], sentences: Sequence[Sentence]) -> tuple[Status, str]:
    """The status of the whole message. It is `keep` only if nothing in it is in doubt."""
    states = [sentence.state for sentence in sentences]
    flagged = list(dict.fromkeys(row.reason for row in sentences if row.state == "flagged"))
    if "edited" in states:
        more = " A flagged sentence still needs your own review." if flagged else ""
        return "suggested", f"Refinements were found for {_count(states.count('edited'))}.{more}"
    if flagged:
        return "no_safe_edit", f"Review {_count(states.count('flagged'))} yourself. {flagged[0]}"
    strange = [row for row in draft if row.state == "unfamiliar"]
    if not draft or any(len(row.segment.text) > 20 or "kept" not in states for row in strange):
        return "no_safe_edit", (
            "This holds text unlike the English treatment messages that the policy knows, "
            "so it was not assessed."
        )
    if "kept" not in states:
        reasons = " ".join(dict.fromkeys(sentence.reason for sentence in sentences))
        return "no_safe_edit", f"Every sentence is locked, so nothing was edited. {reasons}"
    more = " Locked sentences were not assessed." if "locked" in states else ""
    return "keep", f"Keep your draft: no weak sentence was found.{more}"


def _count(sentences: int) -> str:
    return "one sentence" if sentences == 1 else f"{sentences} sentences"
