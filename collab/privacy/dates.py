"""Moves a date that is written in prose, keeping the way it was written."""

import re
from datetime import date, timedelta

from models.privacy.dates import MONTH, MONTHS

NO_YEAR = 2000
"""Stands in for a year that is not written. It has a 29 February."""

_FIELD = re.compile(rf"\d+(?i:st|nd|rd|th)?|{MONTH}")


def shift_written_date(written: str, shift: timedelta, day_first: bool = False) -> str:
    """`written`, a match of `DATE`, moved by `shift`.

    `day_first` settles how 03/04/2027 is read. An impossible day, such as 31 June, runs on into
    the next month.
    """
    fields = _FIELD.findall(written)
    roles = _roles(fields, day_first or "." in written)
    parts = {"year": NO_YEAR, "day": 15} | dict(zip(roles, map(_number, fields), strict=True))
    year = parts["year"] + (NO_YEAR if parts["year"] < 100 else 0)
    month = min(max(parts["month"], 1), 12)
    moved = date(year, month, 1) + timedelta(days=parts["day"] - 1) + shift
    remaining = iter(roles)
    padded = all(field.isdigit() and len(field) > 1 for field in fields)
    return _FIELD.sub(lambda field: _write(field[0], next(remaining), moved, padded), written)


def is_day_first(written: str) -> bool:
    """Whether it can only be read day first, as 14/03 can."""
    first = re.match(r"(\d\d)[-/.]\d", written)
    return bool(first and int(first[1]) > 12)


def _roles(fields: list[str], day_first: bool) -> list[str]:
    if any(field.isalpha() for field in fields):
        numbers = iter(["day", "year"])
        return [
            "month" if field.isalpha() else "year" if _number(field) > 31 else next(numbers)
            for field in fields
        ]
    if len(fields[0]) == 4:
        return ["year", "month", "day"]
    if len(fields[1]) == 4:
        return ["month", "year"]
    day_first = int(fields[0]) > 12 or (day_first and int(fields[1]) <= 12)
    return (["day", "month", "year"] if day_first else ["month", "day", "year"])[: len(fields)]


def _number(field: str) -> int:
    if field.isalpha():
        return [month[:3].casefold() for month in MONTHS].index(field.casefold()[:3]) + 1
    return int(re.sub(r"\D", "", field))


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
