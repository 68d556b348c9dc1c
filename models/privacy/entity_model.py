"""BERT, fine-tuned on CoNLL-2003, judging one word in its context.

It ignores case, so it finds "ngozi" as well as "Ngozi".
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from tokenizers import BertWordPieceTokenizer

from models.bert import Array, Bert, Rows, softmax
from models.pinned import ENTITIES
from models.privacy.found import Question


class EntityModel:
    def __init__(self) -> None:
        self.bert = Bert(ENTITIES)
        self.kinds = np.array([label[-3:] for label in self.bert.config["id2label"].values()])
        self.tokenizer = BertWordPieceTokenizer(str(ENTITIES.file("vocab.txt")))

    def answer(self, questions: Sequence[Question]) -> list[str]:
        """For each, `name`, `place` or `word`."""
        rows, places = zip(*map(self._encode, questions), strict=True)
        return list(map(self._decide, questions, self.probabilities(rows, places)))

    def probabilities(self, rows: Rows, places: Sequence[int]) -> Array:
        """(rows, labels), for one token of each row."""
        return softmax(self.bert.linear("classifier", self.bert.at_places(rows, places)))

    def _encode(self, question: Question) -> tuple[list[int], int]:
        """The window's tokens, and the place of the word's first."""
        encoded = self.tokenizer.encode(question.before + question.word + question.after)
        return encoded.ids, encoded.char_to_token(len(question.before)) or 0

    def _decide(self, question: Question, chances: Array) -> str:
        person, place, firm = (chances[self.kinds == kind].sum() for kind in ("PER", "LOC", "ORG"))
        if person + place + firm * question.rare < question.threshold:
            return "word"
        return "place" if place > person else "name"


@cache
def entity_model() -> EntityModel:
    return EntityModel()
