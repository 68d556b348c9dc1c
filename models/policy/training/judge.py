"""Teach the judge from labelled sentences and from the editor's own labelled near misses."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from models.policy.backbones import pad
from models.policy.judge import Judge
from models.policy.labels import LABELS, Labelled
from models.policy.training.loop import add_lora, fit, shuffled_batches, trained_weights

LAYERS = r".*\.layer\.([3-9]|1[01])\..*\.(query_proj|value_proj|dense)"
_WEIGHTS = torch.tensor([3.0 if label in ("sound", "repairs") else 1.0 for label in LABELS])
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
    for name, weight in judge.named_parameters():
        if start_from and weight.requires_grad:
            weight.data = start_from[name.replace(".default.", ".")].float()

    rows = [
        (judge.tokens(row.text, row.draft), [row.labels.get(label, math.nan) for label in LABELS])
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
