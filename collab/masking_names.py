"""Finds people's names in prose, by the words that introduce them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from models.starter.corpus import pairs, rows

_WORD = r"(?![a-zß-ÿ])[^\W\d_]+(?:-[^\W\d_]+|['’](?![sS]\b)[^\W\d_]{2,})*"
_PART = rf"(?:[A-Z]\.[ ]?|(?:van|von|de|der|del|la|al|bin)[ ])*{_WORD}"
_NAME = rf"{_PART}(?:[ ]{_PART}){{0,2}}"
_TITLE = r"(?:(?:Dr|Mr|Mrs|Ms|Mx|Prof|Rev)\b\.?|(?:Miss|Professor|Doctor|Nurse)\b)[ ]*"
_GREETING = r"(?i:dear|hi|hello|hey|good[ ](?:morning|afternoon|evening)|thanks|thank[ ]you)"
_RELATION = (
    r"(?i:wife|husband|partner|son|daughter|mother|father|mum|mom|dad|sister|brother|friend"
    r"|neighbou?r|boss|therapist)"
)
_NO_ACRONYM = r"(?![A-Z]{2,5}\b)"
_CUES = (
    _TITLE,
    rf"{_GREETING}[ ]+",
    rf"{_RELATION}[ ]+{_NO_ACRONYM}",
    r"(?i:named|name[ ]is|name:)[ ]+",
)
_WEAK_CUES = (
    rf"(?i:your|his|her|their|the|a)[ ]{_TITLE}",
    rf"{_GREETING},[ ]+",
    rf"{_RELATION},[ ]+{_NO_ACRONYM}",
    r"(?i:regards|sincerely|best[ ]wishes|best|warmly|take[ ]care|thanks),\s+",
    r"(?P<heading>(?i:patient:))[ ]+",
)
"""After these a capital may just begin a sentence: "Hello, Have a walk", "see your Dr. Avoid"."""
_INTRODUCED = re.compile(
    rf"\b(?:(?P<weak>{'|'.join(_WEAK_CUES)})|{'|'.join(_CUES)})"
    rf"(?P<title>{_TITLE})?(?P<name>{_NAME})(?=(?P<runs_on>[ '’]\w)?)"
)
_NOT_NAMES = re.compile(
    r"(?i:i|a|an|the|and|but|so|for|there|again|all|everyone|team|pt|patient|sir|madam|doctor|dr"
    r"|mrs?|ms|you|your|we|it|this|that|how|what|when|if|do|please|thanks?|good|well|just|try|keep"
    r"|take|call|let|go|gp|mum|mom|dad|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|\w)"
)


def names_in(texts: Iterable[str]) -> frozenset[str]:
    """The words that any of the texts introduces as a person's name."""
    return frozenset(
        word for text in texts for found in _INTRODUCED.finditer(text) for word in _names(found)
    )


def names_among(labels: Iterable[str]) -> frozenset[str]:
    """The words of user names and patient codes that could only be a name, unlike "MDD-014"."""
    spelled = (label.title() for label in labels if not re.search(r"\d", label))
    words = (word for label in spelled for word in re.findall(rf"\b{_WORD}", label))
    return frozenset(w for w in words if len(w) > 2 and _may_be_name(w) and not is_ordinary(w))


def is_ordinary(word: str) -> bool:
    """Whether the shipped treatment messages use the word in lower case."""
    return word.lower().replace("’", "'") in _ordinary_words()


def _names(found: re.Match[str]) -> Iterator[str]:
    words = re.findall(rf"\b{_WORD}", found["name"])
    names = list(filter(_may_be_name, words))
    prose = found["runs_on"] or names != words or (found["heading"] and len(words) == 1)
    doubtful = found["weak"] and not found["title"] and prose
    return (name for name in names if not (doubtful and is_ordinary(name)))


def _may_be_name(word: str) -> bool:
    return not _NOT_NAMES.fullmatch(re.split("['’]", word)[0] if word[0] == "I" else word)


@cache
def _ordinary_words() -> frozenset[str]:
    texts = [f"{pair.ineffective} {pair.effective}" for pair in pairs()]
    texts += [row["text"] for row in rows("contexts")]
    return frozenset(re.findall(r"\b[a-z]+(?:'[a-z]{2,})?", " ".join(texts)))
