"""Deleting a policy that nothing needs."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from collab import assignment
from collab.access import Actor, require
from collab.errors import Refused
from collab.policies import STARTER
from collab.policies.folders import spelled
from collab.policies.registry import read_state, record
from collab.policies.state import PolicyState
from collab.ratings.versions import studies_awaiting
from collab.site import Site
from collab.training import held as training
from storage import archive
from storage.tables.core import EditSession, Task


def deletable(site: Site, actor: Actor, name: str) -> str:
    """The policy's name, provided that nothing needs it."""
    require(actor, "admin")
    name = spelled(site.folder.policies, read_state(site), name)
    if name == STARTER:
        raise Refused("The starter is part of Stagewise. It can be suspended, but not deleted.")
    with site.database.read() as db:
        if reasons := needs(db, name):
            raise Refused(f"The policy {name} is still needed. {' '.join(reasons)}")
    return name


def delete_policy(site: Site, actor: Actor, name: str) -> str:
    """Remove its files for good. The logs keep its name."""
    with site.database.write() as db:
        name = deletable(site, actor, name)
        if name not in PolicyState(db).deleted:
            record(db, actor, "delete", name)
    # Moved aside first, so that no backup takes half of it.
    with archive.work_folder(site.home) as aside, suppress(FileNotFoundError):
        (site.folder.policies / name).rename(Path(aside, name))
    return name


def needs(db: Session, name: str) -> list[str]:
    """Each thing that stands in the way of deleting the policy."""
    state = PolicyState(db)
    reasons = [
        f"It is active for the task {task.name}: roll back, or promote another."
        for task in db.scalars(select(Task))
        if state.active(task) == name
    ]
    if sessions := open_sessions(db).get(name):
        reasons.append(f"Open sessions that began with it: {sessions:,}.")
    reasons += [f"The rating study {study} waits for it." for study in studies_awaiting(db, name)]
    for held in (assignment.held_policies(db), training.held_policies(db)):
        if name in held:
            why = held[name].rstrip(".")
            reasons.append(f"{why[0].upper()}{why[1:]}.")
    return reasons


def open_sessions(db: Session) -> dict[str, int]:
    """Those begun at this site, by policy."""
    counts = select(EditSession.policy, func.count()).filter_by(status="open", import_id=None)
    return dict(db.execute(counts.group_by(EditSession.policy)).all())
