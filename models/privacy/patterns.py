"""Identifiers with a shape: addresses of all kinds, numbers and dates."""

import re
from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

from models.privacy import addresses
from models.privacy.addresses import any_of
from models.privacy.cues import PUBLIC
from models.privacy.dates import DATE, MONTH_WORDS, UNIT
from models.privacy.found import Found

CRISIS_LINES = frozenset(
    """8002738255 8007842433 8006624357 8009506264 8007997233 8006564673 8664887386 8775658860
    8002221222 8004224453 8009855990 8886289454 8009444773 8338526262 8007862929 8009312237
    8334564566 8006686868 8552423310 8662773553 741741 838255 678678 686868
    116123 08001111 0800585858 08000684141 03001233393 03003047000 08082000247 08088010677
    03001236600 08009177650 08004708090 08088084994 07860039967 800247247 0800543354
    131114 1300224636 1300659467 1800551800 1300789978 1800737732 1800650890
    """.split()  # noqa: SIM905
)
"""Public helplines in the US, Canada, the UK, Ireland, Australia and New Zealand that are long
enough to look like a private number. Shorter ones, such as 988, match no pattern.
"""

_LABELS = (
    "mrn nhs ssn chi id record chart case account acct hospital insurance medicare medicaid policy "
    "member claim ref reference passport licence license nino urn"
)
_EMAIL = r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)+"
_SPELLED_EMAIL = r"(?<![\w.])[\w.]+[ ][\[(]?at[\])]?[ ]\w+(?:[ ][\[(]?dot[\])]?[ ]\w+)+"
_PROFILE = (
    r"(?i:(?:https?://)?(?:www\.)?\b(?:facebook|instagram|twitter|x|tiktok|linkedin|reddit)\.com/"
    r"[\w@/.-]*\w)"
)
_LABELLED = (
    rf"\b(?i:{any_of(_LABELS)}(?:[ ](?:number|num|no\.?))?(?:[ ]is)?)[ :#.]{{0,4}}"
    r"(?!\d{1,3}[-/]\d{1,3}(?![\w/-]))"
    rf"(?P<it>(?:[A-Za-z]{{1,4}}-?|[A-Z]{{1,4}}[ ])?"
    rf"\d(?:[\dA-Z]|[/-](?=\w)|[ ](?=\d{{3}})){{3,}}+)(?!{UNIT})"
)
_SERIAL = r"(?<![\w-])(?=(?:[A-Za-z-]{0,6}\d){5})(?:[A-Za-z]{1,5}-?\d|\d+-?[A-Z])[\dA-Z-]*(?<!-)\b"
_EXTENSION = r"\b(?i:ext|extension|bleep|pager)\.?[ ]?#?(?P<it>\d{3,5})\b"
_NUMBER = (
    r"(?=[\d+(][\d ()./–+-]{5})(?<![\d$£€])(?<!\d\.)(?:\+\d{1,3}[ .-]?)?"
    r"(?:\(\d{1,5}\)[ .-]?|\d{3,5}/(?=\d{3}[ -]?\d{3}))?"
    r"\d+(?:(?![ ]24(?:/7|[ -]?h))[ .–-]\d{2,}){0,5}(?:,?[ ]?(?:ext\.?|x)[ ]?\d{1,5})?"
)
_UNIT = re.compile(UNIT)
_CLOCK = r"(?:[01]\d|2[0-4])[0-5][05]"
_QUANTITIES = re.compile(
    rf"[1-9]\d{{0,3}}0[-–][1-9]\d{{0,2}}00|{_CLOCK}[-–]{_CLOCK}|(?:19|20)\d\d[-–](?:19|20)\d\d"
    r"|(?:[79][ ])?\d\d?(?:[ .–-]\d\d){1,3}|\d{1,2}\.\d+"
)
"""A round range, a span of clock times or years, a few scores in a row, or a decimal."""
_TOLL_FREE = re.compile(
    r"1?8(?:00|33|44|55|66|77|88)\d{7}|(?:080[08]|0300|1[38]00)\d{4,7}|116\d{3}"
)
_HELPLINE = re.compile(r"(?i:(?<!on)(?<!land)(?<!direct )line\b|crisis|suicide|samaritans)")
_SPELLED_ENDING = re.compile(r"-[A-Z]{4}\b")
"""As in 1-800-662-HELP, which only a public line has."""


