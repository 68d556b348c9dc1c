"""Build the starter policy from the shipped data. Each part is kept in `work`, so a run resumes."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from models.policy import folders
from models.policy.backbones import Weights
from models.policy.editor import Editor
from models.policy.encoders import Encoders
from models.policy.library import Library
from models.policy.policy import Policy
from models.policy.q import QFunction
from models.policy.settings import Settings
from models.policy.training.editor import train_editor
from models.policy.training.judge import refit_rare_labels, train_judge
from models.policy.training.loop import trained_weights
from models.policy.training.q import train_q
from models.policy.training.token_head import train_token_head
from models.starter.corpus import ROUNDS, data_hash, library_entries
from models.starter.examples import (
    judge_examples,
    rare_label_examples,
    review_examples,
    token_head_examples,
)
from models.starter.repairs import TUNINGS, first_epochs, tuning_epochs
from models.starter.sessions import starter_sessions

SESSIONS = 1800
JUDGE_PASSES = [*ROUNDS[:3], "review", *ROUNDS[3:]]


def build_starter(out: Path, work: Path, seed: int = 0) -> None:
    """Train every part and write the policy folder `out`."""
    weights = {
        "editor": editor_weights(work, seed),
        "token_head": token_head_weights(work, seed),
        "judge": judge_weights(work, seed),
    }
    encoders, settings = Encoders(**weights), Settings()
    library = Library.build(library_entries(), encoders)

    def train(seed: int, checkpoint: Path) -> Weights:
        untrained = Policy(encoders, QFunction().eval(), library, settings)
        q = train_q(untrained, starter_sessions(SESSIONS, seed), seed)
        return trained_weights(q.requires_grad_(True))

    weights["q"] = _part(work, "q", seed, train)
    provenance = {
        "task": "intervention",
        "data": "Synthetic: model-written and model-labelled. No clinician has reviewed it.",
        "data_sha256": data_hash(),
        "sessions": SESSIONS,
        "seed": seed,
    }
    folders.write(out, settings, weights, library, provenance)


def _part(work: Path, name: str, seed: int, train: Callable[..., Weights]) -> Weights:
    """The named weights, trained with a checkpoint unless an earlier run finished them."""
    path = work / f"{name}-seed-{seed}.safetensors"
    checkpoint = path.with_suffix(".checkpoint")
    if not path.exists():
        work.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(seed)
        save_file(train(seed=seed, checkpoint=checkpoint), path)
        checkpoint.unlink(missing_ok=True)
    return load_file(path)


def editor_weights(work: Path, seed: int) -> Weights:
    rng = random.Random(seed)
    weights = _part(work, "editor-first", seed, partial(train_editor, first_epochs(rng)))
    for rounds in TUNINGS:
        epochs = tuning_epochs(rounds, rng)
        tune = partial(train_editor, epochs, start_from=weights, learning_rate=1e-3)
        weights = _part(work, f"editor-{rounds[-1]}", seed, tune)
    return weights


def token_head_weights(work: Path, seed: int) -> Weights:
    def train(seed: int, checkpoint: Path) -> Weights:
        editor = Editor(editor_weights(work, seed))
        bags = [([text], sound) for text, sound in token_head_examples(random.Random(seed))]
        return train_token_head(editor, bags, seed, checkpoint)

    return _part(work, "token_head", seed, train)


def judge_weights(work: Path, seed: int) -> Weights:
    def train(seed: int, checkpoint: Path) -> Weights:
        examples = rare_label_examples(random.Random(seed))
        return refit_rare_labels(_judge_after(work, seed, JUDGE_PASSES), examples)

    return _part(work, "judge", seed, train)


def _judge_after(work: Path, seed: int, passes: list[str]) -> Weights:
    """The judge after these passes, each starting from the one before."""
    *earlier, name = passes
    start, rng = _judge_after(work, seed, earlier) if earlier else None, random.Random(seed)
    examples = review_examples(rng) if name == "review" else judge_examples(name, rng)
    rate = 1.2e-3 / min(len(passes), 2)
    train = partial(train_judge, examples, start_from=start, learning_rate=rate)
    return _part(work, f"judge-{name}", seed, train)
