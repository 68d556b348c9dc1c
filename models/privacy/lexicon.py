"""What a word is when seen alone: an ordinary word, a name, both, or unknown."""

import json
import pkgutil
import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, cached_property, lru_cache
from importlib import import_module
from itertools import filterfalse
from pathlib import Path

from models.pinned import JUDGE
from models.starter.corpus import pairs
from models.text.medication import DRUGS, mentions_medication


class Sort(Enum):
    KEPT = auto()
    """A drug, a helpline, a weekday: left alone even with a capital."""
    WORD = auto()
    BOTH = auto()
    """As "rose" and "will" are."""
    NAME = auto()
    PROPER = auto()
    """Usually has a capital, but is in no list of names: a town, a firm, a rarer name."""
    UNKNOWN = auto()


ORDINARY = (Sort.KEPT, Sort.WORD, Sort.BOTH)
UNSEEN = -17.0
"""A log frequency just below the rarest word's."""
RARE = -14.0
_ROUNDS = ["round-1", "round-2"]
"""The starter data that supplies everyday words. Fixed, so that more data cannot change masking."""
_MONTHS = frozenset({"april", "may", "june", "august", "jan"})
_AFFIXES = re.compile(
    r"(?:un|re|de|non|over|under|pre|post|mis|self)?(.{4,}?)"
    r"(?:s|es|ies|ed|ied|ing|ings|ly|ily|ness|iness|less|ful|able|ish|est|is(?:e|es|ed|ing|ation))?"
)
_DRUG_STEMS = re.compile(
    r"\w{4}(?:[aui]tide|[iu]mab|tinib|flozin|dipine|tidine|setron|profen|oxacin|semide|thiazide|caine"
    r"|isone|olone|parin|xaban|barbital|etamine|phenidate|terol|lukast|vir|dronate|zosin|gepant)$"
)
_FOREIGN_SCRIPT = re.compile(r"[^\x00-\u036f\u1e00-\u1eff’]{2}")


class Lexicon:
    def __init__(self) -> None:
        pieces = json.loads(JUDGE.file("tokenizer.json").read_bytes())["model"]["vocab"]
        self.counts = {piece[1:]: count for piece, count in pieces if piece[0] == "▁"}
        listed = Path(__file__).with_name("kept.txt").read_text(encoding="utf-8")
        self.names, self.given = _names()
        self.kept = DRUGS | set(re.sub("#.*", "", listed).split()) | (_regions() - self.given)
        advice = " ".join(f"{pair.ineffective} {pair.effective}" for pair in pairs(_ROUNDS))
        tokens = " ".join(set(advice.split()))
        self.advice = frozenset(re.findall(r"(?<![\w'’])[a-z]+", tokens))
        self.sort = lru_cache(200_000)(self._sort)

    def lean(self, word: str) -> float:
        """The log odds that the word is written without a capital: 4 for "will", -4 for "john"."""
        return self.counts.get(word, UNSEEN) - self.counts.get(word.title(), UNSEEN)

    def is_rare(self, word: str) -> bool:
        return self.counts.get(word.title(), UNSEEN) < RARE

    def is_misspelt(self, word: str) -> bool:
        """Whether one slip of the keyboard makes it from a common word."""
        return len(word) > 4 and not self._slips.isdisjoint(_less_a_letter(word))

    @cached_property
    def _slips(self) -> set[str]:
        return {slip for word in self.advice for slip in _less_a_letter(word)}

    def _sort(self, word: str) -> Sort:
        """`word` is in lower case."""
        if word in self.kept or len(word) == 1:
            return Sort.KEPT
        if _FOREIGN_SCRIPT.search(word):
            return Sort.NAME  # nothing here can tell it from one
        named = unaccented(word) in self.names
        if word in _MONTHS or word in _WORD_NAMES:
            return Sort.BOTH
        if self._is_word(word, named):
            both = word in self.given or (named and self.lean(word) < 0.5)
            return Sort.BOTH if both else Sort.WORD
        if named:
            return Sort.NAME
        if len(word) < 30 and (_DRUG_STEMS.search(word) or mentions_medication(word)):
            return Sort.KEPT
        if word.title() in self.counts:
            return Sort.PROPER
        drawn_out = re.search(r"(.)\1\1", word)  # "soooo"
        return Sort.WORD if drawn_out or self._is_derived(word) else Sort.UNKNOWN

    def _is_word(self, word: str, named: bool) -> bool:
        if word in self.advice:
            return True
        # A short piece of the vocabulary may be only the start of words, as "ji" is of "jiggle".
        least = 1.0 if len(word) < 4 else -1.0 if named or len(word) < 6 else -2.0
        return word in self.counts and self.lean(word) > least

    def _is_derived(self, word: str) -> bool:
        parts = _AFFIXES.fullmatch(word)
        stem = parts[1] if parts else word
        stems = (stem, f"{stem}e", f"{stem}y", f"{stem}ize", stem[:-1] * (stem[-1] == stem[-2]))
        return stem != word and any(s in self.counts and self.lean(s) > 1 for s in stems)


@cache
def lexicon() -> Lexicon:
    return Lexicon()


def unaccented(word: str) -> str:
    if word.isascii():
        return word
    return "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFD", word)))


def _less_a_letter(word: str) -> list[str]:
    """The word, and each way to drop a letter. Words one slip apart share one of these."""
    return [word[:place] + word[place + 1 :] for place in range(min(len(word), 30) + 1)]


def _names() -> tuple[frozenset[str], frozenset[str]]:
    """Faker's names in all its languages, and the given names common in English."""
    from faker.providers import person

    def listed(locale: str, *lists: str) -> Iterator[str]:
        provider = vars(import_module(f"{person.__name__}.{locale}").Provider)
        for attribute, names in provider.items():
            if attribute.startswith(lists) and isinstance(names, tuple | list | dict):
                yield from (name.lower() for name in names if isinstance(name, str))

    locales = [module.name for module in pkgutil.iter_modules(person.__path__)]
    names = {name for locale in locales for name in listed(locale, "first_", "last_")}
    latin = {unaccented(name) for name in names if name < "\u0370"}
    english = ("en_US", "en_GB", "en_IE", "en_NZ")
    given = {name for locale in english for name in listed(locale, "first_")} | _WORD_NAMES
    return frozenset(latin | given), frozenset(given)


def _regions() -> set[str]:
    """Countries and US states, which are too large to point to anyone."""
    from faker.providers.address.en_US import Provider

    return {region.lower() for region in (*Provider.countries, *Provider.states)} - {"washington"}


_WORD_NAMES = frozenset(
    """will hope faith joy grace charity patience mercy blessing precious comfort destiny harmony
    melody sunny sky rain storm river summer autumn winter rich art chase chance miles drew grant
    don guy buddy chip pat sue bill mark rob jack nick frank ray bob dawn rose penny ginger olive
    honey candy cherry clay cliff buck dean gene herb earnest ernest hunter angel star sage max
    """.split()  # noqa: SIM905
)
