"""Getting an account: the first admin, invitations, and what a one-time link lets its holder do."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from collab import passwords, tokens
from collab.access import COMMAND_LINE, ROLES, Actor, audit, require
from collab.errors import Refused
from collab.names import name_key, tidy_name
from collab.settings import DEFAULT_HOST, DEFAULT_PORT
from collab.site import Site
from storage.tables.accounts import Identity
from storage.tables.core import SiteValue, Token, User

LINK_LIFETIME = timedelta(days=3)
NOBODY = Actor(None, "(nobody)", frozenset())


def first_run_link(site: Site, address: str) -> str | None:
    """Note the server's address for later links. While there is no admin, make the link that
    creates one.
    """
    with site.database.write() as db:
        db.merge(SiteValue(name="address", value=address))
        return None if _has_admin(db) else new_link(site, db, None)


def invite(site: Site, actor: Actor, name: str, roles: list[str]) -> str:
    """Create a user, and return the link with which they choose a password."""
    require(actor, "admin")
    with site.database.write() as db:
        user = _create_user(db, name, roles)
        audit(db, actor, "invite", f"{user.name} as {', '.join(user.roles)}")
        return new_link(site, db, user)


def link_owner(site: Site, token: str) -> str | None:
    """The name of the user a link is for, or None for the link that creates the admin."""
    with site.database.read() as db:
        user = valid_link(db, token).user
        return user.name if user else None


def redeem_link(site: Site, token: str, name: str, password: str) -> str:
    """Set the password, and return a sign-in token."""
    link_owner(site, token)  # a bad link costs no hash
    password_hash = passwords.new_hash(password)
    with site.database.write() as db:
        link = valid_link(db, token)
        user = link.user or _create_user(db, name, ("admin", "clinician"))
        db.delete(link)
        shut_out(db, user)
        user.password_hash = password_hash
        return admit(site, db, user, "set password")


def signed_in_actor(site: Site, token: str) -> Actor | None:
    with site.database.read() as db:
        found = tokens.find(db, token, tokens.SIGN_IN)
        return actor_of(found.user) if found and found.user else None


def actor_of(user: User) -> Actor:
    return Actor(user.id, user.name, frozenset(user.roles))


def admit(site: Site, db: Session, user: User, action: str, subject: str = "") -> str:
    """Sign the user in, and return the token."""
    user.failed_sign_ins, user.blocked_until = 0, None
    audit(db, actor_of(user), action, subject)
    return tokens.issue(db, tokens.SIGN_IN, user, timedelta(hours=site.settings.sign_in_hours))


def shut_out(db: Session, user: User) -> None:
    """End every way in that the user has: sign-ins, links, tokens, password and single sign-on."""
    user.password_hash = None
    db.execute(delete(Identity).where(Identity.user_id == user.id))
    tokens.revoke(db, user, tokens.SIGN_IN, tokens.LINK, tokens.API)


def new_link(site: Site, db: Session, user: User | None) -> str:
    tokens.revoke(db, user, tokens.LINK)
    served = db.get(SiteValue, "address")
    address = served.value if served else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    token = tokens.issue(db, tokens.LINK, user, LINK_LIFETIME)
    return f"{site.settings.public_url or address}/join/{token}"


def valid_link(db: Session, token: str) -> Token:
    link = tokens.find(db, token, tokens.LINK)
    if link is None or (link.user is None and _has_admin(db)):
        raise Refused("This link has been used or has expired. Ask your admin for a new one.")
    return link


def user_named(db: Session, name: str) -> User | None:
    return db.scalar(select(User).where(User.name_key == name_key(name)))


def existing_user(db: Session, name: str) -> User:
    user = user_named(db, name)
    if user is None:
        raise Refused("Nobody has that name. See the list of users.")
    return user


def checked_roles(roles: Collection[str]) -> list[str]:
    given = {role.strip().lower() for role in roles}
    if not given or not given <= set(ROLES):
        raise Refused(f"The roles are: {', '.join(ROLES)}. Give at least one.")
    return sorted(given)


def _has_admin(db: Session) -> bool:
    """An admin who has joined. One who was disabled counts, or a restart would undo that."""
    joined = User.password_hash.is_not(None) | User.id.in_(select(Identity.user_id)) | User.disabled
    return any("admin" in roles for roles in db.scalars(select(User.roles).where(joined)))


def _create_user(db: Session, name: str, roles: Collection[str]) -> User:
    """A name known only from an import has no roles, and becomes this account."""
    name = tidy_name(name, "name")
    user = user_named(db, name) or User(name=name, name_key=name_key(name))
    if user.roles or user.name_key in (COMMAND_LINE.name, NOBODY.name):
        raise Refused("Somebody already has that name. Choose another.")
    user.roles, user.disabled = checked_roles(roles), False
    db.add(user)
    db.flush()
    return user
