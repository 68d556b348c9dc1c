"""Mend slips of the keyboard and spell out shorthand, so that models read what was meant."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from string import ascii_lowercase

_WORD = re.compile(r"(?<![\w'’/-])[a-z]{3,}(?![\w'’/-])")
_COMMON = 3
_VOWELS = "aeiou"
_SHORTHAND = {
    r"cx|canx": "cancel",
    r"d/c|D/C": "stop",
    r"cont": "continue",
    r"incr": "increase",
    r"decr": "decrease",
    r"rpt": "repeat",
    r"enc": "encouraged",
    r"prn|PRN": "as needed",
    r"qhs|QHS|nocte": "at bedtime",
    r"q[aA][mM]|mane": "every morning",
    r"q[pP][mM]": "every evening",
    r"q1h": "every hour",
    r"qd|QD": "every day",
    r"o/n": "overnight",
    r"OOB|oob": "out of bed",
    r"w/e|wknds?": "weekends",
    r"w/o": "without",
    r"bkfst|bfast|b'fast": "breakfast",
    r"ppl": "people",
    r"fam": "family",
    r"MJ|THC": "cannabis",
    r"EtOH|ETOH|etoh": "alcohol",
    r"caff": "caffeine",
    r"cigs": "cigarettes",
    r"ADLs?": "self-care",
}
_ABBREVIATION = re.compile(rf"(?<![\w/-])(?:({')|('.join(_SHORTHAND)}))(?![\w'’/-])")
_MEANINGS = ["", *_SHORTHAND.values()]


class Speller:
    """Changes only an unknown word that is one slip from a common one: a swap, a doubling, an
    omission or, in a long word, a wrong or stray vowel.
    """

    def __init__(self, examples: Iterable[str], dictionary: Container[str]) -> None:
        self._counts = Counter(re.findall(r"[a-z]+", " ".join(examples).lower()))
        self._dictionary = dictionary

    def __call__(self, text: str) -> str:
        text = _ABBREVIATION.sub(lambda found: _MEANINGS[found.lastindex or 0], text)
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
