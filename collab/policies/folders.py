"""Finding a policy's folder by its name, and checking that it is as it was made."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from collab.errors import Refused
from collab.names import name_key
from collab.policies import NO_POLICY, STARTER
from collab.policies.state import PolicyState
from models.policy import comparison
from models.policy.description import UnreadablePolicy, verify
from models.starter import STARTER_FOLDER

RESERVED = (STARTER, NO_POLICY, "imported")


@dataclass(frozen=True)
class Found:
    """A policy whose files all match their hashes."""

    name: str
    folder: Path
    description: dict[str, Any]
    fingerprint: str

    @classmethod
    def at(cls, folder: Path, name: str) -> Self:
        try:
            found = cls(name, folder, *verify(folder))
        except UnreadablePolicy as error:
            raise Refused(f"The policy {name} cannot be used. {error}") from None
        match found.description:
            case {"provenance": {"task": str()}}:
                return found
        raise Refused(f"The policy {name} cannot be used. Its policy.json names no task.")

    @property
    def provenance(self) -> dict[str, Any]:
        return self.description["provenance"]

    @property
    def task(self) -> str | None:
        """None for the starter, which serves any task."""
        return None if self.name == STARTER else self.provenance["task"]

    def is_for(self, task: str) -> bool:
        return self.task is None or name_key(self.task) == name_key(task)

    def comparison(self) -> comparison.Comparison | None:
        """One that no hash covers could have been edited, so it does not count."""
        if comparison.FILE not in self.description["sha256"]:
            return None
        try:
            text = (self.folder / comparison.FILE).read_bytes()
            return comparison.Comparison.model_validate_json(text)
        except ValidationError:
            return None


def policy_names(policies: Path) -> list[str]:
    """The starter, and the folders in `policies`."""
    names = (path.name for path in policies.glob("[!.]*") if path.is_dir())
    return [STARTER, *sorted((n for n in names if name_key(n) not in RESERVED), key=name_key)]


def policy_folder(policies: Path, name: str) -> Path:
    return STARTER_FOLDER if name == STARTER else policies / name


def known_names(policies: Path, state: PolicyState) -> list[str]:
    """With any whose folder has gone missing, since a server may still hold it in memory."""
    recorded = (name for name in state.fingerprints if name not in state.deleted)
    return list(dict.fromkeys([*policy_names(policies), *recorded]))


def spelled(policies: Path, state: PolicyState, name: str) -> str:
    """The name as its folder has it, whatever the case in which it was typed."""
    names = known_names(policies, state)
    match [known for known in names if name_key(known) == name_key(name)]:
        case [known]:
            return known
        case []:
            raise Refused(f"There is no policy {name}. The policies are: {', '.join(names)}.")
        case alike:
            raise Refused(f"The names {' and '.join(alike)} clash. Rename a folder in {policies}.")


def verified(policies: Path, state: PolicyState, name: str) -> Found:
    name = spelled(policies, state, name)
    if name in state.deleted:
        raise Refused(f"The policy {name} was deleted. Delete it again to remove its files.")
    found = Found.at(policy_folder(policies, name), name)
    if state.fingerprints.get(name, found.fingerprint) != found.fingerprint:
        raise Refused(f"The policy {name} has changed since it was made. Restore it from a copy.")
    return found
