"""Fit the starter's Q network to logged sessions by backward induction, on cached encodings."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy
from tqdm import tqdm

from models.policy.logs import LoggedSession
from models.policy.policy import Policy
from models.policy.q import Batch, Decision, QFunction, collate
from models.policy.suggestion import Request
from models.policy.training.induction import Trajectory, backward_induction
from models.policy.training.loop import fit, shuffled_batches
from models.policy.training.steps import SearchOnce, read_ahead

LONG_FIT, SHORT_FIT = 12, 2
"""In epochs."""


@dataclass(frozen=True)
class _Step:
    request: Request
    logged: Decision


def train_q(policy: Policy, sessions: Sequence[LoggedSession], seed: int) -> QFunction:
    """Fit `policy.q` in place. A pseudo-outcome is the verified Q of the policy's choice."""
    rng, search = random.Random(seed), SearchOnce(policy)

    def fit_layers(layers: list[list[tuple[_Step, float]]]) -> QFunction:
        rows = [(step.logged, target) for layer in layers for step, target in layer]
        much_is_new = 5 * len(layers[-1]) > len(rows)
        _regress(policy.q, rows, LONG_FIT if much_is_new else SHORT_FIT, rng)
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
    read_ahead(policy, (stage for session in sessions for stage in session.stages))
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
