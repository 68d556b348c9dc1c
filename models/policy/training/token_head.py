"""Fit the token head to soundness labels, on token states that are encoded once."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from models.policy.backbones import pad_states
from models.policy.editor import Editor
from models.policy.token_head import TokenHead
from models.policy.training.loop import fit, shuffled_batches, trained_weights
from models.text.splice import plain

EPOCHS = 3


def train_token_head(
    editor: Editor, examples: Sequence[tuple[str, float]], seed: int, checkpoint: Path | None = None
) -> dict[str, Tensor]:
    """Minimise cross-entropy on (sentence, sound) with slightly smoothed labels."""
    states = editor.encode([plain(text) for text, _ in examples])
    rows = [(row, sound) for row, (_, sound) in zip(states, examples, strict=True)]
    rng, head = random.Random(seed), TokenHead()
    batches = [
        batch
        for _ in range(EPOCHS)
        for batch in shuffled_batches(rows, 64, lambda row: len(row[0]) // 4, rng)
    ]

    def loss_of(batch: list[tuple[Tensor, float]]) -> Tensor:
        logits = head(*pad_states([row for row, _ in batch]))[:, 0]
        targets = torch.tensor([sound for _, sound in batch])
        return binary_cross_entropy_with_logits(logits, 0.01 + 0.98 * targets)

    fit(head, batches, loss_of, 7e-4, "Token head", checkpoint, weight_decay=0.1)
    return trained_weights(head)
