"""Passwords, stored as Argon2id hashes."""

import unicodedata
from threading import Semaphore

from pwdlib import PasswordHash

from collab.errors import Refused

MIN_PASSWORD = 10

_argon2 = PasswordHash.recommended()
_turns = Semaphore(2)  # each hash takes 64 MB, and anybody can ask for one


def new_hash(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise Refused(f"Choose a password of at least {MIN_PASSWORD} characters.")
    with _turns:
        return _argon2.hash(_as_typed_anywhere(password))


def matches(password: str, stored: str | None) -> bool:
    """Takes as long when nothing is stored, so that timing does not reveal names."""
    with _turns:
        if stored is None:
            _argon2.hash(password)
            return False
        return _argon2.verify(_as_typed_anywhere(password), stored)


def _as_typed_anywhere(password: str) -> str:
    """Keyboards differ on whether "é" is one character or two."""
    return unicodedata.normalize("NFC", password)
