"""One installation: its settings, database and policy, wired together in one place."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from alembic.util import CommandError
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from collab.errors import Refused
from collab.policies import STARTER, PolicyRunner, load_policy, policy_folder
from collab.settings import Settings
from storage.database import Database

if TYPE_CHECKING:
    from models.policy.policy import Policy


class Site:
    def __init__(self, settings: Settings, load: Callable[[Path], Policy] = load_policy) -> None:
        self.settings = settings
        self.home = settings.home.expanduser().resolve()
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.database = self._open_database()
        self._load = load
        self.policy = PolicyRunner(STARTER, lambda: self.load_policy(STARTER))

    def load_policy(self, name: str) -> Policy:
        folder = policy_folder(self.home, name)
        try:
            return self._load(folder)
        except Exception as error:
            # Loading has seen no patient text, so the cause is safe to show.
            raise Refused(f"The policy {name} could not be loaded: {error}") from error

    def _open_database(self) -> Database:
        url: str | URL | None = self.settings.database_url
        if url is None:
            file = self.home / "stagewise.db"
            if not file.exists():
                file.touch(mode=0o600)
            url = URL.create("sqlite", database=str(file))
        try:
            database = Database(url)
            database.migrate()
        except CommandError as error:
            raise Refused("The database is from a newer Stagewise. Upgrade to open it.") from error
        except (SQLAlchemyError, ImportError) as error:
            cause = getattr(error, "orig", error)
            raise Refused(f"The database could not be opened: {cause}") from error
        return database
