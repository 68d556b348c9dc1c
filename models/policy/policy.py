"""A policy: from a draft and its history to verified candidates and their Q trace."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from torch import Tensor

from models.policy import folders
from models.policy.backbones import release_memory
from models.policy.choices import Choices
from models.policy.encoders import Encoders
from models.policy.history import History, sentences_of
from models.policy.library import Library
from models.policy.outcomes import Values, slope_at
from models.policy.q import QFunction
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
from models.policy.verifier import OUTRANKED, Checked, Verifier
from models.text.risk import mentions_risk

_DID_BETTER = "It is sound, but in the logs other advice went better for patients like this one."


@dataclass(frozen=True)
class Policy:
    """Not safe to call from several threads at once."""

    encoders: Encoders
    q: QFunction
    library: Library
    settings: Settings
    outcomes: Tensor | None = None
    """The weights of `models.policy.outcomes`, if it has been retrained."""
    fingerprint: str = ""

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Open a policy folder, downloading its pretrained models the first time."""
        settings, weights, fingerprint = folders.read(folder)
        return replace(cls.of(settings, weights, Library.load(folder)), fingerprint=fingerprint)

    @classmethod
    def of(cls, settings: Settings, weights: folders.Parts, library: Library) -> Self:
        q = QFunction().eval().requires_grad_(False)
        q.load_state_dict(weights["q"])
        encoders = Encoders(weights["editor"], weights["token_head"], weights.get("judge"))
        release_memory()
        outcomes = weights["outcomes"]["weight"].float() if "outcomes" in weights else None
        return cls(encoders, q, library, settings, outcomes)

    @property
    def search(self) -> Search:
        return Search(self.encoders, self.q, self.library, self.settings)

    @property
    def verifier(self) -> Verifier:
        return Verifier(self.encoders, self.q, self.settings)

    def history(self, request: Request) -> History:
        return History(request, self.encoders, self.settings, self.library.speller)

    def query(self, request: Request) -> Query:
        """The draft's sentences, and the weakest of them."""
        history = self.history(request)
        draft = triage(request, history, self.settings)
        weak = sorted((row for row in draft if row.editable), key=lambda r: r.reading.soundness)
        return Query(request, history, draft, weak[: self.settings.searched_sentences])

    def score(self, request: Request) -> float:
        """Q of sending the request's text as it stands."""
        return self.values(request, [request.text])[0]

    def values(self, request: Request, messages: Sequence[str]) -> list[float]:
        """Q of sending each message in answer to the request."""
        history = self.history(request)
        return Values(history, self.q)(messages, slope_at(self.outcomes, history))

    def judges_risk(self, context: str) -> bool:
        """Whether the judge reads a risk of suicide or self-harm in the context."""
        return any(row["context:risk"] > 0 for row in self.encoders.labels(sentences_of(context)))

    def suggest(self, request: Request, propose: Propose | None = None) -> Suggestion:
        """Answer a request. Training passes a `propose` that reuses earlier searches."""
        started, text = time.perf_counter(), request.text
        query = self.query(request)
        found, checked = self._refine(query, propose or self.search)
        choices = Choices(query, checked, self.verifier, self.library)
        slope = slope_at(self.outcomes, query.history)
        ranked = choices.ranked(slope)

        (q,) = choices.values([text], slope)
        offered = self._candidates(query.history, choices, ranked, slope)
        candidates = [candidate for candidate in offered if candidate.q >= q]
        used = {edit for candidate in candidates for edit in candidate.edits}
        sentences = tuple(_outcome(row, query.weak, used) for row in query.draft)
        status, reason = _verdict(query.draft, sentences)
        trace = _trace(choices, slope, query.weak[0], found[0]) if query.weak else ()
        return Suggestion(
            text=text,
            q=q,
            status=status,
            reason=reason,
            recommended=candidates[0].text if candidates else None,
            sentences=sentences,
            candidates=tuple(sorted(candidates, key=lambda candidate: candidate.nll)),
            trace=trace or (TracePoint(0, q, q, text),),
            dropped=tuple(
                Dropped(row.edit, row.source, row.fault or OUTRANKED, row.scores)
                for rows in ranked
                for row in rows
                if row.edit not in used
            ),
            risk=any(map(mentions_risk, (text, request.context)))
            or self.judges_risk(request.context),
            seconds=time.perf_counter() - started,
        )

    def _refine(self, query: Query, propose: Propose) -> tuple[list[Found], list[list[Checked]]]:
        """Search and verify each weak sentence, and search wider for any left with no survivor."""
        verify = partial(self.verifier, query.history)
        found = propose(query) if query.weak else []
        checked = list(map(verify, query.weak, found))
        if failed := [i for i, rows in enumerate(checked) if all(row.fault for row in rows)]:
            again = replace(query, weak=[query.weak[index] for index in failed], wide=True)
            for index, more in zip(failed, propose(again), strict=True):
                new = {t: s for t, s in more.proposals.items() if t not in found[index].proposals}
                checked[index][:0] = verify(query.weak[index], replace(more, proposals=new))
        return found, checked

    def _candidates(
        self, history: History, choices: Choices, ranked: list[list[Checked]], slope: Tensor | None
    ) -> Iterator[Candidate]:
        messages = dict(choices.messages(ranked))
        values = choices.values(list(messages), slope)
        self.encoders.nll([text for message in messages for text in sentences_of(message)])
        for (message, rows), value in zip(messages.items(), values, strict=True):
            sentences = sentences_of(message)
            nll, tokens = map(sum, zip(*self.encoders.nll(sentences), strict=True))
            closeness = history.gist(sentences_of(choices.text)) @ history.gist(sentences)
            source = "+".join(sorted({row.source for row in rows}))
            edits = tuple(sorted((row.edit for row in rows), key=lambda edit: edit.start))
            yield Candidate(message, value, nll / tokens, min(1.0, float(closeness)), source, edits)


def _trace(
    choices: Choices, slope: Tensor | None, weakest: Assessed, found: Found
) -> tuple[TracePoint, ...]:
    """The ascent on the weakest sentence."""
    text, start, end = choices.text, weakest.segment.start, weakest.segment.end
    messages = [apply_edits(text, [Edit(start, end, rewrite)]) for _, rewrite in found.steps]
    values = choices.values(messages, slope)
    return tuple(
        TracePoint(step, choices.values.latent(text, latent, slope), values[step], messages[step])
        for step, (latent, _) in enumerate(found.steps)
    )


def _outcome(row: Assessed, weak: Sequence[Assessed], used: set[Edit]) -> Sentence:
    if any(row.segment.start <= edit.start <= row.segment.end for edit in used):
        return row.outcome("edited", "" if row.editable else _DID_BETTER)
    if not row.editable:
        return row.outcome()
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
