"""Finds dates written in prose and moves them, keeping the way they were written."""

import re
from datetime import date, timedelta

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
NO_YEAR = 2000
"""Stands in for a year that is not written. It has a 29 February."""

UNIT = (
    r"(?i:[ ]?(?:a[ ])?(?:mg|mcg|µg|ml|iu|units|tab(?:let)?s?|pills?|doses?|steps|kcal|calories"
    r"|min(?:ute)?s)\b)"
)
"""What follows a quantity, and so tells "on 1/2 tablet" or "dec 10 mg" from a date."""

# "may" and "march" are also verbs, so these two need their capital.
_MONTH = "(?:May|MAY|March|MARCH|Mar|(?i:sept|{}))(?![a-zA-Z])".format(
    "|".join(f"{month}|{month[:3]}" for month in MONTHS if not month.startswith("Ma"))
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_NOT_COUNTING = rf"(?!{UNIT}|[ ](?:nights|days|times)\b)"


def _day_and_month(between: str, zero: str = "0?") -> str:
    """Two numbers that can be a day and a month, in either order."""
    day, month = rf"(?:3[01]|[12]\d|{zero}[1-9])", rf"(?:1[0-2]|{zero}[1-9])"
    return f"(?:{day}{between}{month}|{month}{between}{day})"


_FORMS = (
    rf"{_YEAR}[-/]\d\d?[-/]\d\d?",
    rf"\d\d?[-/.]\d\d?[-/.]{_YEAR}",
    rf"(?:{_day_and_month('/')}/|{_day_and_month('[-.]', '0')}[-.])\d\d(?![-/.]\d){_NOT_COUNTING}",
    rf"(?<=\b[Oo]n ){_day_and_month('/')}(?!/\d){_NOT_COUNTING}",
    rf"{_DAY}(?:[ ]of[ ]|[ -]?){_MONTH}(?:\.?,?[ -]?{_YEAR})?",
    rf"{_MONTH}\.?[ ](?:the[ ])?{_DAY}(?:,?[ ]{_YEAR}|{_NOT_COUNTING})",
    rf"{_MONTH}\.?,?[ ]{_YEAR}",
)
DATE = rf"\b(?:{'|'.join(_FORMS)})(?:\b|(?=T\d))"

_FIELD = re.compile(rf"\d+(?:st|nd|rd|th)?|{_MONTH}")


def shift_written_date(written: str, shift: timedelta) -> str:
    """`written`, a match of `DATE`, moved by `shift`.

    03/04/2027 is read month first. Read the other way it is still hidden, though not in step with
    the patient's other dates. An impossible day, such as 31 June, runs on into the next month.
    """
    fields = _FIELD.findall(written)
    roles = _roles(fields)
    parts = {"year": NO_YEAR, "day": 15} | dict(zip(roles, map(_number, fields), strict=True))
    year = parts["year"] + (NO_YEAR if parts["year"] < 100 else 0)
    month = min(max(parts["month"], 1), 12)
    moved = date(year, month, 1) + timedelta(days=parts["day"] - 1) + shift
    remaining = iter(roles)
    padded = all(field.isdigit() and len(field) > 1 for field in fields)
    return _FIELD.sub(lambda field: _write(field[0], next(remaining), moved, padded), written)


def _roles(fields: list[str]) -> list[str]:
    if any(field.isalpha() for field in fields):
        return ["month" if f.isalpha() else "year" if _number(f) > 31 else "day" for f in fields]
    if len(fields[0]) == 4:
        return ["year", "month", "day"]
    order = ["day", "month", "year"] if int(fields[0]) > 12 else ["month", "day", "year"]
    return order[: len(fields)]


def _number(field: str) -> int:
    if field.isalpha():
        return [month[:3] for month in MONTHS].index(field[:3].title()) + 1
    return int(field.rstrip("stndrh"))


def _write(like: str, role: str, moved: date, padded: bool) -> str:
    value: int = getattr(moved, role)
    if like.isalpha():
        return MONTHS[value - 1] if like.title() in MONTHS else MONTHS[value - 1][:3]
    if role == "year":
        return str(value)[-len(like) :]
    if not like.isdigit():
        ending = {1: "st", 2: "nd", 3: "rd"}.get(value % 10 if value // 10 != 1 else 0, "th")
        return f"{value}{ending}"
    return f"{value:02}" if padded else str(value)
