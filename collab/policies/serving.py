"""Whether a policy may answer now. Every use of one for a patient or a study passes here."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from collab.errors import PolicyUnavailable, Refused
from collab.policies import NO_POLICY
from collab.policies.runner import CARRY_ON
from collab.policies.state import PolicyState, suspended_policies
from collab.site import Site
from storage.tables.core import EditSession

if TYPE_CHECKING:
    from models.policy.policy import Policy

UNTIL_RESUMED = "It writes nothing more unless it is resumed."


def check_not_suspended(db: Session, name: str, advice: str = CARRY_ON) -> None:
    if name in suspended_policies(db):
        raise PolicyUnavailable(f"An admin has suspended the policy {name}. {advice}")


def policy_for(db: Session, session: EditSession) -> str:
    """The policy that may answer in this session."""
    name = PolicyState(db).serving(session)
    if name == NO_POLICY:
        raise Refused("This session has no suggestions. Write and commit as usual.")
    check_not_suspended(db, name)
    return name


def standing(site: Site, state: PolicyState, name: str, needed: bool = True) -> dict[str, str]:
    """For a page. The state is `none`, `suspended`, or how far the policy's load has got."""
    if name == NO_POLICY or name in state.suspended:
        return {"name": name, "state": "none" if name == NO_POLICY else "suspended"}
    return {"name": name, "state": site.policy.warm(name) if needed else site.policy.state_of(name)}


@contextmanager
def in_background(site: Site, name: str) -> Iterator[Policy]:
    """A turn for a background job, which can wait for the policy to load."""
    with site.database.read() as db:
        check_not_suspended(db, name, UNTIL_RESUMED)
    site.policy.load_now(name)
    if failure := site.policy.failures.get(name):
        raise PolicyUnavailable(failure)
    with site.policy.turn(name) as policy:
        yield policy
