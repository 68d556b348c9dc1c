"""BERT, fine-tuned on CoNLL-2003, judging one word in its context.

It ignores case, so it finds "ngozi" as well as "Ngozi". It runs in NumPy on weights mapped from
disk: importing torch and transformers would take an export over 1 GB and a page over 2 s.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import BertWordPieceTokenizer

from models.pinned import ENTITIES
from models.privacy.found import Question

Array = NDArray[np.float32]
BATCH = 32


class EntityModel:
    def __init__(self) -> None:
        config = json.loads(ENTITIES.file("config.json").read_bytes())
        self.kinds = np.array([label[-3:] for label in config["id2label"].values()])
        self.layers, self.heads = config["num_hidden_layers"], config["num_attention_heads"]
        self.tokenizer = BertWordPieceTokenizer(str(ENTITIES.file("vocab.txt")))
        self.weights = _mapped(ENTITIES.file("model.safetensors"))

    def answer(self, questions: Sequence[Question]) -> list[str]:
        """For each, `name`, `place` or `word`."""
        rows = [self._encode(question) for question in questions]
        order = sorted(range(len(rows)), key=lambda index: len(rows[index][0]))
        answers = [""] * len(rows)
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            longest = len(rows[batch[-1]][0])
            ids = np.array([np.pad(rows[at][0], (0, longest - len(rows[at][0]))) for at in batch])
            for at, chances in zip(batch, self.probabilities(ids), strict=True):
                answers[at] = self._decide(questions[at], chances[rows[at][1]])
        return answers

    def probabilities(self, ids: NDArray[np.int64]) -> Array:
        """ids: (rows, tokens), padded with 0. Returns (rows, tokens, labels)."""
        word, position, segment = (
            self.weights[f"bert.embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        states = self._norm("bert.embeddings", word[ids] + position[: ids.shape[1]] + segment[0])
        padding = np.where(ids == 0, -1e9, 0).astype(np.float32)[:, None, None]
        for layer in range(self.layers):
            at = f"bert.encoder.layer.{layer}"
            attended = self._attend(f"{at}.attention.self", states, padding)
            states = self._add(f"{at}.attention.output", attended, states)
            inner = _gelu(self._linear(f"{at}.intermediate.dense", states))
            states = self._add(f"{at}.output", inner, states)
        return _softmax(self._linear("classifier", states))

    def _encode(self, question: Question) -> tuple[list[int], int]:
        """The window's tokens, and the place of the word's first."""
        encoded = self.tokenizer.encode(question.before + question.word + question.after)
        return encoded.ids, encoded.char_to_token(len(question.before)) or 0

    def _decide(self, question: Question, chances: Array) -> str:
        person, place, firm = (chances[self.kinds == kind].sum() for kind in ("PER", "LOC", "ORG"))
        if person + place + firm * question.rare < question.threshold:
            return "word"
        return "place" if place > person else "name"

    def _attend(self, name: str, states: Array, padding: Array) -> Array:
        split = (*states.shape[:2], self.heads, -1)
        query, key, value = (
            self._linear(f"{name}.{part}", states).reshape(split).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        attention = _softmax(query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5 + padding)
        return (attention @ value).swapaxes(1, 2).reshape(states.shape)

    def _add(self, name: str, update: Array, states: Array) -> Array:
        return self._norm(name, self._linear(f"{name}.dense", update) + states)

    def _linear(self, name: str, inputs: Array) -> Array:
        flat = inputs.reshape(-1, inputs.shape[-1]) @ self.weights[f"{name}.weight"].T
        return (flat + self.weights[f"{name}.bias"]).reshape(*inputs.shape[:-1], -1)

    def _norm(self, name: str, states: Array) -> Array:
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        centred = states - states.mean(-1, keepdims=True)
        return centred / np.sqrt(centred.var(-1, keepdims=True) + 1e-12) * scale + bias


@cache
def entity_model() -> EntityModel:
    return EntityModel()


def _mapped(path: Path) -> dict[str, Array]:
    """A safetensors file's tensors. The library's own loader would copy all 440 MB."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    return {
        name: data[start:][slice(*entry["data_offsets"])].view(np.float32).reshape(entry["shape"])
        for name, entry in header.items()
        if entry.get("dtype") == "F32"
    }


def _gelu(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))


def _softmax(logits: Array) -> Array:
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)
