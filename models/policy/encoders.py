"""Every model that reads a sentence, behind caches, so that a history is encoded only once."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear, normalize

from models.policy.backbones import (
    Weights,
    apply_adapter,
    in_batches,
    pack_linear_layers,
    pad_states,
)
from models.policy.editor import Editor, encoder_part
from models.policy.judge import Judge
from models.policy.labels import LABELS
from models.policy.measures import Fluency, Meaning
from models.policy.sharing import shared
from models.policy.token_head import TokenHead
from models.text.splice import plain, readable

Key = TypeVar("Key")
Value = TypeVar("Value")
Pair = tuple[str | None, str]
"""A text, after the draft that it rewrites or the circumstance that it must suit, if any."""
Labels = dict[str, float]
Pooled = tuple[Tensor, Tensor]
"""The token head's vector, and the direction of the mean token state."""

REMEMBERED = 20_000
PROFILE_WIDTH = 256
_STATES = 1.5
"""Mean token states differ less between sentences than the other two parts of a profile do."""


class Cached(Generic[Key, Value]):
    """A batch function that computes only what it has not seen lately."""

    def __init__(
        self, compute: Callable[[list[Key]], Sequence[Value]], size: int = REMEMBERED
    ) -> None:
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
    """Each public attribute but the models maps a list of sentences to a list of results.

    Without a judge, every sentence is advice and the token head alone says how sound it is.
    """

    def __init__(self, editor: Weights, token_head: Weights, judge: Weights | None = None) -> None:
        self.editor = Editor(editor)
        self.token_head = TokenHead().eval().requires_grad_(False)
        self.token_head.load_state_dict(token_head)
        read, reading = self.editor.encode, encoder_part(editor)
        self.states = shared("states", reading, lambda: _of_text(read, for_editor, size=256))
        self._pooled = shared(
            "pooled",
            reading | token_head,
            lambda: Cached(partial(_pooled, self.token_head, self.states)),
        )
        self.meaning = shared("meaning", {}, lambda: _of_text(Meaning()))
        self.nll = shared("nll", {}, lambda: _of_text(Fluency()))
        self.profile = Cached(partial(_profiles, self._pooled, self.meaning))
        """What the outcome layer reads of a sentence: its topic, its tone and its soundness."""

        self.judged = judge is not None
        self.pair_labels: Cached[Pair, Labels] = Cached(
            _unjudged if judge is None else partial(_labels, judge_features(judge), judge)
        )
        """The judge's logits for each (draft, rewrite) or (circumstance, advice)."""

    def wording(self, texts: Sequence[str]) -> list[Tensor]:
        """The token head's vector."""
        return [vector for vector, _ in self._pooled(texts)]

    def labels(self, texts: Sequence[str]) -> list[Labels]:
        """The judge's logit for each label."""
        return self.pair_labels([(None, text) for text in texts])


def judge_features(judge: Weights) -> Cached[Pair, Tensor]:
    """What the judge's head reads. Judges that differ only in their heads share it."""
    body = {name: tensor for name, tensor in judge.items() if not name.startswith("head.")}

    def build() -> Cached[Pair, Tensor]:
        model = Judge().requires_grad_(False)
        apply_adapter(model, body)
        pack_linear_layers(model.body)

        def features(pairs: list[Pair]) -> list[Tensor]:
            rows = [
                model.tokens(readable(text), given and readable(given)) for given, text in pairs
            ]
            return in_batches(rows, model.features)

        return Cached(features, size=4096)

    return shared("judge", body, build)


def _of_text(
    model: Callable[[list[str]], Sequence[Value]],
    prepare: Callable[[str], str] = readable,
    size: int = REMEMBERED,
) -> Cached[str, Value]:
    return Cached(lambda texts: model([*map(prepare, texts)]), size)


def for_editor(text: str) -> str:
    return plain(readable(text))


@torch.no_grad()
def _pooled(head: TokenHead, states: Cached[str, Tensor], texts: list[str]) -> list[Pooled]:
    pooled: list[Pooled] = []
    for start in range(0, len(texts), 128):
        padded, mask = pad_states(states(texts[start : start + 128]))
        pooled += zip(head(padded, mask), normalize(padded.sum(1)), strict=True)
    return pooled


def _profiles(
    pooled: Cached[str, Pooled], meaning: Cached[str, Tensor], texts: list[str]
) -> list[Tensor]:
    wording, states = map(torch.stack, zip(*pooled(texts), strict=True))
    vectors = torch.cat([torch.stack(meaning(texts)), _STATES * states, normalize(wording)], 1)
    return list(vectors @ _sketch(vectors.shape[1]))


@cache
def _sketch(width: int) -> Tensor:
    """A random projection. Stored policies rely on it, and `RandomState`'s stream is frozen."""
    signs = np.random.RandomState(0).randint(2, size=(width, PROFILE_WIDTH)) * 2 - 1
    return torch.tensor(signs).float() / PROFILE_WIDTH**0.5


def _labels(features: Cached[Pair, Tensor], judge: Weights, pairs: list[Pair]) -> list[Labels]:
    weight, bias = judge["head.weight"].float(), judge["head.bias"].float()
    logits = linear(torch.stack(features(pairs)), weight, bias)
    return [dict(zip(LABELS, row, strict=True)) for row in logits.tolist()]


def _unjudged(pairs: list[Pair]) -> list[Labels]:
    return [dict.fromkeys(LABELS, -1.0) | {"role:advice": 1.0, "sound": 0.0} for _ in pairs]
