"""The editor: a T5 whose encoder gives a sentence's token states and whose decoder repairs it."""

from collections.abc import Sequence

from torch import Tensor
from transformers import T5ForConditionalGeneration

from models.policy.backbones import EDITOR, apply_adapter, in_batches, pack_linear_layers
from models.policy.decoding import Decoder


class Editor:
    """Reads and writes the plain spelling of `models.text.splice`."""

    def __init__(self, adapter: dict[str, Tensor]) -> None:
        model = EDITOR.load(T5ForConditionalGeneration)
        apply_adapter(model, adapter)
        self._tokenizer = EDITOR.tokenizer()
        self._decoder = Decoder(model)
        self._encoder = model.encoder
        pack_linear_layers(self._encoder)

    def encode(self, texts: Sequence[str]) -> list[Tensor]:
        """Each text's token states, of shape (tokens, 768)."""

        def run(ids: Tensor, mask: Tensor) -> list[Tensor]:
            states = self._encoder(ids, attention_mask=mask).last_hidden_state
            return [row[real] for row, real in zip(states, mask, strict=True)]

        return in_batches([self._tokenizer.encode(text).ids for text in texts], run)

    def decode(
        self, states: Sequence[Tensor], widths: Sequence[int]
    ) -> list[list[tuple[str, float]]]:
        """For each set of states, its beams as (text, log-probability), likeliest first."""
        beams: list[list[tuple[str, float]]] = [[] for _ in states]
        for row in self._decoder.search(states, widths):
            beams[row.group].append((self._tokenizer.decode(list(row.ids)).strip(), row.log_p))
        return beams
