"""A policy on disk: safetensors and JSON only, so that opening one runs no code."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file

from models.pinned import EDITOR, FLUENCY, JUDGE, MEANING
from models.policy.backbones import Weights
from models.policy.description import describe, verify
from models.policy.library import Library
from models.policy.settings import Settings

PARTS = ("editor", "token_head", "judge", "q", "outcomes")
"""Only a retrained policy has `outcomes`, and only one for treatment messages has a `judge`."""
Parts = dict[str, Weights]


def write(
    folder: Path, settings: Settings, weights: Parts, library: Library, provenance: dict[str, Any]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for part, tensors in weights.items():
        save_file(tensors, folder / f"{part}.safetensors")
    library.save(folder)
    backbones = {model.name: model.revision for model in (EDITOR, JUDGE, FLUENCY, MEANING)}
    describe(
        folder, {"backbones": backbones, "settings": asdict(settings), "provenance": provenance}
    )


def read(folder: Path) -> tuple[Settings, Parts, str]:
    """The settings, the weights by part, and a fingerprint of everything in the folder."""
    description, fingerprint = verify(folder)
    paths = {part: folder / f"{part}.safetensors" for part in PARTS}
    weights = {part: load_file(path) for part, path in paths.items() if path.exists()}
    return Settings(**description["settings"]), weights, fingerprint
