"""API tokens. One acts as its user, with the roles they hold now, narrowed by its scope."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from sqlalchemy import Select, select, update
from sqlalchemy.orm import Session

from collab import tokens
from collab.access import COMMAND_LINE, ROLES, Actor, audit, require
from collab.accounts import actor_of, existing_user
from collab.errors import Forbidden, Refused
from collab.names import tidy_name
from collab.site import Site
from storage.database import StorageError
from storage.tables.core import Token, User, now
from storage.tables.http_api import ApiToken

Scope = Literal["full", "messaging", "metrics"]
ROLES_FOR: dict[Scope, tuple[str, ...]] = {
    "full": ("admin", "clinician", "researcher"),
    "messaging": ("clinician",),
    "metrics": ("admin",),
}
DEFAULT_DAYS, MAX_DAYS = 90, 730
PREFIX = "stagewise_"
"""Lets a person or a secret scanner tell what a stray token is."""


@dataclass(frozen=True)
class Listed:
    id: str
    user: str
    label: str
    scope: str
    expires_at: datetime
    last_used_on: date | None


def token_choices(site: Site, actor: Actor) -> dict[str, object]:
    require(actor, *ROLES)
    scopes = [scope for scope, roles in ROLES_FOR.items() if not actor.roles.isdisjoint(roles)]
    return {"scopes": scopes, "days": DEFAULT_DAYS, "max_days": MAX_DAYS}


def create_token(
    site: Site, actor: Actor, label: str, scope: Scope = "full", days: int = DEFAULT_DAYS
) -> str:
    """Return a new token of the actor's own. It cannot be shown again."""
    require(actor, *ROLES_FOR[scope])
    with site.database.write() as db:
        return _create(db, actor, db.get_one(User, actor.id), label, scope, days)


def create_token_for(
    site: Site, actor: Actor, name: str, label: str, scope: Scope, days: int
) -> str:
    """Not offered on the page, where it would let an admin act under another's name unseen."""
    require(actor, "admin")
    with site.database.write() as db:
        user, roles = existing_user(db, name), ROLES_FOR[scope]
        if user.disabled:
            raise Refused(f"{user.name} is disabled. Reset them first.")
        if set(roles).isdisjoint(user.roles):
            raise Refused(f"A {scope} token needs a user with the {' or '.join(roles)} role.")
        return _create(db, actor, user, label, scope, days)


def list_tokens(site: Site, actor: Actor) -> list[Listed]:
    query = _managed_by(actor).add_columns(User.name).order_by(ApiToken.created_at)
    with site.database.read() as db:
        return [
            Listed(held.id, name, held.label, held.scope, held.token.expires_at, held.last_used_on)
            for held, name in db.execute(query)
        ]


def revoke_token(site: Site, actor: Actor, token_id: str) -> None:
    query = _managed_by(actor).add_columns(User.name).where(ApiToken.id == token_id)
    with site.database.write() as db:
        found = db.execute(query).first()
        if found is None:
            raise Forbidden("There is no such token. It may have expired or been revoked.")
        held, name = found
        audit(db, actor, "revoke token", f"{held.id} of {name}")
        db.delete(held.token)


def holder_of(site: Site, secret: str) -> tuple[Actor, str] | None:
    """Whom a live token stands for, and its scope."""
    with site.database.read() as db:
        token = tokens.find(db, secret.removeprefix(PREFIX), tokens.API)
        if not (token and token.user) or token.user.disabled:
            return None
        held = db.scalars(select(ApiToken).filter_by(digest=token.digest)).one()
        actor, today = actor_of(token.user), now().date()
    if held.last_used_on != today:  # by the day, so that a read is seldom a write
        with suppress(StorageError), site.database.write() as db:
            db.execute(update(ApiToken).filter_by(id=held.id).values(last_used_on=today))
    return actor, held.scope


def _create(db: Session, actor: Actor, user: User, label: str, scope: Scope, days: int) -> str:
    if not 1 <= days <= MAX_DAYS:
        raise Refused(f"A token lasts from 1 to {MAX_DAYS} days.")
    held = ApiToken(id=secrets.token_hex(6), label=tidy_name(label, "label"), scope=scope)
    secret = tokens.issue(db, tokens.API, user, timedelta(days=days))
    held.token = db.get_one(Token, tokens.digest(secret))
    db.add(held)
    audit(db, actor, "create token", f"{held.id} of {user.name}, {scope}, for {days} days")
    return PREFIX + secret


def _managed_by(actor: Actor) -> Select[ApiToken]:
    """A user's own live tokens. The command line manages everybody's."""
    require(actor, *ROLES)
    live = select(ApiToken).join(ApiToken.token).join(Token.user).where(Token.expires_at > now())
    return live if actor == COMMAND_LINE else live.where(User.id == actor.id)
