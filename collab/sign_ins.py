"""Signing in by password or single sign-on, and what users can do about their own accounts."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from collab import passwords, tokens
from collab.access import ROLES, Actor, audit, require
from collab.accounts import NOBODY, actor_of, admit, shut_out, user_named, valid_link
from collab.errors import Refused
from collab.site import Site
from storage.tables.accounts import Identity
from storage.tables.core import AuditEvent, Token, User, now

MAX_ATTEMPTS = 5
MAX_FAILURES_FROM_AN_ADDRESS = 50
"""Stops one guess at each of many names. A whole hospital may stand behind one address."""
BLOCK_MINUTES = 5
FAILED = "failed sign in"


def sign_in(site: Site, name: str, password: str, address: str = "") -> str:
    """Return a sign-in token. `address` is where the attempt came from."""
    with _having_password(site, name, password, address) as (db, user):
        return admit(site, db, user, "sign in", address)


def sign_in_by_provider(
    site: Site, issuer: str, subject: str, link: str = "", address: str = ""
) -> str:
    """Admit somebody whom the provider vouched for. A one-time link first says who they are."""
    with site.database.write() as db:
        known = db.scalar(select(Identity).filter_by(issuer=issuer, subject=subject))
        if link:
            user = valid_link(db, link).user
            if user is None:
                raise Refused("The first admin needs a password.")
            if known:
                raise Refused("Your single sign-on already belongs to another account here.")
            shut_out(db, user)
            db.add(Identity(user_id=user.id, issuer=issuer, subject=subject))
            return admit(site, db, user, "join by single sign-on", address)
        if known:
            return admit(site, db, known.user, "sign in", address)
        audit(db, NOBODY, FAILED, address)
    raise Refused("You have no account here yet. Ask your admin for a one-time link.")


def sign_out(site: Site, token: str) -> None:
    with site.database.write() as db:
        if (found := tokens.find(db, token, tokens.SIGN_IN)) and found.user:
            audit(db, actor_of(found.user), "sign out")
            db.delete(found)


def my_account(site: Site, actor: Actor) -> dict[str, Any]:
    require(actor, *ROLES)
    with site.database.read() as db:
        return {
            "has_password": bool(db.get_one(User, actor.id).password_hash),
            "sign_ins": live_tokens(db, tokens.SIGN_IN).get(actor.id, 0),
        }


def change_password(site: Site, actor: Actor, current: str, new: str) -> None:
    """Ends all of the user's sign-ins and API tokens."""
    require(actor, *ROLES)
    password_hash = passwords.new_hash(new)
    with _having_password(site, actor.name, current, "") as (db, user):
        shut_out(db, user)
        user.password_hash, user.failed_sign_ins, user.blocked_until = password_hash, 0, None
        audit(db, actor, "change password")


def sign_out_everywhere(site: Site, actor: Actor) -> None:
    require(actor, *ROLES)
    with site.database.write() as db:
        tokens.revoke(db, db.get_one(User, actor.id), tokens.SIGN_IN)
        audit(db, actor, "revoke sign-ins", actor.name)


def live_tokens(db: Session, purpose: str) -> dict[int | None, int]:
    """How many each user has, by their id."""
    live = select(Token.user_id, func.count()).filter_by(purpose=purpose)
    counts = db.execute(live.where(Token.expires_at > now()).group_by(Token.user_id))
    return dict(counts.all())


@contextmanager
def _having_password(
    site: Site, name: str, password: str, address: str
) -> Iterator[tuple[Session, User]]:
    """A transaction for whoever knows it. The try is counted first, so parallel ones count too."""
    with site.database.write() as db:
        _check_address(db, address)
        user = user_named(db, name)
        stored = user.password_hash if user and _count_attempt(user) else None
    right = passwords.matches(password, stored)
    with site.database.write() as db:
        user = user_named(db, name)
        if right and user and user.password_hash == stored:
            yield db, user
            return
        # An unknown name is not recorded: it may be a password typed in the wrong box.
        audit(db, actor_of(user) if user else NOBODY, FAILED, address)
    raise Refused(
        f"The name or password is wrong. After {MAX_ATTEMPTS} wrong tries, "
        f"wait {BLOCK_MINUTES} minutes or ask your admin for a new link."
    )


def _check_address(db: Session, address: str) -> None:
    failures = select(func.count(AuditEvent.id)).filter_by(action=FAILED, subject=address)
    recent = failures.where(AuditEvent.created_at > now() - timedelta(minutes=BLOCK_MINUTES))
    if address and db.scalars(recent).one() >= MAX_FAILURES_FROM_AN_ADDRESS:
        raise Refused(f"Too many wrong tries came from this address. Wait {BLOCK_MINUTES} minutes.")


def _count_attempt(user: User) -> bool:
    """Whether the user may try a password now."""
    if user.blocked_until and user.blocked_until > now():
        return False
    user.failed_sign_ins += 1
    if user.failed_sign_ins % MAX_ATTEMPTS == 0:
        user.blocked_until = now() + timedelta(minutes=BLOCK_MINUTES)
    return True
