"""Short names that people type and that must match however they type them."""

import unicodedata

from collab.errors import Refused

MAX_NAME = 64


def tidy_name(name: str, what: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise Refused(f"Enter a {what} of 1 to {MAX_NAME} characters.")
    return name


def name_key(name: str) -> str:
    """The same for "P07" and "p07"."""
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()
