"""Build the starter policy from the shipped data. Each part is kept in `work`, so a run resumes."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from models.policy.training.editor import train_editor
from models.policy.training.judge import train_judge
from models.starter.examples import editor_epochs, judge_examples

Weights = dict[str, Tensor]


def _part(work: Path, name: str, seed: int, train: Callable[..., Weights]) -> Weights:
    """The named weights, trained with a checkpoint unless an earlier run finished them."""
    path, checkpoint = work / f"{name}.safetensors", work / f"{name}.checkpoint"
    if not path.exists():
        work.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(seed)
        save_file(train(seed=seed, checkpoint=checkpoint), path)
        checkpoint.unlink(missing_ok=True)
    return load_file(path)


def editor_weights(work: Path, seed: int) -> Weights:
    return _part(work, "editor", seed, partial(train_editor, editor_epochs(random.Random(seed))))


def judge_weights(work: Path, seed: int, rounds: list[str]) -> Weights:
    """The judge after one pass for each round, each starting from the one before."""
    earlier = judge_weights(work, seed, rounds[:-1]) if len(rounds) > 1 else None
    examples = judge_examples(rounds[-1], random.Random(seed))
    train = partial(
        train_judge, examples, start_from=earlier, learning_rate=1.2e-3 / len(rounds)
    )
    return _part(work, f"judge-{rounds[-1]}", seed, train)
