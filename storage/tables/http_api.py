"""Tokens for the HTTP API."""

from datetime import date

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from storage.tables.core import Base, Created, Token


class ApiToken(Base):
    """What is known of a token besides its hash, user and expiry. It goes when the token does."""

    __tablename__ = "api_tokens"
    id: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(
        ForeignKey("tokens.digest", ondelete="CASCADE"), unique=True
    )
    label: Mapped[str]
    scope: Mapped[str]
    created_at: Mapped[Created]
    last_used_on: Mapped[date | None]
    token: Mapped[Token] = relationship()
