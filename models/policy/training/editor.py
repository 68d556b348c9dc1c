"""Teach the editor to repair poor sentences, and to prefer a repair to its own near miss."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, logsigmoid
from transformers import T5ForConditionalGeneration

from models.pinned import EDITOR
from models.policy.backbones import Weights, apply_adapter, load, pad, release_memory
from models.policy.editor import encoder_part
from models.policy.labels import Repair
from models.policy.logs import Progress
from models.policy.training.loop import (
    add_lora,
    continue_from,
    fit,
    shuffled_batches,
    trained_weights,
)

LAYERS = r"(decoder|encoder\.block\.([4-9]|1[01]))\..*\.(q|k|v|o|wi_0|wi_1|wo)"
PREFERENCE_SHARPNESS, PREFERENCE_WEIGHT = 0.5, 4.0
Tokens = tuple[list[int], list[int], list[int] | None]


def train_editor(
    epochs: Sequence[Sequence[Repair]],
    seed: int,
    checkpoint: Path | None = None,
    start_from: Weights | None = None,
    learning_rate: float = 2.5e-3,
    decoder_only: bool = False,
    progress: Progress | None = None,
) -> Weights:
    """A LoRA adapter that minimises, for each token of the targets,

    -log p(target) - weight * log sigmoid(sharpness * (log p(target) - log p(worse))),

    the second term only where a repair names a worse rewrite. The log-probabilities are of whole
    sentences, which is what beam search ranks by.
    """
    model, tokenizer = load(EDITOR, T5ForConditionalGeneration), EDITOR.tokenizer()
    fixed = encoder_part(start_from or {}) if decoder_only else {}
    apply_adapter(model, fixed)
    add_lora(model, 8, (r"(?=decoder)" if decoder_only else "") + LAYERS)
    if start_from:
        continue_from(model, start_from)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model.to(device)
    rng = random.Random(seed)

    def tokens(row: Repair) -> Tokens:
        worse = tokenizer.encode(row.worse).ids if row.worse else None
        return tokenizer.encode(row.source).ids, tokenizer.encode(row.target).ids, worse

    def length(row: Tokens) -> float:
        return max(len(row[1]), len(row[2] or ())) // 2 + len(row[0]) / 1000

    size = 16 if decoder_only else 24  # retraining holds the base policy in memory too
    batches = [
        batch
        for repairs in epochs
        for batch in shuffled_batches([*map(tokens, repairs)], size, length, rng)
    ]

    def loss_of(batch: list[Tokens]) -> Tensor:
        release_memory()
        ids, mask = (t.to(device) for t in pad([source for source, _, _ in batch]))
        states = model.encoder(ids, attention_mask=mask).last_hidden_state
        worse = {index: row[2] for index, row in enumerate(batch) if row[2]}
        sources = [*range(len(batch)), *worse]
        targets = [*(target for _, target, _ in batch), *worse.values()]
        labels, real = (t.to(device) for t in pad(targets, value=-100))
        logits = model(
            encoder_outputs=(states[sources],),
            attention_mask=mask[sources],
            decoder_input_ids=model.prepare_decoder_input_ids_from_labels(labels),
            use_cache=False,
        ).logits
        nll = cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none")
        of_target, of_worse = nll.view_as(labels).sum(1).tensor_split([len(batch)])
        preferred = logsigmoid(PREFERENCE_SHARPNESS * (of_worse - of_target[list(worse)]))
        return (of_target.sum() - PREFERENCE_WEIGHT * preferred.sum()) / real[: len(batch)].sum()

    fit(model, batches, loss_of, learning_rate, "Editor", checkpoint, progress=progress)
    return fixed | trained_weights(model)
