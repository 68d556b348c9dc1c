"""Where an installation keeps its files. Only the folder's owner can open any of them."""

import stat
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError

from collab.errors import Refused
from collab.settings import Settings
from storage import archive
from storage.database import Database


class DataFolder:
    def __init__(self, settings: Settings) -> None:
        self.path = settings.home.expanduser().resolve()
        self.policies = self.path / archive.POLICIES
        self.backups = self.path / "backups"
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.path.stat().st_mode & stat.S_ISVTX:
            raise Refused(f"{self.path} is everybody's. Set STAGEWISE_HOME to a folder of its own.")
        _make_private(self.path)
        try:
            url = settings.database_url
            self.database = Database(url) if url else Database.at(self.path / archive.DATABASE)
        except (SQLAlchemyError, ImportError) as error:
            raise Refused(f"STAGEWISE_DATABASE_URL cannot be used: {error}") from error
        if self.database.file and not self.database.file.exists():
            self.database.file.touch(mode=0o600)
        for file in self.database_files():
            _make_private(file)

    def database_files(self) -> list[Path]:
        """The SQLite file, with its write-ahead log and that log's index while they exist."""
        file = self.database.file
        names = [Path(f"{file}{ending}") for ending in ("", "-wal", "-shm")] if file else []
        return [name for name in names if name.exists()]

    def keep_backup(self, name: str) -> Path:
        self.backups.mkdir(mode=0o700, exist_ok=True)
        out = self.backups / f"before-{name}.zip"
        archive.write(out, self.database, self.policies)
        return out


def _make_private(path: Path) -> None:
    try:
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)
    except FileNotFoundError:
        pass  # SQLite removes its log when the last connection closes
    except PermissionError:
        raise Refused(f"Others can open {path}. Run Stagewise as its owner.") from None
