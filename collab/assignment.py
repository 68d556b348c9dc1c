"""Which policy a new session gets, where that is not its task's active one."""

from sqlalchemy.orm import Session

from storage.tables.core import EditSession


def assign(db: Session, session: EditSession) -> None:
    """May set the new session's `policy`, `arm` and `library_version`."""


def held_policies(db: Session) -> dict[str, str]:
    """The policies that assignment still needs, each with the reason."""
    return {}
