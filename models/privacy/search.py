"""Everything in a text that is, or may be, an identifier. No model is run."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from models.privacy import cues
from models.privacy.found import Found
from models.privacy.lexicon import Sort, lexicon
from models.privacy.names import names
from models.privacy.patterns import TRIGGERS, marks, shaped
from models.privacy.words import WORD

_PLAIN = str.maketrans("\u00a0\u2007\u2009\u202f\u2010\u2011\u2012\u2212", "    ----")
"""The spaces and hyphens that a word processor puts in numbers and after titles."""
_NO_SIGNS = frozenset[str]()
_TRIGGERS = TRIGGERS | cues.CUE_WORDS
_INNER_CAPITAL = re.compile(r"[A-ZÀ-Þ](?<=[^\W\d][ ].|[,;&][ ].)[^\W\d_]+")
_AFTER_TITLE = re.compile(r"\b(?i:dr|mrs?|ms|mx|prof|rev|miss)\b\.?[ ]?([^\W\d_]+)")


def search(text: str) -> list[Found]:
    """In order, without overlaps."""
    text = text if text.isascii() else text.translate(_PLAIN)
    found: list[Found] = []
    worth_a_look = set(_INNER_CAPITAL.findall(text))
    if signs := _NO_SIGNS.union(*filter(None, map(_signs, text.split()))):
        found += shaped(text, signs)
        worth_a_look.update(filter(_may_be_name, signs))
        if not cues.CUE_WORDS.isdisjoint(signs):
            worth_a_look.update(_AFTER_TITLE.findall(text))
    if worth_a_look:
        found += (part for name in names(text, worth_a_look) for part in _parts(text, name))
    return without_overlaps(found) if len(found) > 1 else found


@lru_cache(100_000)
def _signs(token: str) -> frozenset[str]:
    """What in a token calls for a closer look. For most, nothing does, which keeps search quick."""
    words = WORD.findall(token)
    triggers = {*words, *map(str.lower, words)} & _TRIGGERS
    return frozenset({*filter(_may_be_name, words), *triggers, *marks(token)})


def without_overlaps(found: Iterable[Found]) -> list[Found]:
    """In order. An earlier entry wins, and a later one keeps only what sticks out of it."""
    kept: list[Found] = []
    taken: set[int] = set()
    for one in found:
        places = range(one.start, one.end)
        if not taken.isdisjoint(places):
            free = [place for place in places if place not in taken]
            if one.kind == "date" or len(free) < 4 or free[-1] - free[0] >= len(free):
                continue
            one = one._replace(start=free[0], end=free[-1] + 1)
        kept.append(one)
        taken.update(places)
    return sorted(kept, key=lambda one: one.start)


@lru_cache(100_000)
def _may_be_name(word: str) -> bool:
    lower = word.lower()
    sort = lexicon().sort(lower)
    if sort is Sort.BOTH:
        return word != lower or lower in lexicon().given
    return sort not in (Sort.WORD, Sort.KEPT) and word[0].isalpha()


def _parts(text: str, name: Found) -> Iterator[Found]:
    """The name with its particles, and the initials before it: "J. van Dijk"."""
    if particles := cues.PARTICLES.search(text, max(0, name.start - 12), name.start):
        name = name._replace(start=particles.start())
    yield name
    if initials := cues.INITIALS.search(text, max(0, name.start - 9), name.start):
        places = (place for place in range(*initials.span()) if text[place].isalpha())
        yield from (name._replace(start=place, end=place + 1) for place in places)
