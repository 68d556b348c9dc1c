"""A policy folder's `policy.json`, and the check that the folder is whole. It loads no torch."""

import hashlib
import json
from pathlib import Path
from typing import Any

FORMAT = 1
FILE = "policy.json"


class UnreadablePolicy(ValueError):
    """The folder is not a whole policy that this version can open."""


def _hashes(folder: Path) -> dict[str, str]:
    """Of every file that a policy can read, so that one added later is noticed too."""
    paths = [*folder.glob("[!.]*.safetensors"), *folder.glob("[!.]*.json")]
    return {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(paths)
        if path.name != FILE
    }


def describe(folder: Path, description: dict[str, Any]) -> None:
    """Seal the folder. This comes last, so a half-written folder never opens."""
    sealed = {"format": FORMAT, **description, "sha256": _hashes(folder)}
    (folder / FILE).write_text(json.dumps(sealed, indent=2) + "\n", encoding="utf-8")


def verify(folder: Path) -> tuple[dict[str, Any], str]:
    """The description, and a fingerprint of everything in the folder."""
    try:
        raw = (folder / FILE).read_bytes()
        description = json.loads(raw)
        newer = description["format"] > FORMAT
        intact = not newer and description["sha256"] == _hashes(folder)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UnreadablePolicy(f"{folder} is not a whole policy folder ({error}).") from error
    if newer:
        raise UnreadablePolicy(f"{folder} was made by a newer Stagewise. Upgrade to open it.")
    if not intact:
        raise UnreadablePolicy(f"A file in {folder} is damaged. Restore it from a copy.")
    return description, hashlib.sha256(raw).hexdigest()[:16]
