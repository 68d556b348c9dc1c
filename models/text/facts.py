"""What an edit may neither lose nor bring in, checked without a model."""

import re
from collections import Counter
from collections.abc import Collection

from models.text.locks import lock_of
from models.text.splice import readable

_WORD = re.compile(r"[^\W\d_]+")
# 6/52 is no date but six weeks.
_CALENDAR = re.compile(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|april|june|july|august"
    r"|september|october|november|december|\d{1,2}(?:st|nd|rd|th)|(?:19|20)\d\d"
    r"|\d{1,2}/(?!52\b)\d{1,2}(?:/\d{2,4})?)(?=s?\b)",
    re.IGNORECASE,
)
_PEOPLE = re.compile(
    r"\b(?:wife|husband|partner|boyfriend|girlfriend|mum|mom|mother|dad|father|sister|brother|son"
    r"|daughter|aunt|uncle|cousin|niece|nephew|grand(?:ma|pa|mother|father|son|daughter|child\w*)"
    r"|dog|cat|baby|kids|children"
    r"|health visitor|midwife|dietitian|sponsor|boss|manager|tutor)(?=s?\b)",
    re.IGNORECASE,
)
_NOT_NAMES = frozenset(
    """I TV OK Pt AM PM EtOH ETOH THC MJ ADL ADLs OOB PRN QHS QD
    Netflix YouTube Instagram TikTok Facebook Twitter Reddit
    Xbox PlayStation Pad Phone Amazon Google Coke Pepsi Monster
    """.split()  # noqa: SIM905
)
_LEADING_NAME = re.compile(r"([A-Z][^\W\d_]+)(?:,|['’]s\b| (?:should|needs|is to|was advised)\b)")
_OPENERS = frozenset(
    """also and but first second next then finally lastly instead however meanwhile otherwise now
    so well yes no ok okay look listen remember honestly frankly basically really seriously
    please today tonight tomorrow ideally personally again overall generally usually
    sometimes lately anyway actually obviously clearly truthfully realistically relax sorry
    right sure it that there here what let who everyone life you patient pt he she they we
    this
    """.split()  # noqa: SIM905
)
_CLAIM = re.compile(
    r"(?<!if )(?<!when )(?<!what )(?<!once )(?<!until )(?<!after )(?<!how )\byou"
    r"(?:'ve| have(?:n't)?| had(?:n't)?| did(?:n't)?| were(?:n't)?| couldn't)"
    r" (?:been|not|\w+ed|lost|done|gone|made|had|\w+ing)\b"
    r"|\b(?:glad|pleased|proud|since|because|now)(?: that)? you(?:'ve| (?!need)\w+ed\b| did| have)"
    r"|\b(?:agreed|acknowledged|discussed)\b"
    r"|^(?!(?:it|this|that|depression|\w+ing)\b).*\b(?:is|are) not your fault",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"[^\x20-\x7e‘’“”–—…]|[{}\\`|*_#]")


def names_in(sentence: str) -> set[str]:
    """Capitalised words that do not merely open a sentence, and a name that does ("Sam, ...")."""
    if sentence.isupper():
        return set()
    names = {
        word.group()
        for word in _WORD.finditer(sentence)
        if word.group()[0].isupper()
        and re.search(
            r"(?:[\w,;(/&+-]|\b(?:Dr|Mrs?|Ms|Mx|Prof|St)\.)\s*$", sentence[: word.start()]
        )
    }
    leading = _LEADING_NAME.match(sentence)
    if leading and leading[1].lower() not in _OPENERS:
        names.add(leading[1])
    return names - _NOT_NAMES


def changed_fact(old: str, new: str, unlocked: Collection[str] = ()) -> str | None:
    """The kind of fact that rewriting the unlocked sentence `old` as `new` would change."""
    if lock := lock_of(new, unlocked):
        return f"brings in {lock} content"
    if not names_in(old) <= set(_WORD.findall(new)) or not names_in(new) <= set(_WORD.findall(old)):
        return "changes a name"
    if _found(_CALENDAR, old) != _found(_CALENDAR, new):
        return "changes a date"
    if _found(_PEOPLE, new) - _found(_PEOPLE, old):
        return "brings in a person or pet"
    if _found(_CLAIM, readable(new)) - _found(_CLAIM, readable(old)):
        return "claims something about what was said or done"
    if Counter(_SYMBOL.findall(old)) != Counter(_SYMBOL.findall(new)):
        return "changes a symbol or line break"
    return None


def _found(pattern: re.Pattern[str], text: str) -> set[str]:
    return {found.lower() for found in pattern.findall(text)}
