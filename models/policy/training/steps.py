"""Logged stages as the outcome layer sees them, with what the policy could have sent instead."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from torch import Tensor

from models.policy.choices import Choices
from models.policy.history import sentences_of
from models.policy.outcomes import Values, group_of, history_vector
from models.policy.policy import Policy
from models.policy.search import Found, Query
from models.policy.suggestion import Request, Stage
from models.policy.triage import Assessed

_SEARCHED_TOGETHER = 32


@dataclass(frozen=True, eq=False)
class Step:
    group: int
    history: Tensor
    draft: str
    final: str
    values: Values
    choices: Choices | None

    @property
    def action(self) -> Tensor:
        return self.values.action(self.final)

    def slope(self, outcomes: Tensor) -> Tensor:
        return self.history @ outcomes[self.group]

    def recommended(self, slope: Tensor | None) -> str:
        assert self.choices, "This stage was not searched."
        return self.choices.recommended(slope)


class SearchOnce:
    """Search is the cost of training, so each distinct weak sentence is searched only once."""

    def __init__(self, policy: Policy) -> None:
        self._search = policy.search
        self._found: dict[tuple[object, ...], Found] = {}

    def __call__(self, query: Query) -> list[Found]:
        self.prepare([query])
        return [self._found[_key(query, row)] for row in query.weak]

    def prepare(self, queries: Iterable[Query]) -> None:
        asked = {_key(query, row): (query, row) for query in queries for row in query.weak}
        new = [key for key in asked if key not in self._found]
        for start in range(0, len(new), _SEARCHED_TOGETHER):
            keys = new[start : start + _SEARCHED_TOGETHER]
            found = self._search.together([asked[key] for key in keys])
            self._found |= {k: replace(each, steps=[]) for k, each in zip(keys, found, strict=True)}


def _key(query: Query, row: Assessed) -> tuple[object, ...]:
    reason = row.reading.unsound_for and (row.reading.unsound_for, query.history.circumstance)
    return row.segment.text, reason, row.reading.tried, query.wide


def read_ahead(policy: Policy, stages: Iterable[Stage]) -> None:
    """Encode these stages' sentences in large batches, which takes half the time."""
    stages = set(stages)
    sent = {
        text for s in stages for message in {s.draft, s.final} for text in sentences_of(message)
    }
    _read(policy, sent | {text for stage in stages for text in sentences_of(stage.context)})


def _read(policy: Policy, sentences: set[str]) -> None:
    spelled = sorted(map(policy.library.speller, sentences), key=lambda text: (len(text), text))
    policy.encoders.profile(spelled)
    policy.encoders.labels(spelled)
    policy.encoders.meaning(sorted(sentences))


class Stepper:
    """Its search is narrower than the page's: the editor's best rewrite, with no ascent."""

    def __init__(self, policy: Policy) -> None:
        narrow = replace(
            policy.settings,
            beams=min(policy.settings.beams, 1),
            gaps=min(policy.settings.gaps, 2),
            fillings=2,
            ascent_steps=0,
            library_proposals=0,
        )
        self._policy = replace(policy, settings=narrow)
        self._search = SearchOnce(self._policy)

    def __call__(self, asked: Sequence[tuple[Request, str, bool]]) -> list[Step]:
        """A step for each (request, text that was sent, whether to search)."""
        policy = self._policy
        read_ahead(
            policy, (Stage(request.context, request.text, sent) for request, sent, _ in asked)
        )
        queries = {request: policy.query(request) for request, _, search in asked if search}
        self._verify_ahead(list(queries.values()))
        steps = []
        for request, final, search in asked:
            choices = self._choices(queries[request]) if search else None
            history = queries[request].history if search else policy.history(request)
            values = choices.values if choices else Values(history, policy.q)
            values([request.text, final], None)
            vector = history_vector(history)
            steps.append(Step(group_of(history), vector, request.text, final, values, choices))
            values.action(final)  # while its sentences are in the caches
        return steps

    def _choices(self, query: Query) -> Choices:
        verifier, found = self._policy.verifier, self._search(query)
        checked = [verifier(query.history, *row) for row in zip(query.weak, found, strict=True)]
        return Choices(query, checked, verifier, self._policy.library)

    def _verify_ahead(self, queries: Sequence[Query]) -> None:
        self._search.prepare(queries)
        pairs = {
            (query.history.spell(row.segment.text), text)
            for query in queries
            for row, found in zip(query.weak, self._search(query), strict=True)
            for text in found.proposals
        }
        _read(self._policy, {text for _, text in pairs})
        self._policy.encoders.pair_labels(sorted(pairs))
