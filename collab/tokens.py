"""Sign-ins, one-time links and API tokens: random secrets that expire, stored only as hashes."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from storage.tables.core import Token, User, now

API = "api"
LINK = "link"
SIGN_IN = "sign-in"


def issue(db: Session, purpose: str, user: User | None, lifetime: timedelta) -> str:
    db.execute(delete(Token).where(Token.expires_at < now()))
    token = secrets.token_urlsafe(32)
    db.add(Token(digest=digest(token), purpose=purpose, user=user, expires_at=now() + lifetime))
    return token


def find(db: Session, token: str, purpose: str) -> Token | None:
    found = db.get(Token, digest(token))
    return found if found and found.purpose == purpose and found.expires_at > now() else None


def revoke(db: Session, user: User | None, *purposes: str) -> None:
    db.execute(delete(Token).where(Token.user == user, Token.purpose.in_(purposes)))


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
