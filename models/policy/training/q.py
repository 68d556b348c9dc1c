"""Fit a policy's Q to logged sessions by backward induction, on cached encodings."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy
from tqdm import tqdm

from models.policy.history import sentences_of
from models.policy.policy import Policy
from models.policy.q import Batch, Decision, QFunction, collate
from models.policy.search import Found, Query
from models.policy.suggestion import Request, Stage
from models.policy.training.induction import Trajectory, backward_induction
from models.policy.training.loop import fit, shuffled_batches

FIRST_EPOCHS, LATER_EPOCHS = 12, 2


@dataclass(frozen=True)
class LoggedSession:
    """A finished session with an outcome in 0-1."""

    stages: tuple[Stage, ...]
    outcome: float
    planned: int | None = None
    cautions: tuple[str, ...] = ()

    def request(self, index: int) -> Request:
        """What the policy would have been asked at this stage."""
        stage = self.stages[index]
        return Request(stage.draft, stage.context, self.stages[:index], self.planned, self.cautions)


@dataclass(frozen=True)
class _Step:
    request: Request
    logged: Decision


class _SearchOnce:
    """Search is the cost of training, so each distinct weak sentence is searched only once."""

    def __init__(self, policy: Policy) -> None:
        self._search = policy.search
        self._found: dict[tuple[object, ...], Found] = {}

    def __call__(self, query: Query) -> list[Found]:
        keys = [
            (row.segment.text, row.reading.unsound_for, row.reading.tried, query.wide)
            for row in query.weak
        ]
        if new := {k: row for k, row in zip(keys, query.weak, strict=True) if k not in self._found}:
            found = self._search(replace(query, weak=list(new.values())))
            self._found |= {key: replace(f, steps=[]) for key, f in zip(new, found, strict=True)}
        return [self._found[key] for key in keys]


def train_q(policy: Policy, sessions: Sequence[LoggedSession], seed: int) -> QFunction:
    """Fit `policy.q` in place. A pseudo-outcome is the verified Q of the policy's choice."""
    rng, search = random.Random(seed), _SearchOnce(policy)

    def fit_layers(layers: list[list[tuple[_Step, float]]]) -> QFunction:
        rows = [(step.logged, target) for layer in layers for step, target in layer]
        _regress(policy.q, rows, FIRST_EPOCHS if len(layers) <= 2 else LATER_EPOCHS, rng)
        return policy.q

    def value_of_choice(q: QFunction, steps: list[_Step]) -> list[float]:
        values = []
        for step in tqdm(steps, "Pseudo-outcomes", mininterval=10):
            answer = replace(policy, q=q).suggest(step.request, search)
            chosen = (c.q for c in answer.candidates if c.text == answer.recommended)
            values.append(next(chosen, answer.q))
        return values

    return backward_induction(_encode(policy, sessions), fit_layers, value_of_choice)


def _encode(policy: Policy, sessions: Sequence[LoggedSession]) -> list[Trajectory[_Step]]:
    stages = [stage for session in sessions for stage in session.stages]
    sent = sorted({s for stage in stages for s in sentences_of(f"{stage.draft}\n\n{stage.final}")})
    told = sorted({s for stage in stages for s in sentences_of(stage.context)})
    policy.encoders.wording(sorted(sent, key=len))
    policy.encoders.labels(sent + told)
    policy.encoders.meaning(sent + told)

    trajectories = []
    for session in tqdm(sessions, "Encoding", mininterval=10):
        steps = []
        for index, stage in enumerate(session.stages):
            request = session.request(index)
            history = policy.history(request)
            steps.append(_Step(request, history.decision(history.action(stage.final))))
        trajectories.append(Trajectory(steps, session.outcome))
    return trajectories


def _regress(
    q: QFunction, rows: list[tuple[Decision, float]], epochs: int, rng: random.Random
) -> None:
    def stage(row: tuple[Decision, float]) -> int:
        return len(row[0].stages)

    batches = [
        (collate([decision for decision, _ in batch]), torch.tensor([y for _, y in batch]))
        for _, alike in groupby(sorted(rows, key=stage), stage)
        for batch in shuffled_batches(list(alike), 48, stage, rng)
    ]

    def loss_of(batch: tuple[Batch, Tensor]) -> Tensor:
        return binary_cross_entropy(q(batch[0]), batch[1])

    order = [batch for _ in range(epochs) for batch in rng.sample(batches, len(batches))]
    fit(q.train().requires_grad_(True), order, loss_of, 4e-3, "Q", weight_decay=0.3)
    q.eval().requires_grad_(False)
