"""Teach the judge from labelled sentences and from the editor's own labelled near misses."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from models.policy.backbones import Weights, pad
from models.policy.encoders import judge_features
from models.policy.judge import Judge
from models.policy.labels import LABELS, Labelled
from models.policy.training.loop import (
    add_lora,
    continue_from,
    fit,
    shuffled_batches,
    trained_weights,
)

LAYERS = r".*\.layer\.([3-9]|1[01])\..*\.(query_proj|value_proj|dense)"
_WEIGHTS = torch.tensor([1.0 if ":" in label else 3.0 for label in LABELS])
Row = tuple[list[int], list[float]]


def train_judge(
    examples: Sequence[Labelled],
    seed: int,
    checkpoint: Path | None = None,
    start_from: dict[str, Tensor] | None = None,
    learning_rate: float = 8e-4,
) -> dict[str, Tensor]:
    """One pass over `examples`, minimising cross-entropy on the labels each one has."""
    judge = Judge()
    add_lora(judge, 8, LAYERS)
    judge.head.requires_grad_(True)
    if start_from:
        continue_from(judge, start_from)

    rows = [
        (judge.tokens(row.text, row.given), [row.labels.get(label, math.nan) for label in LABELS])
        for row in examples
    ]
    batches = shuffled_batches(rows, 24, lambda row: len(row[0]) // 3, random.Random(seed))

    def loss_of(batch: list[Row]) -> Tensor:
        targets = torch.tensor([labels for _, labels in batch])
        logits = judge(*pad([ids for ids, _ in batch]))
        known = ~targets.isnan() * _WEIGHTS
        losses = binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
        return (losses * known).sum() / len(batch)

    fit(judge, batches, loss_of, learning_rate, "Judge", checkpoint)
    return trained_weights(judge)


def refit_rare_labels(
    adapter: dict[str, Tensor], examples: Sequence[Labelled]
) -> dict[str, Tensor]:
    """The adapter, with the head's rows for roles, contexts and situations fitted to convergence.

    One pass leaves these labels underfitted, because few examples carry them.
    """
    features = torch.stack(judge_features(adapter)([(None, row.text) for row in examples]))
    targets = torch.tensor(
        [
            [row.labels.get(k, math.nan) if ":" in k else math.nan for k in LABELS]
            for row in examples
        ]
    )
    return refit_head(adapter, features, targets, torch.ones(len(examples)))


def refit_head(adapter: Weights, features: Tensor, targets: Tensor, weights: Tensor) -> Weights:
    """A logistic regression for each label, penalised for leaving the head's present weights.

    targets: (examples, labels), NaN where unknown. weights: (examples,).
    """
    start, bias = adapter["head.weight"].float(), adapter["head.bias"].float().requires_grad_()
    change = torch.zeros_like(start, requires_grad=True)
    optimiser = torch.optim.LBFGS([change, bias], max_iter=250, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = features @ (start + change).T + bias
        losses = binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
        total = (weights @ (losses * ~targets.isnan())).sum() + 0.1 * change.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return adapter | {
        "head.weight": (start + change).detach().half(),
        "head.bias": bias.detach().half(),
    }
