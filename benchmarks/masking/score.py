"""Scores the masking on marked texts: `[kind|an identifier]`, and `{what must stay}`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from collab.privacy.masking import Masker

_MARK = re.compile(r"\[(\w+)\|([^\]]+)\]|\{([^}]+)\}")


@dataclass
class Score:
    total: Counter[str] = field(default_factory=Counter)
    wrong: Counter[str] = field(default_factory=Counter)
    """By kind: identifiers missed, and `protected` phrases and `other` words changed."""
    errors: list[str] = field(default_factory=list)

    @property
    def kinds(self) -> list[str]:
        return sorted(set(self.total) - {"protected", "other"})

    @property
    def recall(self) -> float:
        missed, total = (sum(count[k] for k in self.kinds) for count in (self.wrong, self.total))
        return 1 - missed / total

    def count(self, kind: str, wrong: bool, text: str) -> None:
        self.total[kind] += 1
        self.wrong[kind] += wrong
        if wrong:
            self.errors.append(f"{kind}: {text}")


def marked_texts(name: str) -> list[str]:
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace(r"\n", "\n") for line in lines]


def score(masker: Masker, lines: Iterable[str]) -> Score:
    """Each text is a patient of its own, so none is helped by a name found in another.

    An identifier counts as caught only if every letter and digit of it is replaced.
    """
    result = Score()
    cases = [_unmarked(line) for line in lines]
    masker.outside("P00", [text for text, _ in cases])  # so that the model reads in batches
    for text, marks in cases:
        changes = masker.outside("P00", [text]).changes(text)
        replaced = {place for change in changes for place in range(change.start, change.end)}
        for kind, start, end in marks:
            signs = {p for p in range(start, end) if text[p].isalnum()}
            wrong = signs & replaced if kind == "protected" else signs - replaced
            result.count(kind, bool(wrong), f"{text[start:end]} | {text}")
        for word in re.finditer(r"\w+", text):
            if not any(start <= word.start() < end for _, start, end in marks):
                result.count("other", word.start() in replaced, f"{word[0]} | {text}")
    return result


def _unmarked(line: str) -> tuple[str, list[tuple[str, int, int]]]:
    text, marks, done = "", [], 0
    for mark in _MARK.finditer(line):
        text += line[done : mark.start()]
        written, done = mark[2] or mark[3], mark.end()
        marks.append((mark[1] or "protected", len(text), len(text) + len(written)))
        text += written
    return text + line[done:], marks
