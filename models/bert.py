"""A BERT encoder in NumPy, on weights mapped from disk.

Importing torch and transformers would take an export over 1 GB and a page over 2 s.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from models.pinned import Pinned

Array = NDArray[np.float32]
Rows = Sequence[Sequence[int]]
"""Token ids."""
BATCH_TOKENS = (64, 512)
THREADS = 2


class Bert:
    def __init__(self, model: Pinned) -> None:
        self.config = json.loads(model.file("config.json").read_bytes())
        self.weights = _mapped(model.file("model.safetensors"))
        self._blas = ThreadpoolController().select(user_api="blas")

    def at_places(self, rows: Rows, places: Sequence[int]) -> Array:
        """(rows, width): the last layer's state of one token in each row."""
        return self._in_batches(rows, lambda batch, at: self._states(batch, np.take(places, at)))

    def summed(self, rows: Rows) -> Array:
        """(rows, width): the sum of each row's last states."""

        def run(batch: Rows, _at: list[int]) -> Array:
            return np.add.reduceat(self._states(batch), np.cumsum([0, *map(len, batch[:-1])]))

        return self._in_batches(rows, run)

    def linear(self, name: str, inputs: Array) -> Array:
        outputs = inputs @ self.weights[f"{name}.weight"].T
        outputs += self.weights[f"{name}.bias"]
        return outputs

    def _in_batches(self, rows: Rows, run: Callable[[Rows, list[int]], Array]) -> Array:
        """A batch to a thread. BLAS's own threads wait for each other after every product, which
        takes three times as long as one thread if another job holds a core.
        """
        batches = list(_of_like_length(rows))
        with self._blas.limit(limits=1), ThreadPoolExecutor(THREADS) as pool:
            results = list(pool.map(lambda at: run([rows[index] for index in at], at), batches))
        return np.concatenate(results)[np.argsort(list(chain(*batches)))]

    def _states(self, rows: Rows, places: NDArray[np.int64] | None = None) -> Array:
        """The rows lie end to end, as (tokens, width), so that no work is spent on padding."""
        lengths = np.array([len(row) for row in rows])
        real = np.arange(lengths.max()) < lengths[:, None]
        word, position, segment = (
            self.weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        states = word[list(chain(*rows))] + position[real.nonzero()[1]] + segment[0]
        states, layers = self._norm("embeddings", states), self.config["num_hidden_layers"]
        for layer in range(layers):
            at = f"encoder.layer.{layer}"
            attended = self._attend(f"{at}.attention.self", states, real)
            if places is not None and layer == layers - 1:
                wanted = lengths.cumsum() - lengths + places
                attended, states = attended[wanted], states[wanted]
            states = self._add(f"{at}.attention.output", attended, states)
            inner = _gelu(self.linear(f"{at}.intermediate.dense", states))
            states = self._add(f"{at}.output", inner, states)
        return states

    def _attend(self, name: str, states: Array, real: NDArray[np.bool]) -> Array:
        """real: (rows, longest), true at each token."""
        padded = np.zeros((3, *real.shape, states.shape[1]), np.float32)
        for part, into in zip(("query", "key", "value"), padded, strict=True):
            into[real] = self.linear(f"{name}.{part}", states)
        by_head = padded.reshape(3, *real.shape, self.config["num_attention_heads"], -1)
        query, key, value = by_head.swapaxes(2, 3)
        scores = query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5
        attention = softmax(np.where(real[:, None, None], scores, -np.inf))
        return (attention @ value).swapaxes(1, 2)[real].reshape(states.shape)

    def _add(self, name: str, update: Array, states: Array) -> Array:
        return self._norm(name, self.linear(f"{name}.dense", update) + states)

    def _norm(self, name: str, states: Array) -> Array:
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        centred = states - states.mean(-1, keepdims=True)
        variance = np.vecdot(centred, centred)[:, None] / states.shape[1]
        return centred / np.sqrt(variance + 1e-12) * scale + bias


def softmax(logits: Array) -> Array:
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)


def _of_like_length(rows: Rows) -> Iterator[list[int]]:
    """The rows' indices in batches, which are smaller where that gives each thread one."""
    enough = np.clip(sum(map(len, rows)) / THREADS, *BATCH_TOKENS)
    batch, tokens = [], 0
    for index in sorted(range(len(rows)), key=lambda index: len(rows[index])):
        batch.append(index)
        if (tokens := tokens + len(rows[index])) >= enough:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def _mapped(path: Path) -> dict[str, Array]:
    """A safetensors file's tensors. The library's own loader would copy them all."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header, body = json.loads(data[8:start].tobytes()), data[start:]
    return {
        name.removeprefix("bert."): body[slice(*at["data_offsets"])].view("f").reshape(at["shape"])
        for name, at in header.items()
        if at.get("dtype") == "F32"
    }


def _gelu(x: Array) -> Array:
    """In place, some rows at a time so that they stay in the processor's cache."""
    for rows in np.split(x, range(32, len(x), 32)):
        rows /= 1 + np.exp(np.minimum(rows * (-1.5957692 - 0.0713548 * rows * rows), 80))
    return x
