"""The one way out for clinical text: `outbound_text`.

It finds identifiers by pattern and puts natural stand-ins in their place, the same ones in all of
a patient's texts. It has no entity model, so a name that is never greeted, titled, signed or
introduced as a relative's gets through, and so does a place. docs/export.md lists the limits.
"""

import hmac
import re
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from collab.masking_dates import DATE, UNIT, shift_written_date
from collab.masking_names import is_ordinary

STAND_INS = (
    *("Alex", "Avery", "Blair", "Cameron", "Casey", "Devon", "Ellis", "Emery", "Finley", "Harper"),
    *(
        "Hayden",
        "Jordan",
        "Kendall",
        "Logan",
        "Morgan",
        "Parker",
        "Quinn",
        "Reese",
        "Riley",
        "Rowan",
    ),
)
"""Each serves as a given name or a surname, and tells no gender."""

CRISIS_LINES = frozenset(
    {
        *("8002738255", "8007842433", "8006624357", "8009506264", "8007997233", "8006564673"),
        *("8664887386", "8775658860", "8002221222", "8334564566", "741741", "838255", "678678"),
        *("116123", "08001111", "0800585858", "08000684141", "03001233393"),
        *("131114", "1300224636", "1300659467", "1800551800"),
    }
)
"""Public helplines in the US, Canada, the UK, Ireland and Australia that are long enough to look
like a private number. Shorter ones, such as 988, match no pattern.
"""

_IDENTIFIERS = (
    r"(?P<email>(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+)",
    r"(?P<label>\b(?i:mrn|nhs|ssn|chi|id|record|chart|case|account|hospital|insurance|medicare)"
    r"(?i:[ ](?:number|no\.?))?[ :#]+)(?!\d{1,3}[-/]\d{1,3}(?![\w/-]))"
    r"(?P<record>[A-Z]{0,4}-?\d(?:[\dA-Z/-]|[ ](?=\d{3})){3,})",
    rf"(?P<date>{DATE})",
    r"(?P<number>(?<![\d.])(?:\+\d{1,3}[ .-]?)?(?:\(\d{1,5}\)[ .-]?)?"
    r"\d+(?:(?![ ]24(?:/7|[ -]?h))[ .-]\d{2,}){0,5})",
)
_UNIT = re.compile(UNIT)
_CLOCK = r"(?:[01]\d|2[0-4])[0-5][05]"
_QUANTITIES = re.compile(
    rf"[1-9]\d{{0,3}}0-[1-9]\d{{0,2}}00|{_CLOCK}-{_CLOCK}|(?:[79][ ])?\d\d?(?:[ .-]\d\d){{1,3}}"
)
"""A round range, a span of clock times, or a few scores in a row, as in "PHQ-9 18 14 12"."""
_SPELLED_ENDING = re.compile(r"-[A-Z]{4}\b")
"""As in 1-800-662-HELP, which only a public line has."""


def pseudonym(key: str, kind: str, identity: object) -> str:
    """A stable id that cannot be traced back without the site's key."""
    return f"{kind}-{_keyed(key, kind, identity) % 16**10:010x}"


@dataclass(frozen=True)
class Mask:
    """What to hide for one patient."""

    key: str
    patient_id: int
    code: str
    names: frozenset[str]

    @cached_property
    def patient(self) -> str:
        return pseudonym(self.key, "patient", self.patient_id)

    @cached_property
    def shift(self) -> timedelta:
        """Whole weeks into the past, so that weekdays and intervals still hold."""
        return -timedelta(weeks=1 + self.pick("shift") % 52)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        code = rf"(?<!\w){_spellings(self.code)}(?!\w)"
        if re.fullmatch(r"\d{1,3}|\w", self.code):  # alone, "10" or "A" is just a word
            code = rf"(?i:(?<=patient )|(?<=\bpt )|(?<=patient #)|(?<=\bpt #)){code}"
        forms = {form for name in self.names for form in (name, name.title())}
        forms |= {name.upper() for name in self.names if len(name) > 2}  # Ed is not the ED
        names = "|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)"
        email, *others = _IDENTIFIERS
        return re.compile(
            "|".join([email, f"(?P<code>{code})", *others, rf"\b(?P<name>{names})\b(?!['’]t\b)"])
        )

    def pick(self, *what: object) -> int:
        return _keyed(self.key, self.patient_id, *what)


def outbound_text(text: str, mask: Mask) -> str:
    """`text` as anyone but the patient's clinicians may see it."""
    return mask.pattern.sub(lambda found: _stand_in(found, mask), text)


def _spellings(code: str) -> str:
    """Any case, unless the code is also a word, as the initials "AS" are."""
    if not is_ordinary(code):
        return f"(?i:{re.escape(code)})"
    return f"(?:{code.upper()}|{code})" if code.istitle() else code.upper()


def _stand_in(found: re.Match[str], mask: Mask) -> str:
    text = found[0]
    if found["email"]:
        return f"{_other_name(text, mask).lower()}@example.org"
    if found["code"]:
        return (
            text if text.isdigit() and _has_unit(found) else f"P{mask.pick('code') % 9000 + 1000}"
        )
    if found["record"]:
        return text if _has_unit(found) else found["label"] + _other_digits(found["record"], mask)
    if found["date"]:
        return shift_written_date(text, mask.shift)
    if found["number"]:
        return _other_digits(text, mask) if _is_private_number(found) else text
    return _other_name(text, mask)


def _is_private_number(found: re.Match[str]) -> bool:
    digits = re.sub(r"\D", "", found[0])
    if digits in CRISIS_LINES or digits.removeprefix("1") in CRISIS_LINES:
        return False
    if _SPELLED_ENDING.match(found.string, found.end()) and digits.startswith("18"):
        return False
    if _QUANTITIES.fullmatch(found[0]) or _has_unit(found):
        return False
    return len(digits) >= 7 or (len(digits) == 6 and found[0].isdigit())


def _has_unit(found: re.Match[str]) -> bool:
    return bool(_UNIT.match(found.string, found.end()))


def _other_name(name: str, mask: Mask) -> str:
    place = mask.pick("name", name.casefold()) % len(STAND_INS)
    return STAND_INS[place - 1 if STAND_INS[place].casefold() == name.casefold() else place]


def _other_digits(text: str, mask: Mask) -> str:
    """The same number gets the same stand-in, however it is punctuated."""
    digits = re.sub(r"\D", "", text)
    seed = mask.pick(digits)
    others = (str(mask.pick(seed, place) % 10) for place in range(len(digits)))
    return re.sub(r"\d", lambda _: next(others), text)


def _keyed(key: str, *what: object) -> int:
    return int.from_bytes(hmac.digest(key.encode(), repr(what).encode(), "sha256"))
