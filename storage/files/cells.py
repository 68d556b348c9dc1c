"""A cell as text, a number, a yes or no, or a moment, however people and programs spell it.

Each function raises ValueError with what the cell should be, and never quotes it.
"""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime

from dateutil import parser

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", ".", "-"})
"""What stands for no value where a number or a date belongs. In a column of text it is text."""
YES = frozenset({"yes", "y", "true", "t", "ja", "oui", "si", "sí", "wahr", "vrai"})
NO = frozenset({"no", "n", "false", "f", "nein", "non", "falsch", "faux"})

_NO_DATE = "must be a date, such as 2027-01-31 or 2027-01-31 09:30+01:00"
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}")
_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=[+-])")
"""dateutil would read GMT+2 as two hours behind."""
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def defused(cell: str) -> str:
    """With an apostrophe in front if a spreadsheet would run it. `restored` undoes this exactly."""
    return "'" + cell if _FORMULA.match(cell) else cell


def restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def text(cell: object) -> str:
    """Typed formats hold 7 as 7.0, and a session called 7 is not called "7.0"."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | dict | bytes):
        raise ValueError("must be one plain value")
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if cell is None or cell != cell:
        return ""
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def number(cell: object) -> float | None:
    spelled = text(cell).strip().casefold().replace("−", "-")
    if spelled in MISSING:
        return None
    if _MAYBE_THOUSANDS.fullmatch(spelled):
        raise ValueError("could hold a decimal comma or a thousands comma; write it without")
    if not _NUMBER.fullmatch(spelled) or math.isinf(value := float(spelled.replace(",", "."))):
        raise ValueError("must be a number")
    return value


def whole_number(cell: object, lowest: int, highest: int) -> int | None:
    expected = ValueError(f"must be a whole number from {lowest} to {highest:,}")
    try:
        value = number(cell)
    except ValueError:
        raise expected from None
    if value is not None and not (value.is_integer() and lowest <= value <= highest):
        raise expected
    return None if value is None else int(value)


def yes_or_no(cell: object) -> bool | None:
    word = text(cell).strip().casefold()
    if word in YES or word in NO:
        return word in YES
    try:
        value = whole_number(word, 0, 1)
    except ValueError:
        raise ValueError("must be yes or no, or 1 or 0") from None
    return None if value is None else bool(value)


def day_comes_first(cells: Iterable[object]) -> bool | None:
    """What a file's dates say about 03/04/2027: one such as 25/04/2027 settles it for all."""
    found = (_DAY_AND_MONTH.match(cell.strip()) for cell in cells if isinstance(cell, str))
    orders = {int(f[1]) > 12 for f in found if f and max(int(f[1]), int(f[3])) > 12}
    return orders.pop() if len(orders) == 1 else None


def moment(cell: object, day_first: bool | None = None) -> datetime | None:
    """A date or a time, in its own zone or else in UTC."""
    spelled = text(cell).strip()
    if spelled.casefold() in MISSING:
        return None
    try:
        found = datetime.fromisoformat(spelled)
    except ValueError:
        found = _written_moment(spelled, day_first)
    if not 1900 < found.year < 3000:
        raise ValueError(_NO_DATE)
    return found if found.tzinfo else found.replace(tzinfo=UTC)


def _written_moment(spelled: str, day_first: bool | None) -> datetime:
    if numeric := _DAY_AND_MONTH.match(spelled):
        if numeric[2] == "." and day_first is None:
            day_first = True
        if day_first is None and int(numeric[1]) != int(numeric[3]):
            raise ValueError("could be day first or month first; write it as 2027-01-31")
    spelled, day_first = _BEFORE_OFFSET.sub("", spelled), bool(numeric and day_first)
    with suppress(ValueError, OverflowError):
        # A part that the cell leaves out is taken from the default, and so differs between them.
        one, other = (
            parser.parse(spelled, default=default, dayfirst=day_first, tzinfos=_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        if one == other:
            return one
    raise ValueError(_NO_DATE)


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """A name such as CST or IST stands for several zones."""
    if zone and seconds is None:
        raise ValueError
    return seconds
