"""Ids and choices that are stable at one site, and cannot be traced back without its key."""

from dataclasses import dataclass, field
from hashlib import blake2s

from sqlalchemy.orm import Session

from collab.names import name_key
from storage.tables.core import SiteValue


@dataclass(frozen=True)
class Pseudonyms:
    key: bytes = field(repr=False)

    @classmethod
    def of(cls, db: Session) -> "Pseudonyms":
        return cls(blake2s(db.get_one(SiteValue, "pseudonym_key").value.encode()).digest())

    def patient(self, code: str) -> str:
        """By code, not by row id, which SQLite gives out again after an erasure."""
        return self._id("patient", name_key(code))

    def session(self, session_id: str) -> str:
        return self._id("session", session_id)

    def user(self, name: str) -> str:
        return self._id("user", name_key(name))

    def number(self, *what: object) -> int:
        """256 bits that depend on `what` and on the key."""
        return int.from_bytes(blake2s(repr(what).encode(), key=self.key).digest())

    def _id(self, kind: str, identity: str) -> str:
        return f"{kind}-{self.number(kind, identity) % 16**12:012x}"
