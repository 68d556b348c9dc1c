"""What is known to identify, however it looks: patient codes, user names and marked phrases."""

import re
from collections.abc import Iterable

from models.privacy.dates import UNIT
from models.privacy.found import Found
from models.privacy.lexicon import ORDINARY, lexicon, unaccented
from models.privacy.words import WORD

_LABELLED = re.compile(r"(?i:\b(?:patient|pt|participant|client|id)[ :#]+)\Z")
_CONTINUES = re.compile(rf"\w|[.,:/]\d|{UNIT}")


def lowered(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("İ", "I").lower()


def code_in(text: str, code: str) -> list[Found]:
    """Where the text mentions the code. Alone, "10" or "as" is just a word, and is left."""
    lower, wanted = lowered(text), lowered(code)
    found, end = [], 0
    while wanted and (start := lower.find(wanted, end)) >= 0:
        end = start + len(wanted)
        if text[start - 1 : start].isalnum() or _CONTINUES.match(text, end):
            continue
        written, labelled = text[start:end], _LABELLED.search(text, max(0, start - 16), start)
        if wanted.isalpha() and lexicon().sort(wanted) in ORDINARY:
            meant = written in (code.upper(), code) and (labelled or len(code) > 1)
            meant = meant and not written.islower()
        else:
            meant = labelled or not (wanted.isdigit() and len(wanted) <= 3)
        if meant:
            found.append(Found(start, end, "code"))
    return found


def phrases_in(text: str, phrases: Iterable[str]) -> list[Found]:
    """Every whole-word use, in any case and spacing."""
    longest_first = sorted(phrases, key=len, reverse=True)
    wanted = "|".join(r"\s+".join(map(re.escape, phrase.split())) for phrase in longest_first)
    return [Found(*m.span(), "name") for m in re.finditer(rf"(?i)(?<!\w)(?:{wanted})(?!\w)", text)]


def names_in_label(label: str) -> list[str]:
    """The words of a user name or a patient code that could only be a name, unlike "MDD-014"."""
    words = [] if re.search(r"\d", label) else WORD.findall(label.lower())
    return [unaccented(w) for w in words if len(w) > 2 and lexicon().sort(w) not in ORDINARY]
