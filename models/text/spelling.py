"""Mend slips of the keyboard, so that models read, and rewrites hold, the word that was meant."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from string import ascii_lowercase

_WORD = re.compile(r"(?<![\w'’/-])[a-z]{3,}(?![\w'’/-])")
_COMMON = 3
_VOWELS = "aeiou"


class Speller:
    """Changes only an unknown word that is one slip from a common one: a swap, a doubling, an
    omission or, in a long word, a wrong or stray vowel.
    """

    def __init__(self, examples: Iterable[str], dictionary: Container[str]) -> None:
        self._counts = Counter(re.findall(r"[a-z]+", " ".join(examples).lower()))
        self._dictionary = dictionary

    def __call__(self, text: str) -> str:
        return _WORD.sub(lambda found: self._mend(found.group()), text)

    def _mend(self, word: str) -> str:
        if word in self._counts or word in self._dictionary:
            return word
        inner = range(1, len(word))
        near = [word[: i - 1] + word[i] + word[i - 1] + word[i + 1 :] for i in inner[1:]]
        near += [word[:i] + word[i + 1 :] for i in inner if word[i] == word[i - 1]]
        if len(word) > 4:  # a shorter word is too often a real one: "tins", not "twins"
            near += [word[:i] + letter + word[i:] for i in inner for letter in ascii_lowercase]
        if len(word) > 6:
            for i in (i for i in inner[:-1] if word[i] in _VOWELS):
                near += [word[:i] + vowel + word[i + 1 :] for vowel in ("", *_VOWELS)]
        best = max(near, key=lambda option: self._counts[option])
        return best if self._counts[best] >= _COMMON else word
