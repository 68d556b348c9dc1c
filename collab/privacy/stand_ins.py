"""Natural text to put in an identifier's place, the same in all of one patient's texts."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import cached_property
from string import ascii_uppercase

from collab.privacy.dates import shift_written_date
from collab.privacy.pseudonyms import Pseudonyms
from models.privacy.lexicon import unaccented

NAMES = """Addison Ainsley Alex Arden Ashton Avery Bailey Blair Blake Cameron Carson Casey Corey
    Darcy Devon Elliot Ellis Emerson Emery Finley Hadley Harley Harper Hayden Hollis Jamie Jesse
    Jordan Keegan Kelsey Kendall Lennox Leslie Logan Marley Morgan Noel Parker Peyton Quinn Reese
    Remy Riley Rory Rowan Sawyer Shannon Shelby Sidney Taylor
    """.split()  # noqa: SIM905
"""Each serves as a given name or a surname, and tells no gender."""
PLACES = """Ashford Bayview Brookfield Clifton Eastwood Fairview Glendale Greenfield Hillcrest
    Kingsford Lakewood Maplewood Milford Newbury Northfield Oakdale Redhill Riverton Westbury
    Woodside""".split()  # noqa: SIM905
_OPTIONS = {"name": NAMES, "place": PLACES}
_LETTERS = "ABCDEFGHJKLMNPRSTW"


def spelling(name: str) -> str:
    """The same for "Núñez", "NUNEZ" and "de Nunez"."""
    return unaccented(name.rpartition(" ")[2].lower()).replace("’", "'")


class StandIns:
    def __init__(
        self, ids: Pseudonyms, patient: str, names: Mapping[str, str], day_first: bool
    ) -> None:
        """`names` maps each real `spelling` to `name` or `place`. No two share a stand-in."""
        self._ids, self._patient, self._day_first = ids, patient, day_first
        self._real = names

    @cached_property
    def shift(self) -> timedelta:
        """Whole weeks into the past, so that weekdays and intervals hold and the month changes."""
        return -timedelta(weeks=5 + self._pick("shift") % 43)

    def __call__(self, kind: str, text: str) -> str:
        match kind:
            case "name" | "place":
                other = self._name(kind, spelling(text))
                return other.lower() if text.islower() else other
            case "date":
                return shift_written_date(text, self.shift, self._day_first)
            case "address":
                return self._address(text)
            case "institution":  # "Hospital" or "School" stays
                return f"{self._choose(PLACES, text.split()[0].lower())} {text.split()[-1]}"
            case "email" | "handle" | "link":
                user = self._choose(NAMES, text.lower()).lower()
                forms = {"email": f"{user}@example.org", "handle": f"@{user}"}
                return forms.get(kind, f"example.org/{user}")
            case "code":
                return f"P{self._pick('code') % 9000 + 1000}"
            case "phone":  # the dialling prefix and the extension's label say nothing
                _, prefix, number, extension = re.split(r"^(\+\d\d?|\(?0|)([^a-z]*)", text)
                return prefix + self._scrambled(number) + re.sub(r"\d", "0", extension)
        return self._scrambled(text)

    def _name(self, kind: str, name: str) -> str:
        if len(name) == 1 and name.isascii():
            return self._choose(ascii_uppercase.replace(name.upper(), ""), name)
        return self._given.get(name) or self._choose(_OPTIONS[kind], name)

    @cached_property
    def _given(self) -> dict[str, str]:
        given: dict[str, str] = {}
        for name, kind in sorted(self._real.items()):
            given[name] = self._choose(_OPTIONS[kind], name, given.values())
        return given

    def _choose(self, options: list[str] | str, real: str, taken: Iterable[str] = ()) -> str:
        """The first that is free, from a place in the list that depends on `real` alone."""
        start, used = self._pick("name", real), {real, *self._real, *map(str.lower, taken)}
        turns = (options[(start + step) % len(options)] for step in range(len(options)))
        return next(
            (one for one in turns if one.lower() not in used), options[start % len(options)]
        )

    def _address(self, text: str) -> str:
        first_words = re.findall(r"\w+", text.lower())[:2]  # so that "St" and "Street" agree
        number = self._pick("house", first_words) % 98 + 2
        if unit := re.fullmatch(r"(?i:(flat|apt\.?|apartment|p\.? ?o\.? box)) #?\w+", text):
            return f"{unit[1]} {number}"
        street = f"{PLACES[number % len(PLACES)]} Road"
        return f"{number} {street}" if re.search(r"\d", text) else street

    def _scrambled(self, text: str) -> str:
        """Other characters in the same shape. Filled from the right, so that a number keeps its
        stand-in with or without an area code, however it is punctuated.
        """
        seed = self._pick("number", re.sub(r"\W", "", text).upper()[-7:])
        written: list[str] = []
        for character in reversed(text):
            if character.isalnum():
                options = "0123456789" if character.isdigit() else _LETTERS
                seed, place = divmod(seed or self._pick(len(written)), len(options))
                character = options[place]
            written.append(character)
        return "".join(reversed(written))

    def _pick(self, *what: object) -> int:
        return self._ids.number(self._patient, *what)
