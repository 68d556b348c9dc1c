"""One installation: its settings, database and policies, wired together in one place."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from collab.data_folder import DataFolder
from collab.errors import Refused
from collab.policies import STARTER
from collab.policies.folders import verified
from collab.policies.runner import PolicyRunner, load_policy
from collab.policies.state import PolicyState, active_policy
from collab.settings import Settings
from models.starter import STARTER_FOLDER
from storage.tables.core import Task

if TYPE_CHECKING:
    from models.policy.policy import Policy


class Site:
    def __init__(self, settings: Settings, load: Callable[[Path], Policy] = load_policy) -> None:
        self.settings = settings
        self.folder = DataFolder(settings)
        self.home, self.database = self.folder.path, self.folder.database
        self._migrate()
        self._load = load
        self.policy = PolicyRunner(self._load_named, self._usual_policy)

    def load_policy(self, folder: Path) -> Policy:
        try:
            return self._load(folder)
        except Exception as error:
            # Loading has seen no patient text, so the cause is safe to show.
            name = STARTER if folder == STARTER_FOLDER else folder.name
            raise Refused(f"The policy {name} could not be loaded: {error}") from error

    def _load_named(self, name: str) -> Policy:
        if name == STARTER:
            return self.load_policy(STARTER_FOLDER)
        with self.database.read() as db:
            state = PolicyState(db)
        return self.load_policy(verified(self.folder.policies, state, name).folder)

    def _usual_policy(self) -> str:
        """The active policy of the default task, which is the first."""
        with self.database.read() as db:
            return active_policy(db, db.scalars(select(Task).order_by(Task.id).limit(1)).one())

    def _migrate(self) -> None:
        try:
            self.database.migrate(before=self._back_up)
        except SQLAlchemyError as error:
            cause = getattr(error, "orig", error)
            raise Refused(f"The database could not be opened: {cause}") from error

    def _back_up(self, revision: str) -> None:
        if self.database.file:
            kept = self.folder.keep_backup(f"upgrade-from-{revision}")
            logging.getLogger("stagewise").warning("Upgrading the database. Backup: %s", kept)
