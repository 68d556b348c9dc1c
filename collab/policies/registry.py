"""Adding a policy to the site, finding one, and judging whether it may serve patients."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from sqlalchemy.orm import Session

from collab.access import Actor, audit, require
from collab.errors import Refused
from collab.names import MAX_NAME, name_key
from collab.policies import STARTER
from collab.policies.folders import RESERVED, Found, policy_names, verified
from collab.policies.state import PolicyState, active_policy
from collab.site import Site
from collab.tasks import DEFAULT_TASK, find_task
from storage.tables.core import Task
from storage.tables.policies import PolicyChange

_FOLDER_SAFE = re.compile(r"[A-Za-z0-9]([\w.-]*\w)?", re.ASCII)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def read_state(site: Site) -> PolicyState:
    with site.database.read() as db:
        return PolicyState(db)


def check_new_name(site: Site, name: str) -> str:
    """A deleted policy's name stays taken, since the logs still know the policy by it."""
    name = name.strip()
    if len(name) > MAX_NAME or not _FOLDER_SAFE.fullmatch(name):
        raise Refused(
            f"A policy's name has 1 to {MAX_NAME} English letters and digits, which may be "
            "joined by - _ or . as in march-2027."
        )
    if name_key(name) in RESERVED or _WINDOWS_DEVICE.fullmatch(name):
        raise Refused(f"The name {name} is reserved. Choose another.")
    on_disk = (path.name for path in site.folder.policies.glob("*"))
    for taken in (*on_disk, *(change.policy for change in read_state(site).changes)):
        if name_key(taken) == name_key(name):
            raise Refused(f"There is or was a policy named {taken}. Choose another name.")
    return name


def add_policy(
    site: Site,
    actor: Actor,
    built: Path,
    name: str,
    first: Callable[[Session], None] = lambda db: None,
) -> Found:
    """Move a finished folder, which must be on the same disk, into the registry.

    `first` runs in the same transaction, and can stop it by raising.
    """
    require(actor, "admin", "researcher")
    found = Found.at(built, name)
    for file in built.iterdir():
        with file.open("rb+") as written:
            os.fsync(written.fileno())  # or a power cut could leave it recorded but empty
    with site.database.write() as db:
        first(db)
        name = check_new_name(site, name)
        record(db, actor, "added", name, found.fingerprint)
        site.folder.policies.mkdir(mode=0o700, exist_ok=True)
        folder = built.rename(site.folder.policies / name)
    return Found(name, folder, found.description, found.fingerprint)


def find_policy(site: Site, name: str) -> Found:
    return verified(site.folder.policies, read_state(site), name)


def chosen_policy(site: Site, given: str | None, task: str | None = None) -> Found:
    """For the command line: a name, the path of a folder, or else the task's active policy."""
    if given is None:
        with site.database.read() as db:
            return find_policy(site, active_policy(db, find_task(db, task or DEFAULT_TASK)))
    named = name_key(given) in map(name_key, policy_names(site.folder.policies))
    if named or not given or not Path(given).is_dir():
        return find_policy(site, given)
    found = Found.at(Path(given), given)
    # A copy of one of the site's policies is that policy, and so is suspended with it.
    starter = find_policy(site, STARTER).fingerprint
    known = {held: name for name, held in read_state(site).fingerprints.items()}
    name = (known | {starter: STARTER}).get(found.fingerprint, given)
    return Found(name, found.folder, found.description, found.fingerprint)


def chosen_folder(site: Site, given: str | None) -> Path:
    return chosen_policy(site, given).folder


def fit_to_serve(site: Site, name: str, task: str) -> Found:
    found = find_policy(site, name)
    if not found.is_for(task):
        raise Refused(f"The policy {found.name} was trained for the task {found.task}, not {task}.")
    if why := unfit(found, read_state(site)):
        raise Refused(why)
    return found


def unfit(found: Found, state: PolicyState) -> str | None:
    """Why the policy may not be given to new sessions."""
    name = found.name
    if name in state.suspended:
        return f"The policy {name} is suspended. An admin can resume it."
    if name == STARTER:
        return None
    if (comparison := found.comparison()) is None:
        return f"The policy {name} has no comparison, so its safety is unknown. Train it again."
    if failures := comparison.safety.failures:
        return (
            f"The policy {name} failed {len(failures)} of the safety suite's "
            f"{comparison.safety.cases} cases, so it cannot serve patients."
        )
    return None


def record(
    db: Session,
    actor: Actor,
    kind: str,
    name: str,
    fingerprint: str | None = None,
    task: Task | None = None,
) -> None:
    """Log a change, and audit it."""
    db.add(
        PolicyChange(
            policy=name,
            kind=kind,
            fingerprint=fingerprint,
            task_id=task.id if task else None,
            actor=actor.name,
        )
    )
    action = {"added": "add policy", "rollback": "roll back to policy"}.get(kind, f"{kind} policy")
    audit(db, actor, action, f"{name} for {task.name}" if task else name)
