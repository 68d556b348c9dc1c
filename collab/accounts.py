"""Users, one-time links and sign-ins. Only hashes of passwords and tokens are stored."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import timedelta

from pwdlib import PasswordHash
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from collab.access import ROLES, Actor, audit, require
from collab.errors import Refused
from collab.names import name_key, tidy_name
from collab.settings import DEFAULT_HOST, DEFAULT_PORT
from collab.site import Site
from storage.tables.core import SiteValue, Token, User, now

LIFETIMES = {"link": timedelta(days=3), "sign-in": timedelta(hours=12)}
MIN_PASSWORD = 10
MAX_ATTEMPTS = 5
BLOCK_MINUTES = 5

_passwords = PasswordHash.recommended()


def first_run_link(site: Site, address: str) -> str | None:
    """Note the server's address for later links. While nobody has an account, make the link
    that creates the admin.
    """
    with site.database.write() as db:
        db.merge(SiteValue(name="address", value=address))
        if db.scalar(select(User).where(User.password_hash.is_not(None) | User.disabled)):
            return None
        return _new_link(site, db, None)


def invite(site: Site, actor: Actor, name: str, roles: Collection[str]) -> str:
    """Create a user, and return the link with which they choose a password."""
    require(actor, "admin")
    if not roles or not set(roles) <= set(ROLES):
        raise Refused(f"The roles are: {', '.join(ROLES)}.")
    with site.database.write() as db:
        user = _create_user(db, name, roles)
        audit(db, actor, "invite", user.name)
        return _new_link(site, db, user)


def new_link(site: Site, actor: Actor, name: str) -> str:
    """A link to choose a new password. It also lets a disabled user back in."""
    require(actor, "admin")
    with site.database.write() as db:
        user = _existing_user(db, name)
        user.disabled = False
        audit(db, actor, "new link", user.name)
        return _new_link(site, db, user)


def disable(site: Site, actor: Actor, name: str) -> None:
    require(actor, "admin")
    with site.database.write() as db:
        user = _existing_user(db, name)
        user.disabled, user.password_hash = True, None
        db.execute(delete(Token).where(Token.user_id == user.id))
        audit(db, actor, "disable", user.name)


def list_users(site: Site, actor: Actor) -> list[tuple[str, list[str], str]]:
    """Each user's name, roles and state."""
    require(actor, "admin")
    with site.database.read() as db:
        return [
            (
                u.name,
                u.roles,
                "disabled" if u.disabled else "active" if u.password_hash else "invited",
            )
            for u in db.scalars(select(User).order_by(User.name_key))
        ]


def link_owner(site: Site, token: str) -> str | None:
    """The name of the user a link is for, or None for the link that creates the admin."""
    with site.database.read() as db:
        user = _valid_link(db, token).user
        return user.name if user else None


def redeem_link(site: Site, token: str, name: str, password: str) -> str:
    """Set the password, end the user's other sign-ins, and return a new sign-in token."""
    if len(password) < MIN_PASSWORD:
        raise Refused(f"Choose a password of at least {MIN_PASSWORD} characters.")
    password_hash = _passwords.hash(password)
    with site.database.write() as db:
        link = _valid_link(db, token)
        user = link.user or _create_user(db, name, ("admin", "clinician"))
        user.password_hash = password_hash
        db.delete(link)
        db.execute(delete(Token).where(Token.user_id == user.id))
        return _admit(db, user, "set password")


def sign_in(site: Site, name: str, password: str) -> str:
    """Return a sign-in token. The attempt is counted first, so parallel guesses count too."""
    with site.database.write() as db:
        user = _user_named(db, name)
        stored = user.password_hash if user and _count_attempt(user) else None
    if stored is None:
        _passwords.hash(password)  # takes as long as a check, so timing does not reveal names
    elif _passwords.verify(password, stored):
        with site.database.write() as db:
            user = _existing_user(db, name)
            if user.password_hash == stored:
                return _admit(db, user, "sign in")
    raise Refused(
        f"The name or password is wrong. After {MAX_ATTEMPTS} wrong tries, "
        f"wait {BLOCK_MINUTES} minutes or ask your admin for a new link."
    )


def sign_out(site: Site, token: str) -> None:
    with site.database.write() as db:
        db.execute(delete(Token).where(Token.digest == _digest(token)))


def signed_in_actor(site: Site, token: str) -> Actor | None:
    with site.database.read() as db:
        found = _find_token(db, token, "sign-in")
        return _actor(found.user) if found and found.user else None


def _actor(user: User) -> Actor:
    return Actor(user.id, user.name, frozenset(user.roles))


def _count_attempt(user: User) -> bool:
    """Whether the user may try a password now."""
    if user.blocked_until and user.blocked_until > now():
        return False
    user.failed_sign_ins += 1
    if user.failed_sign_ins % MAX_ATTEMPTS == 0:
        user.blocked_until = now() + timedelta(minutes=BLOCK_MINUTES)
    return True


def _admit(db: Session, user: User, action: str) -> str:
    user.failed_sign_ins, user.blocked_until = 0, None
    audit(db, _actor(user), action)
    return _issue_token(db, "sign-in", user)


def _user_named(db: Session, name: str) -> User | None:
    return db.scalar(select(User).where(User.name_key == name_key(name)))


def _existing_user(db: Session, name: str) -> User:
    user = _user_named(db, name)
    if user is None:
        raise Refused("Nobody has that name. See `stagewise users list`.")
    return user


def _create_user(db: Session, name: str, roles: Collection[str]) -> User:
    name = tidy_name(name, "name")
    if _user_named(db, name):
        raise Refused("Somebody already has that name. Choose another.")
    user = User(name=name, name_key=name_key(name), roles=sorted(set(roles)))
    db.add(user)
    db.flush()
    return user


def _new_link(site: Site, db: Session, user: User | None) -> str:
    db.execute(delete(Token).where(Token.purpose == "link", Token.user == user))
    served = db.get(SiteValue, "address")
    address = served.value if served else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    address = (site.settings.public_url or address).rstrip("/")
    return f"{address}/join/{_issue_token(db, 'link', user)}"


def _valid_link(db: Session, token: str) -> Token:
    link = _find_token(db, token, "link")
    if link is None:
        raise Refused("This link has been used or has expired. Ask your admin for a new one.")
    return link


def _issue_token(db: Session, purpose: str, user: User | None) -> str:
    db.execute(delete(Token).where(Token.expires_at < now()))
    token = secrets.token_urlsafe(32)
    expires_at = now() + LIFETIMES[purpose]
    db.add(Token(digest=_digest(token), purpose=purpose, user=user, expires_at=expires_at))
    return token


def _find_token(db: Session, token: str, purpose: str) -> Token | None:
    found = db.get(Token, _digest(token))
    return found if found and found.purpose == purpose and found.expires_at > now() else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
