"""Policies that were stopped after a backup was made, and that a restore must not set going."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sqlalchemy.orm import Session

from collab.access import Actor
from collab.policies.folders import policy_names
from collab.policies.registry import record
from collab.policies.state import PolicyState


@dataclass(frozen=True)
class Stopped:
    fingerprints: dict[str, str | None]
    """By name. They tell a policy from its namesake in another site's backup."""

    @classmethod
    def read(cls, db: Session) -> Self:
        """From the database that is about to be replaced."""
        state = PolicyState(db)
        return cls({name: state.fingerprints.get(name) for name in state.suspended | state.deleted})

    def apply(self, db: Session, actor: Actor, policies: Path) -> None:
        """A deleted policy comes back suspended, since the restored sessions may name it."""
        state = PolicyState(db)
        for name in policy_names(policies):
            if name in self.fingerprints and name not in state.suspended:
                both = {self.fingerprints[name], state.fingerprints.get(name)}
                if len(both - {None}) < 2:
                    record(db, actor, "suspend", name)
