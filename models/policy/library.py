"""A library of sound interventions, searched by the meaning of the sentences they replace."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from models.pinned import JUDGE
from models.policy.encoders import PROFILE_WIDTH, Encoders
from models.policy.measures import Meaning
from models.policy.suggestion import LibraryEntry, Request, read_library, read_practice
from models.text.spelling import Speller


def _keys(entries: Sequence[LibraryEntry], encoders: Encoders) -> Tensor:
    return _stack(encoders.meaning([e.replaces or e.text for e in entries]), Meaning.WIDTH)


def _stack(vectors: list[Tensor], width: int) -> Tensor:
    return torch.stack(vectors) if vectors else torch.zeros(0, width)


@dataclass(frozen=True)
class Library:
    """The entries of a policy and a unit vector for each, stored in eight bits."""

    entries: Sequence[LibraryEntry]
    keys: Tensor
    practice: Sequence[Sequence[str]] = ()
    """For each group of stages, sound advice of a kind that several logged patients were sent."""
    _encoded: dict[int, tuple[Tensor, Tensor]] = field(
        default_factory=dict, init=False, compare=False
    )

    @classmethod
    def build(cls, entries: Sequence[LibraryEntry], encoders: Encoders) -> Self:
        return cls(entries, _keys(entries, encoders))

    @classmethod
    def load(cls, folder: Path) -> Self:
        keys = load_file(folder / "library.safetensors")["keys"] / 127
        return cls(read_library(folder), keys, read_practice(folder))

    def save(self, folder: Path) -> None:
        rows = ",\n".join(json.dumps(asdict(entry)) for entry in self.entries)
        (folder / "library.json").write_text(f"[\n{rows}\n]\n", encoding="utf-8")
        save_file(
            {"keys": (self.keys * 127).round().to(torch.int8)}, folder / "library.safetensors"
        )
        if self.practice:
            (folder / "practice.json").write_text(json.dumps(self.practice, indent=1), "utf-8")

    @cached_property
    def speller(self) -> Speller:
        """Knows the words of sound advice, and leaves alone any that the judge knows."""
        known = {piece[1:] for piece in JUDGE.tokenizer().get_vocab() if piece.startswith("▁")}
        return Speller((entry.text for entry in self.entries), known)

    def nearest(
        self, sentence: str, count: int, request: Request, encoders: Encoders
    ) -> dict[str, float]:
        """The best matches, the site's own entries included and its retired ones left out."""
        (query,) = encoders.meaning([sentence])
        entries, closeness = [*self.entries, *request.library], self.keys @ query
        if request.library:
            closeness = torch.cat([closeness, _keys(request.library, encoders) @ query])
        order = closeness.topk(min(len(entries), 2 * count + len(request.retired))).indices
        found: dict[str, float] = {}
        for index in order.tolist():
            if len(found) < count and entries[index].text not in request.retired:
                found.setdefault(entries[index].text, float(closeness[index]))
        return found

    def practised(self, group: int, encoders: Encoders) -> tuple[Sequence[str], Tensor, Tensor]:
        """What is sent at this group of stages, with each sentence's meaning and its profile."""
        texts = self.practice[group] if self.practice else ()
        if group not in self._encoded:
            meanings, profiles = (
                encoders.meaning(texts),
                encoders.profile([*map(self.speller, texts)]),
            )
            self._encoded[group] = _stack(meanings, Meaning.WIDTH), _stack(profiles, PROFILE_WIDTH)
        return texts, *self._encoded[group]
