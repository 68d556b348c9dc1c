"""One installation: its settings, database and policy, wired together in one place."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.exc import SQLAlchemyError

from collab.data_folder import DataFolder
from collab.errors import Refused
from collab.policies import STARTER, PolicyRunner, load_policy, policy_folder
from collab.settings import Settings

if TYPE_CHECKING:
    from models.policy.policy import Policy


class Site:
    def __init__(self, settings: Settings, load: Callable[[Path], Policy] = load_policy) -> None:
        self.settings = settings
        self.folder = DataFolder(settings)
        self.home, self.database = self.folder.path, self.folder.database
        self._migrate()
        self._load = load
        self.policy = PolicyRunner(STARTER, lambda: self.load_policy(STARTER))

    def load_policy(self, name: str) -> Policy:
        folder = policy_folder(self.home, name)
        try:
            return self._load(folder)
        except Exception as error:
            # Loading has seen no patient text, so the cause is safe to show.
            raise Refused(f"The policy {name} could not be loaded: {error}") from error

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
