"""Teach the editor to repair poor sentences and to repeat sound ones."""

import random
from collections.abc import Sequence
from pathlib import Path

from torch import Tensor
from transformers import T5ForConditionalGeneration

from models.policy.backbones import EDITOR, pad
from models.policy.training.loop import add_lora, fit, shuffled_batches, trained_weights

LAYERS = r"(decoder|encoder\.block\.([4-9]|1[01]))\..*\.(q|k|v|o|wi_0|wi_1|wo)"
Tokens = tuple[list[int], list[int]]


def train_editor(
    epochs: Sequence[Sequence[tuple[str, str]]],
    seed: int,
    checkpoint: Path | None = None,
    rank: int = 8,
    learning_rate: float = 2.5e-3,
) -> dict[str, Tensor]:
    """A LoRA adapter that maximises log p(target | source) over each epoch's (source, target)."""
    model, tokenizer = EDITOR.load(T5ForConditionalGeneration), EDITOR.tokenizer()
    add_lora(model, rank, LAYERS)
    rng = random.Random(seed)
    batches: list[list[Tokens]] = []
    for pairs in epochs:
        rows = [(tokenizer.encode(old).ids, tokenizer.encode(new).ids) for old, new in pairs]
        batches += shuffled_batches(
            rows, 24, lambda row: len(row[1]) // 2 + len(row[0]) / 1000, rng
        )

    def loss_of(batch: list[Tokens]) -> Tensor:
        ids, mask = pad([source for source, _ in batch])
        labels, _ = pad([target for _, target in batch], value=-100)
        loss: Tensor = model(ids, attention_mask=mask, labels=labels, use_cache=False).loss
        return loss

    fit(model, batches, loss_of, learning_rate, "Editor", checkpoint)
    return trained_weights(model)
