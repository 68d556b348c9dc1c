"""A person's decisions about a policy. They hold at once, in every server."""

from contextlib import suppress
from dataclasses import dataclass

from collab.access import Actor, require
from collab.errors import Refused
from collab.policies import STARTER
from collab.policies.folders import spelled
from collab.policies.registry import find_policy, fit_to_serve, read_state, record
from collab.policies.state import PolicyState
from collab.site import Site
from collab.stages import score_finals
from collab.tasks import DEFAULT_TASK, find_task
from storage.tables.core import Task


@dataclass(frozen=True)
class Switch:
    """A change of the policy that a task's new sessions get."""

    task: str
    old: str
    new: str
    notes: tuple[str, ...] = ()


def promote_policy(site: Site, actor: Actor, name: str, task: str | None = None) -> Switch:
    """Give the policy to its task's new sessions. Only the starter needs `task`."""
    require(actor, "admin", "researcher")
    with site.database.write() as db:
        chosen = find_task(db, task or find_policy(site, name).task or DEFAULT_TASK)
        found = fit_to_serve(site, name, chosen.name)
        old = PolicyState(db).active(chosen)
        if old != found.name:
            record(db, actor, "promote", found.name, found.fingerprint, chosen)
    site.policy.warm(found.name)
    return Switch(chosen.name, old, found.name)


def roll_back_policy(site: Site, actor: Actor, task: str | None = None) -> Switch:
    """Go back to the latest earlier policy that can still serve, or else to the starter.

    `task` can be left out if only one task has anything to roll back.
    """
    require(actor, "admin", "researcher")
    with site.database.write() as db:
        state = PolicyState(db)
        chosen = find_task(db, task or _only_task(state))
        if not (switch := next_rollback(site, state, chosen)):
            raise Refused(f"The task {chosen.name} has no earlier policy to go back to.")
        record(db, actor, "rollback", switch.new, task=chosen)
    site.policy.warm(switch.new)
    return switch


def next_rollback(site: Site, state: PolicyState, task: Task) -> Switch | None:
    """What a rollback would do. Its notes say why each policy is passed over."""
    *earlier, old = state.history[task.id]
    notes = []
    for name in dict.fromkeys(n for n in reversed(earlier) if n != old):
        try:
            fit_to_serve(site, name, task.name)
        except Refused as refusal:
            notes.append(f"{name} was deleted." if name in state.deleted else str(refusal))
            if name != STARTER:
                continue
        return Switch(task.name, old, name, tuple(notes))
    return None


def suspend_policy(site: Site, actor: Actor, name: str) -> str:
    """Stop it everywhere, open sessions included. This works on a damaged policy too."""
    require(actor, "admin")
    name, fingerprint = spelled(site.folder.policies, read_state(site), name), None
    with suppress(Refused):
        fingerprint = find_policy(site, name).fingerprint
    with site.database.write() as db:
        if name not in PolicyState(db).suspended:
            record(db, actor, "suspend", name, fingerprint)
    return name


def resume_policy(site: Site, actor: Actor, name: str) -> str:
    require(actor, "admin")
    name = find_policy(site, name).name
    with site.database.write() as db:
        if name in PolicyState(db).suspended:
            record(db, actor, "resume", name)
    score_finals(site)
    return name


def _only_task(state: PolicyState) -> str:
    promoted = {c.task.name for c in state.changes if c.task and state.history[c.task.id][1:]}
    if len(promoted) > 1:
        raise Refused(f"Say which task to roll back: {', '.join(sorted(promoted))}.")
    return promoted.pop() if promoted else DEFAULT_TASK
