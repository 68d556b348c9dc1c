"""What a researcher sees of the policies, as plain data."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.access import Actor, require
from collab.errors import Refused
from collab.names import name_key
from collab.policies.folders import Found, known_names, spelled, verified
from collab.policies.promotion import next_rollback
from collab.policies.registry import unfit
from collab.policies.removal import needs, open_sessions
from collab.policies.report import VERDICTS
from collab.policies.state import PolicyState
from collab.site import Site
from collab.tasks import find_task
from storage.tables.core import Task
from storage.tables.policies import PolicyChange
from storage.tables.privacy import Withdrawal

View = dict[str, Any]


def list_policies(site: Site, actor: Actor, task: str | None = None) -> View:
    """The policies, newest last, with each task's active one and the changes so far."""
    require(actor, "admin", "researcher")
    with site.database.read() as db:
        overview = _Overview(site, db)
        tasks = [find_task(db, task)] if task else overview.tasks
        state = overview.state
        policies = [overview.summary(name)[0] for name in known_names(overview.folder, state)]
        if task:
            policies = [p for p in policies if name_key(p["task"] or task) == name_key(task)]
        age = {name: place for place, name in enumerate(state.fingerprints)}
        rollbacks = {each.name: next_rollback(site, state, each) for each in tasks}
        return {
            "active": {each.name: state.active(each) for each in tasks},
            "previous": {name: back and back.new for name, back in rollbacks.items()},
            "policies": sorted(policies, key=lambda policy: age.get(policy["name"], -1)),
            "changes": [_change(change) for change in reversed(state.changes)],
        }


def policy_view(site: Site, actor: Actor, name: str) -> View:
    """One policy with its whole comparison. Of a damaged one, only what the site knows."""
    require(actor, "admin", "researcher")
    with site.database.read() as db:
        overview = _Overview(site, db)
        name = spelled(overview.folder, overview.state, name)
        view, found = overview.summary(name)
        changes = [_change(c) for c in reversed(overview.state.changes) if c.policy == name]
        view |= {"changes": changes, "needed": needs(db, name), "comparison": None}
        served = [task for task in overview.tasks if found and found.is_for(task.name)]
        view["active"] = {task.name: overview.state.active(task) for task in served}
    if found:
        comparison, provenance = found.comparison(), dict(found.provenance)
        if "patients" in provenance:
            provenance["patients"] = len(provenance["patients"])
        view |= {
            "comparison": comparison and comparison.model_dump(),
            "fingerprint": found.fingerprint,
            "provenance": provenance,
            **{part: found.description.get(part, {}) for part in ("settings", "backbones")},
        }
    return view | {"doubts": _doubts(view)}


def _doubts(policy: View) -> list[str]:
    """What speaks against promoting the policy, without preventing it."""
    doubts = []
    if comparison := policy["comparison"]:
        base, verdict = comparison["base"], comparison["verdict"]
        if verdict != "better":
            doubts.append(f"Against {base}, its verdict is: {VERDICTS[verdict]}.")
        for active in {*policy["active"].values()} - {base, policy["name"]}:
            doubts.append(f"It was compared with {base}, not with {active}.")
        if not comparison["safety"]["cases"]:
            doubts.append("The safety suite has no case for this task.")
    if policy["withdrawn_patients"]:
        doubts.append("It learned from a patient who has withdrawn.")
    return doubts


class _Overview:
    def __init__(self, site: Site, db: Session) -> None:
        self.folder, self.state = site.folder.policies, PolicyState(db)
        self.tasks = db.scalars(select(Task).order_by(Task.id)).all()
        self.open_sessions = open_sessions(db)
        self.withdrawn = set(db.scalars(select(Withdrawal.pseudonym)))

    def summary(self, name: str) -> tuple[View, Found | None]:
        """`problem` says why the policy cannot be promoted."""
        added = (c.created_at for c in self.state.changes if (c.policy, c.kind) == (name, "added"))
        view: View = {
            "name": name,
            "added_at": next(added, None),
            "active_for": [task.name for task in self.tasks if self.state.active(task) == name],
            "suspended": name in self.state.suspended,
            "open_sessions": self.open_sessions.get(name, 0),
            **dict.fromkeys(("task", "base", "verdict", "safe", "withdrawn_patients")),
        }
        try:
            found = verified(self.folder, self.state, name)
        except Refused as refusal:
            return view | {"damaged": True, "problem": str(refusal)}, None
        view |= {
            "damaged": False,
            "problem": unfit(found, self.state),
            "task": found.task,
            "withdrawn_patients": len(self.withdrawn & {*found.provenance.get("patients", ())}),
        }
        if comparison := found.comparison():
            safe = not comparison.safety.failures
            view |= {"base": comparison.base, "verdict": comparison.verdict, "safe": safe}
        return view, found


def _change(change: PolicyChange) -> View:
    return {
        "at": change.created_at,
        "actor": change.actor,
        "kind": change.kind,
        "policy": change.policy,
        "task": change.task and change.task.name,
    }
