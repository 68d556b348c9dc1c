"""Unit vectors for whole texts, for tools that learn from arrays. An empty text gives zeros."""

from collections.abc import Callable, Sequence

import numpy as np
from safetensors import safe_open

from models.pinned import MEANING

Embed = Callable[[Sequence[str]], np.ndarray]
WIDTH = 384


def sentence_embedder() -> Embed:
    """The sentence model itself, which reads a text's first 512 tokens."""
    import torch

    from models.policy.measures import Meaning

    meaning = Meaning()

    def embed(texts: Sequence[str]) -> np.ndarray:
        distinct = [text for text in dict.fromkeys(texts) if text]
        with torch.no_grad():
            vectors = dict(zip(distinct, meaning(distinct), strict=True))
        return np.stack([vectors[t].float().numpy() if t else np.zeros(WIDTH, "f") for t in texts])

    return embed


def word_embedder() -> Embed:
    """The mean of that model's word vectors: far faster, and blind to the order of words."""
    with safe_open(MEANING.file("model.safetensors"), "np") as file:
        words = file.get_tensor("embeddings.word_embeddings.weight")
    tokenizer = MEANING.tokenizer()

    def embed(texts: Sequence[str]) -> np.ndarray:
        encoded = tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        sums = np.stack([words[each.ids].sum(0) for each in encoded])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)

    return embed
