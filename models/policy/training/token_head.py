"""Fit the token head, on token states that are encoded once."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from models.policy.backbones import Weights, pad_states
from models.policy.editor import Editor
from models.policy.encoders import for_editor
from models.policy.logs import Progress
from models.policy.token_head import TokenHead
from models.policy.training.loop import continue_from, fit, shuffled_batches, trained_weights
from models.policy.training.regression import dispersion_of

EPOCHS, BATCH = 3, 64
_LEAST_STEPS, _MOST_EPOCHS = 200, 30
_ENCODED_TOGETHER = 256
_SIGNIFICANT = 3.84
"""A likelihood ratio test at 5%."""

Bag = tuple[Sequence[str], float]
"""Sentences, and the share of them that is sound: a label, or a session's outcome."""


def train_token_head(
    editor: Editor,
    bags: Sequence[Bag],
    seed: int,
    checkpoint: Path | None = None,
    start_from: Weights | None = None,
    progress: Progress | None = None,
) -> Weights:
    """Minimise the cross-entropy between each bag's mean chance of being sound and its label."""
    states = _encoded(editor, bags, progress)
    rng, head = random.Random(seed), TokenHead()
    if start_from:
        continue_from(head, start_from)
    size = max(4, BATCH * len(bags) // sum(len(texts) for texts, _ in bags))
    epochs = (
        EPOCHS if start_from else min(max(EPOCHS, _LEAST_STEPS * size // len(bags)), _MOST_EPOCHS)
    )
    batches = [
        batch
        for _ in range(epochs)
        for batch in shuffled_batches(bags, size, lambda bag: len(states[bag[0][0]]) // 4, rng)
    ]

    def loss_of(batch: list[Bag]) -> Tensor:
        return _loss(_logits(head, states, batch), batch)

    rate = 2e-4 if start_from else 7e-4
    fit(head, batches, loss_of, rate, "Token head", checkpoint, 0.1, progress)
    return trained_weights(head)


def calibrated(weights: Weights, editor: Editor, unseen: Sequence[Bag]) -> tuple[Weights, float]:
    """The head with its logit scaled to fit bags that it never saw, and the logit's deviation.

    Unless they show that it has learned something, the scale is 0 and no sentence is weak.
    """
    head, states = TokenHead().eval().requires_grad_(False), _encoded(editor, unseen)
    head.load_state_dict(weights)
    logits = torch.cat([_logits(head, states, [bag]) for bag in unseen]).double()
    scale, shift = minimize(
        lambda x: float(_loss(x[0] * logits + x[1], unseen)), [0.5, 0], bounds=[(0, 1.5), (-5, 5)]
    ).x.tolist()
    labels = torch.tensor([label for _, label in unseen])
    level = float(labels.mean().logit(0.01))
    gain = _loss(torch.full_like(logits, level), unseen) - _loss(scale * logits + shift, unseen)
    if 2 * len(unseen) * gain < _SIGNIFICANT * dispersion_of(labels):
        scale, shift = 0.0, level
    weight, bias = scale * weights["sound.weight"], scale * weights["sound.bias"] + shift
    spread = scale * float(logits.std(correction=0))
    return weights | {"sound.weight": weight, "sound.bias": bias}, spread


def _encoded(
    editor: Editor, bags: Sequence[Bag], progress: Progress | None = None
) -> dict[str, Tensor]:
    texts = sorted({text for own, _ in bags for text in own}, key=lambda text: (len(text), text))
    states: dict[str, Tensor] = {}
    for start in range(0, len(texts), _ENCODED_TOGETHER):
        batch = texts[start : start + _ENCODED_TOGETHER]
        encoded = editor.encode([for_editor(text) for text in batch])
        states |= {text: row.half() for text, row in zip(batch, encoded, strict=True)}
        if progress:
            progress("Encoding sentences", len(states), len(texts), None)
    return states


def _logits(head: TokenHead, states: dict[str, Tensor], bags: Sequence[Bag]) -> Tensor:
    padded, mask = pad_states([states[text] for texts, _ in bags for text in texts])
    logits: Tensor = head(padded.float(), mask)[:, 0]
    return logits


def _loss(logits: Tensor, bags: Sequence[Bag]) -> Tensor:
    """With slightly smoothed labels."""
    chances = logits.sigmoid().split([len(texts) for texts, _ in bags])
    labels = torch.tensor([label for _, label in bags], dtype=logits.dtype)
    return binary_cross_entropy(torch.stack([row.mean() for row in chances]), 0.01 + 0.98 * labels)
