"""A library of sound interventions, searched by the meaning of the sentences they replace."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from models.policy.backbones import JUDGE
from models.policy.encoders import Encoders
from models.policy.suggestion import LibraryEntry, Request, read_entries
from models.text.spelling import Speller


def _keys(entries: Sequence[LibraryEntry], encoders: Encoders) -> Tensor:
    return torch.stack(encoders.meaning([entry.replaces or entry.text for entry in entries]))


@dataclass(frozen=True)
class Library:
    """The entries of a policy and a unit vector for each, stored in eight bits."""

    entries: Sequence[LibraryEntry]
    keys: Tensor

    @classmethod
    def build(cls, entries: Sequence[LibraryEntry], encoders: Encoders) -> Self:
        return cls(entries, _keys(entries, encoders))

    @classmethod
    def load(cls, folder: Path) -> Self:
        keys = load_file(folder / "library.safetensors")["keys"] / 127
        return cls(read_entries(folder), keys)

    def save(self, folder: Path) -> None:
        rows = ",\n".join(json.dumps(asdict(entry)) for entry in self.entries)
        (folder / "library.json").write_text(f"[\n{rows}\n]\n", encoding="utf-8")
        save_file(
            {"keys": (self.keys * 127).round().to(torch.int8)}, folder / "library.safetensors"
        )

    @cached_property
    def speller(self) -> Speller:
        """Knows the words of sound advice, and leaves alone any that the judge knows."""
        known = {piece[1:] for piece in JUDGE.tokenizer().get_vocab() if piece.startswith("▁")}
        return Speller((entry.text for entry in self.entries), known)

    def nearest(self, sentence: str, count: int, request: Request, encoders: Encoders) -> list[str]:
        """The closest texts, the site's own entries included and its retired ones left out."""
        (query,) = encoders.meaning([sentence])
        entries, closeness = [*self.entries, *request.library], self.keys @ query
        if request.library:
            closeness = torch.cat([closeness, _keys(request.library, encoders) @ query])
        order = closeness.topk(min(len(entries), 2 * count + len(request.retired))).indices
        texts = dict.fromkeys(entries[index].text for index in order.tolist())
        return [text for text in texts if text not in request.retired][:count]
