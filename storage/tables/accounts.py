"""Who else may open a session, and who a user is at the single sign-on provider."""

from datetime import datetime

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from storage.tables.core import AuditEvent, Base, Created, Id, SessionId, User, UserId


class Share(Base):
    """A time during which a clinician had a session that is another's. The row outlives it."""

    __tablename__ = "shares"
    id: Mapped[Id]
    session_id: Mapped[SessionId]
    user_id: Mapped[UserId] = mapped_column(index=True)
    created_at: Mapped[Created]
    ended_at: Mapped[datetime | None]
    user: Mapped[User] = relationship()


class Identity(Base):
    """OpenID Connect promises only issuer and subject to be stable, so no e-mail is matched."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("issuer", "subject"),)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    issuer: Mapped[str]
    subject: Mapped[str]
    user: Mapped[User] = relationship()


Index("ix_audit_events_subject", AuditEvent.subject, AuditEvent.created_at)
