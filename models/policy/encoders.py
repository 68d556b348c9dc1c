"""Every model that reads a sentence, behind caches, so that a history is encoded only once."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import torch
from torch import Tensor

from models.policy.backbones import Weights, apply_adapter, pack_linear_layers, pad_states
from models.policy.editor import Editor
from models.policy.judge import Judge
from models.policy.labels import LABELS
from models.policy.measures import Fluency, Meaning
from models.policy.token_head import TokenHead
from models.text.splice import plain, readable

Key = TypeVar("Key")
Value = TypeVar("Value")


class Cached(Generic[Key, Value]):
    """A batch function that computes only what it has not seen lately."""

    def __init__(self, compute: Callable[[list[Key]], Sequence[Value]], size: int = 20_000) -> None:
        self._compute, self._size = compute, size
        self._known: OrderedDict[Key, Value] = OrderedDict()

    def __call__(self, keys: Sequence[Key]) -> list[Value]:
        if missing := [key for key in dict.fromkeys(keys) if key not in self._known]:
            self._known.update(zip(missing, self._compute(missing), strict=True))
        values = [self._known[key] for key in keys]
        for key in keys:
            self._known.move_to_end(key)
        while len(self._known) > self._size:
            self._known.popitem(last=False)
        return values


class Encoders:
    """Each public attribute maps a list of sentences to a list of results."""

    def __init__(self, editor: Weights, token_head: Weights, judge: Weights) -> None:
        self.editor = Editor(editor)
        self.token_head = TokenHead().eval().requires_grad_(False)
        self.token_head.load_state_dict(token_head)
        self._judge = Judge().requires_grad_(False)
        apply_adapter(self._judge, judge)
        pack_linear_layers(self._judge.body)
        fluency, meaning = Fluency(), Meaning()

        self.states: Cached[str, Tensor] = Cached(
            lambda texts: self.editor.encode([plain(readable(text)) for text in texts]), size=256
        )
        self.wording = Cached(self._wording)
        self.labels = Cached(self._labels)
        self.pair_labels = Cached(self._pair_labels)
        self.meaning: Cached[str, Tensor] = Cached(lambda texts: meaning([*map(readable, texts)]))
        self.nll: Cached[str, tuple[float, int]] = Cached(
            lambda texts: fluency([*map(readable, texts)])
        )

    @torch.no_grad()
    def _wording(self, texts: list[str]) -> list[Tensor]:
        """The token head's vector for each sentence."""
        return [
            vector
            for start in range(0, len(texts), 128)
            for vector in self.token_head(*pad_states(self.states(texts[start : start + 128])))
        ]

    def _labels(self, texts: list[str], given: list[str] | None = None) -> list[dict[str, float]]:
        """The judge's logit for each label."""
        logits = self._judge.logits([*map(readable, texts)], given and [*map(readable, given)])
        return [dict(zip(LABELS, row.tolist(), strict=True)) for row in logits]

    def _pair_labels(self, pairs: list[tuple[str, str]]) -> list[dict[str, float]]:
        """The same for each (draft, rewrite) or (circumstance, advice)."""
        return self._labels([text for _, text in pairs], [given for given, _ in pairs])