def _is_private_number(found: re.Match[str]) -> bool:
    digits = re.sub(r"\D", "", found[0])
    if len(digits) < 6 or digits in CRISIS_LINES or digits.removeprefix("1") in CRISIS_LINES:
        return False
    nearby = found.string[max(0, found.start() - 60) : found.end() + 30]
    if _TOLL_FREE.fullmatch(digits) and _HELPLINE.search(nearby):
        return False
    if _SPELLED_ENDING.match(found.string, found.end()) and digits.startswith("18"):
        return False
    if _QUANTITIES.fullmatch(found[0]) or _UNIT.match(found.string, found.end()):
        return False
    return len(digits) >= 7 or found[0].isdigit()


def _is_no_helpline(found: re.Match[str]) -> bool:
    return re.sub(r"\D", "", found[0]).removeprefix("1") not in CRISIS_LINES


class _Shape(NamedTuple):
    """A pattern is tried only on a text with one of its `signs`, and a digit if it needs one."""

    kind: str
    pattern: re.Pattern[str]
    signs: frozenset[str]
    digit: bool
    holds: Callable[[re.Match[str]], bool]


def _shape(
    kind: str,
    pattern: str,
    signs: str,
    digit: bool = True,
    holds: Callable[[re.Match[str]], bool] = bool,
) -> _Shape:
    return _Shape(kind, re.compile(pattern), frozenset(signs.split()), digit, holds)


_MARKS = {
    "<at>": re.compile("@"),
    "<street>": re.compile(rf"\w{addresses.JOINED_ENDINGS}"),
    "<digit>": re.compile(r"\d"),
    "<two>": re.compile(r"\d\d"),
    "<date>": re.compile(r"\d(?:/\d|[-.]\d\d?[-.]\d|[-A-Za-z]{3})|[A-Za-z]{3}\d"),
    "<code>": re.compile(r"\d{5}|\d[A-Za-z][A-Za-z\d]|[A-Z]\d\d"),
    "<serial>": re.compile(r"[A-Za-z]-?\d|\d-?[A-Z]"),
}
_SHAPES = (
    _shape("email", _EMAIL, "<at>", digit=False, holds=lambda m: not PUBLIC.fullmatch(m[0])),
    _shape("email", _SPELLED_EMAIL, "dot", digit=False),
    _shape("link", _PROFILE, "com", digit=False),
    _shape("handle", r"(?<!\w)@[A-Za-z][\w.]+\w", "<at>", digit=False),
    _shape("date", DATE, " ".join(["<date>", *MONTH_WORDS])),
    _shape("postcode", addresses.POSTCODE, "<code>"),
    _shape("record", _LABELLED, _LABELS, holds=_is_no_helpline),
    _shape("address", addresses.STREET, addresses.NUMBERED_SIGNS),
    _shape("address", addresses.STREET, addresses.CAPITAL_SIGNS, digit=False),
    _shape("address", addresses.LOWER_CASE, addresses.LOWER_CASE_ENDINGS),
    _shape("address", addresses.BARE, f"{addresses.FLATS} box lives address"),
    _shape("address", addresses.JOINED, "<street>"),
    _shape("institution", addresses.INSTITUTION, addresses.INSTITUTIONS, digit=False),
    _shape("record", _SERIAL, "<serial>", holds=_is_no_helpline),
    _shape("phone", _NUMBER, "<two>", holds=_is_private_number),
    _shape("phone", _EXTENSION, "ext extension bleep pager"),
)
TRIGGERS = frozenset[str]().union(*(shape.signs for shape in _SHAPES))
_ANY_WITHOUT_DIGIT = frozenset[str]().union(*(s.signs for s in _SHAPES if not s.digit))


def marks(token: str) -> list[str]:
    """The signs in a token that are not words."""
    return [mark for mark, pattern in _MARKS.items() if pattern.search(token)]


def shaped(text: str, signs: Set[str]) -> Iterator[Found]:
    """Each match, the surest kinds first; they may overlap.

    `signs` are the `marks` of the text's tokens, and those of its words that are `TRIGGERS`.
    """
    digit = "<digit>" in signs
    if not digit and _ANY_WITHOUT_DIGIT.isdisjoint(signs):
        return
    for shape in _SHAPES:
        if (digit or not shape.digit) and not shape.signs.isdisjoint(signs):
            for found in filter(shape.holds, shape.pattern.finditer(text)):
                yield Found(*found.span(found.lastgroup or 0), shape.kind)
