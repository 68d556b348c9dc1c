"""What the log of changes adds up to. It is read at each use, so a change needs no restart."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.policies import NO_POLICY, STARTER
from storage.tables.core import EditSession, Task
from storage.tables.policies import PolicyChange


class PolicyState:
    def __init__(self, db: Session) -> None:
        self.changes = db.scalars(select(PolicyChange).order_by(PolicyChange.id)).all()
        self.history: dict[int | None, list[str]] = defaultdict(lambda: [STARTER])
        """By task id, the promotions that have not been rolled back. The last is active."""
        self.suspended: set[str] = set()
        self.deleted: set[str] = set()
        self.fingerprints: dict[str, str] = {}
        """Each as it was first seen."""
        for change in self.changes:
            self._apply(change)

    def active(self, task: Task) -> str:
        return self.history[task.id][-1]

    def serving(self, session: EditSession) -> str:
        """The policy that the session began with, unless that policy is not this site's.

        An imported session's policy may have a namesake here that nobody promoted.
        """
        foreign = session.import_id is not None and session.policy not in (STARTER, NO_POLICY)
        gone = foreign or session.policy in self.deleted
        return self.active(session.task) if gone else session.policy

    def _apply(self, change: PolicyChange) -> None:
        if change.fingerprint and change.policy != STARTER:  # an upgrade may replace the starter
            self.fingerprints.setdefault(change.policy, change.fingerprint)
        match change.kind:
            case "promote":
                self.history[change.task_id].append(change.policy)
            case "rollback":
                while self.history[change.task_id][-1] != change.policy:
                    self.history[change.task_id].pop()
            case "suspend":
                self.suspended.add(change.policy)
            case "resume":
                self.suspended.discard(change.policy)
            case "delete":
                self.deleted.add(change.policy)


def active_policy(db: Session, task: Task) -> str:
    return PolicyState(db).active(task)


def suspended_policies(db: Session) -> set[str]:
    return PolicyState(db).suspended
