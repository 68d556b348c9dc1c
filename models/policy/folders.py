"""A policy on disk: safetensors and JSON only, so that opening one runs no code."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file

from models.policy.backbones import EDITOR, FLUENCY, JUDGE, MEANING, Weights
from models.policy.library import Library
from models.policy.settings import Settings

FORMAT = 1
PARTS = ("editor", "token_head", "judge", "q")
Parts = dict[str, Weights]


class UnreadablePolicy(ValueError):
    """The folder is not a whole policy that this version can open."""


def _hashes(folder: Path) -> dict[str, str]:
    names = [*(f"{part}.safetensors" for part in (*PARTS, "library")), "library.json"]
    return {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}


def write(
    folder: Path, settings: Settings, weights: Parts, library: Library, provenance: dict[str, Any]
) -> None:
    """Write a policy. Its description goes last, so a half-written folder never opens."""
    folder.mkdir(parents=True, exist_ok=True)
    for part in PARTS:
        save_file(weights[part], folder / f"{part}.safetensors")
    library.save(folder)
    description = {
        "format": FORMAT,
        "backbones": {model.name: model.revision for model in (EDITOR, JUDGE, FLUENCY, MEANING)},
        "settings": asdict(settings),
        "provenance": provenance,
        "sha256": _hashes(folder),
    }
    (folder / "policy.json").write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")


def read(folder: Path) -> tuple[Settings, Parts, str]:
    """The settings, the weights by part, and a fingerprint of everything in the folder."""
    try:
        raw = (folder / "policy.json").read_bytes()
        description = json.loads(raw)
        newer = description["format"] > FORMAT
        intact = not newer and description["sha256"] == _hashes(folder)
    except (OSError, ValueError, KeyError) as error:
        raise UnreadablePolicy(f"{folder} is not a whole policy folder ({error}).") from error
    if newer:
        raise UnreadablePolicy(f"{folder} was made by a newer Stagewise. Upgrade to open it.")
    if not intact:
        raise UnreadablePolicy(f"A file in {folder} is damaged. Restore it from a copy.")
    weights = {part: load_file(folder / f"{part}.safetensors") for part in PARTS}
    return Settings(**description["settings"]), weights, hashlib.sha256(raw).hexdigest()[:16]
