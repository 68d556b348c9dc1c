"""What an admin does to other people's accounts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from collab import tokens
from collab.access import Actor, audit, require
from collab.accounts import checked_roles, existing_user, new_link, shut_out
from collab.errors import Refused
from collab.sign_ins import live_tokens
from collab.site import Site
from storage.tables.accounts import Identity
from storage.tables.core import EditSession, User, now


@dataclass(frozen=True)
class Listed:
    name: str
    roles: list[str]
    state: str
    """`active`, `blocked`, `invited`, `needs a link`, `disabled`, or `no account` if imported."""
    single_sign_on: bool
    sign_ins: int
    sessions: int


def list_users(site: Site, actor: Actor) -> list[Listed]:
    require(actor, "admin")
    owned = select(EditSession.clinician_id, func.count()).group_by(EditSession.clinician_id)
    with site.database.read() as db:
        sessions = dict(db.execute(owned).all())
        sign_ins, links = live_tokens(db, tokens.SIGN_IN), live_tokens(db, tokens.LINK)
        by_provider = set(db.scalars(select(Identity.user_id)))
        return [
            Listed(
                user.name,
                user.roles,
                _state(user, user.id in by_provider, user.id in links),
                user.id in by_provider,
                sign_ins.get(user.id, 0),
                sessions.get(user.id, 0),
            )
            for user in db.scalars(select(User).order_by(User.name_key))
        ]


def set_roles(site: Site, actor: Actor, name: str, roles: list[str]) -> None:
    """They hold from the user's next request."""
    with _managing(site, actor, name) as (db, user):
        user.roles = checked_roles(roles)
        if "admin" not in user.roles:
            _not_oneself(actor, user)
        audit(db, actor, "set roles", f"{user.name} as {', '.join(user.roles)}")


def reset_user(site: Site, actor: Actor, name: str) -> str:
    """End the user's password and sign-ins, and return a new link. It also undoes a disabling."""
    with _managing(site, actor, name) as (db, user):
        _not_oneself(actor, user)
        if not user.roles:
            raise Refused("That name came from an import, and has no account. Invite them.")
        shut_out(db, user)
        user.disabled = False
        audit(db, actor, "reset", user.name)
        return new_link(site, db, user)


def disable_user(site: Site, actor: Actor, name: str) -> None:
    with _managing(site, actor, name) as (db, user):
        _not_oneself(actor, user)
        shut_out(db, user)
        user.disabled = True
        audit(db, actor, "disable", user.name)


def sign_out_user(site: Site, actor: Actor, name: str) -> None:
    with _managing(site, actor, name) as (db, user):
        tokens.revoke(db, user, tokens.SIGN_IN)
        audit(db, actor, "revoke sign-ins", user.name)


@contextmanager
def _managing(site: Site, actor: Actor, name: str) -> Iterator[tuple[Session, User]]:
    require(actor, "admin")
    with site.database.write() as db:
        yield db, existing_user(db, name)


def _not_oneself(actor: Actor, user: User) -> None:
    """So the page can never leave a site without an admin."""
    if user.id == actor.id:
        raise Refused("You cannot take away your own access. Ask another admin.")


def _state(user: User, by_provider: bool, has_link: bool) -> str:
    if not user.roles:
        return "no account"
    if user.disabled:
        return "disabled"
    if user.password_hash and user.blocked_until and user.blocked_until > now():
        return "blocked"
    if user.password_hash or by_provider:
        return "active"
    return "invited" if has_link else "needs a link"
