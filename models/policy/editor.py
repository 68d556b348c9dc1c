"""The editor: a T5 whose encoder gives a sentence's token states and whose decoder repairs it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from torch import Tensor
from transformers import T5ForConditionalGeneration

from models.pinned import EDITOR
from models.policy.backbones import Weights, apply_adapter, in_batches, load, pack_linear_layers
from models.policy.decoding import Decoder
from models.policy.sharing import shared


def encoder_part(adapter: Weights) -> Weights:
    return {name: tensor for name, tensor in adapter.items() if name.startswith("encoder.")}


class Reader:
    """The encoder."""

    def __init__(self, model: Any) -> None:
        self.tokenizer = EDITOR.tokenizer()
        self._encoder = model.encoder
        pack_linear_layers(self._encoder)

    def __call__(self, texts: Sequence[str]) -> list[Tensor]:
        """Each text's token states, of shape (tokens, 768)."""

        def run(ids: Tensor, mask: Tensor) -> list[Tensor]:
            states = self._encoder(ids, attention_mask=mask).last_hidden_state
            return [row[real] for row, real in zip(states, mask, strict=True)]

        return in_batches([self.tokenizer.encode(text).ids for text in texts], run)


class Editor:
    """Reads and writes the plain spelling of `models.text.splice`."""

    def __init__(self, adapter: Weights) -> None:
        @cache
        def model() -> Any:
            loaded = load(EDITOR, T5ForConditionalGeneration)
            apply_adapter(loaded, adapter)
            return loaded

        self._decoder = shared("decoder", adapter, lambda: Decoder(model()))
        self.encode = shared("reader", encoder_part(adapter), lambda: Reader(model()))

    def decode(
        self, states: Sequence[Tensor], widths: Sequence[int]
    ) -> list[list[tuple[str, float]]]:
        """For each set of states, its beams as (text, log-probability), likeliest first."""
        beams: list[list[tuple[str, float]]] = [[] for _ in states]
        for row in self._decoder.search(states, widths):
            text = self.encode.tokenizer.decode(list(row.ids)).strip()
            beams[row.group].append((text, row.log_p))
        return beams
