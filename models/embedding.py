"""Unit vectors for whole texts, for tools that learn from arrays. An empty text gives zeros."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from models.bert import Array, Bert
from models.pinned import MEANING

WIDTH = 384
REMEMBERED = 20_000
"""Texts whose vectors are kept, in about 40 MB."""


class Embedder:
    """The sentence model, which reads a text's first 512 tokens.

    With `by_words`, the mean of its word vectors: far faster, and blind to the order of words.
    """

    def __init__(self, by_words: bool) -> None:
        self._bert, self._tokenizer = Bert(MEANING), MEANING.tokenizer()
        self._by_words = by_words
        self._known = OrderedDict[str, Array]()

    def __call__(self, texts: Sequence[str]) -> Array:
        """(texts, WIDTH). A text that was embedded lately is not embedded again."""
        known = self._known
        known[""] = np.zeros(WIDTH, np.float32)
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            sums = self._word_sums(new) if self._by_words else self._state_sums(new)
            units = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)
            known.update(zip(new, map(np.copy, units), strict=True))
        for text in texts:
            known.move_to_end(text)
        vectors = np.array([known[text] for text in texts])
        while len(known) > REMEMBERED:
            known.popitem(last=False)
        return vectors

    def _state_sums(self, texts: list[str]) -> Array:
        longest = self._bert.config["max_position_embeddings"]
        encoded = self._tokenizer.encode_batch_fast(texts)
        return self._bert.summed([each.ids[:longest] for each in encoded])

    def _word_sums(self, texts: list[str]) -> Array:
        words = self._bert.weights["embeddings.word_embeddings.weight"]
        encoded = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return np.array([words[each.ids].sum(0) for each in encoded])
