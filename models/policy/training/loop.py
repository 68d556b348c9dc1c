"""The one optimisation loop, with checkpoints, that every part of a policy is fitted by."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from models.policy.backbones import LORA_SCALE, Weights
from models.policy.logs import Progress

Example = TypeVar("Example")

CHECKPOINT_EVERY = 50


def add_lora(model: nn.Module, rank: int, layers: str) -> None:
    """Make the layers whose names match the pattern `layers` trainable through LoRA."""
    from peft import LoraConfig, inject_adapter_in_model

    config = LoraConfig(r=rank, lora_alpha=LORA_SCALE * rank, target_modules=layers)
    inject_adapter_in_model(config, model)


def trained_weights(model: nn.Module) -> dict[str, Tensor]:
    """The trainable tensors in half precision, named as `apply_adapter` expects."""
    return {
        name.replace(".default.", "."): weight.detach().half().cpu()
        for name, weight in model.named_parameters()
        if weight.requires_grad
    }


def continue_from(model: nn.Module, weights: Weights) -> None:
    """Set the trainable tensors to what `trained_weights` returned earlier."""
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            weight.data = weights[name.replace(".default.", ".")].float()


def shuffled_batches(
    examples: Sequence[Example], size: int, length: Callable[[Example], float], rng: random.Random
) -> list[list[Example]]:
    """One epoch in batches of like length, so that little time goes on padding."""
    ordered = sorted(examples, key=lambda example: (length(example), rng.random()))
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    rng.shuffle(batches)
    return batches


def fit(
    model: nn.Module,
    batches: Sequence[Example],
    loss_of: Callable[[Example], Tensor],
    learning_rate: float,
    title: str,
    checkpoint: Path | None = None,
    weight_decay: float = 0.01,
    progress: Progress | None = None,
) -> None:
    """AdamW with a short warm-up and a linear decay. Resumes from `checkpoint` if it exists."""
    weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
    optimiser = torch.optim.AdamW(
        weights.values(), betas=(0.9, 0.98), weight_decay=weight_decay, fused=True
    )
    done = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        model.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]

    total, recent = len(batches), 0.0
    bar = tqdm(
        range(done, total), title, total, initial=done, mininterval=10, disable=bool(progress)
    )
    for step in bar:
        warm_up = (step + 1) / max(1.0, 0.04 * total)
        optimiser.param_groups[0]["lr"] = learning_rate * min(warm_up, 1, 1.5 * (1 - step / total))
        loss = loss_of(batches[step])
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        recent += (loss.item() - recent) / min(step - done + 1, 40)
        bar.set_postfix(loss=f"{recent:.3f}", refresh=False)
        if progress:
            progress(title, step + 1, total, recent)
        if checkpoint and ((step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == total):
            state = {"weights": weights, "optimiser": optimiser.state_dict(), "done": step + 1}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
