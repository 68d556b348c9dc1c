"""Backing up and restoring."""

import shutil
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import delete
from sqlalchemy.exc import OperationalError

from collab.access import Actor, audit, require
from collab.data_folder import DataFolder
from collab.errors import Refused
from collab.policies.restoring import Stopped
from collab.privacy.restoring import TakenBack
from collab.site import Site
from storage import archive
from storage.database import DamagedDatabase, Database, StorageError
from storage.tables.core import Token, now

NOT_SQLITE = "Only an SQLite file is covered. Use your database's own tools, and copy policies/."


def back_up(site: Site, actor: Actor, out: Path, force: bool = False) -> Path:
    """Write a backup to the file `out`, or to a dated file in the folder `out`."""
    require(actor, "admin")
    if not site.database.file:
        raise Refused(NOT_SQLITE)
    out = out.resolve()
    if out.is_dir():
        out /= f"stagewise-{_stamp()}.zip"
    if not out.parent.is_dir():
        raise Refused(f"Cannot write {out}. Name a file in a folder that exists.")
    if out in site.folder.database_files() or out.is_relative_to(site.folder.policies):
        raise Refused("That is part of the data itself. Name another file.")
    if out.exists() and not (force and out.is_file()):
        raise Refused(f"{out} exists. Name another file, or give --force to replace it.")
    archive.write(out, site.database, site.folder.policies)
    try:
        with site.database.write() as db:
            audit(db, actor, "backup", str(out))
    except StorageError as error:  # a full disk is when a backup is wanted most
        raise Refused(
            f"{out} is written and whole, but is not in the audit trail. {error}"
        ) from None
    return out


class Restored(NamedTuple):
    kept: Path | None
    """The backup of what was replaced."""
    carried_over: bool
    """Whether its withdrawals, refusals, disablings and suspensions were applied again."""


def restore(folder: DataFolder, actor: Actor, file: Path, force: bool = False) -> Restored:
    """Replace the database and the policies.

    The backup is checked and upgraded aside, so a bad one changes nothing. No site is opened,
    because the database in place may be damaged or from a newer version.
    """
    require(actor, "admin")
    target = folder.database.file
    if not target:
        raise Refused(NOT_SQLITE)
    with archive.work_folder(folder.path) as name:
        unpacked = Path(name)
        archive.unpack(file, unpacked)
        _check_not_in_use(folder)
        occupied = _holds_data(folder)
        if occupied and not force:
            raise Refused(
                f"{folder.path} already holds data. Give --force to replace it; "
                "what it holds now is then kept under backups/."
            )
        taken_back = _taken_back_in(folder.database)
        stopped = _stopped_in(folder.database)
        with closing(Database.at(unpacked / archive.DATABASE)) as restored:
            restored.check()
            restored.migrate()
            with restored.write() as db:
                db.execute(delete(Token))  # some may have been revoked since
                if taken_back:
                    taken_back.apply(db)
                if stopped:
                    stopped.apply(db, actor, unpacked / archive.POLICIES)
                audit(db, actor, "restore", str(file.resolve()))
            restored.scrub()
        kept = _keep_what_is_there(folder) if occupied else None
        _check_not_in_use(folder)
        _swap_in(folder, unpacked, target)
    return Restored(kept, carried_over=taken_back is not None)


def _check_not_in_use(folder: DataFolder) -> None:
    if folder.database.in_use_elsewhere():
        raise Refused("The database is in use. Stop the server, then restore.")


def _holds_data(folder: DataFolder) -> bool:
    """Whether anything has been added since the folder was made. If it cannot be told, yes."""
    if any(folder.policies.glob("*")):
        return True
    try:
        return folder.database.has_rows("users", "patients", "audit_events")
    except DamagedDatabase:
        return True


def _taken_back_in(database: Database) -> TakenBack | None:
    """None if the database is empty, is damaged, or has another version's tables."""
    with suppress(DamagedDatabase, OperationalError), database.read() as db:
        if database.has_rows("users", "patients", "withdrawals"):
            return TakenBack.read(db)
    return None


def _stopped_in(database: Database) -> Stopped | None:
    with suppress(DamagedDatabase, OperationalError), database.read() as db:
        return Stopped.read(db)
    return None


def _keep_what_is_there(folder: DataFolder) -> Path:
    name = f"restore-{_stamp()}"
    try:
        folder.database.check()
    except DamagedDatabase:
        return _keep_damaged(folder, name)
    return folder.keep_backup(name)


def _keep_damaged(folder: DataFolder, name: str) -> Path:
    """A damaged database cannot be backed up, so its files are kept as they are, for salvage."""
    folder.database.close()
    folder.backups.mkdir(mode=0o700, exist_ok=True)
    out = folder.backups / f"before-{name}-damaged.zip"
    archive.pack(out, folder.database_files(), folder.policies)
    return out


def _swap_in(folder: DataFolder, unpacked: Path, target: Path) -> None:
    """The database's rename comes last, so a restore that was cut short can be run again."""
    with archive.work_folder(target.parent) as name:
        ready = Path(shutil.move(unpacked / archive.DATABASE, name))
        if folder.policies.exists():
            folder.policies.rename(unpacked / "replaced")
        if (unpacked / archive.POLICIES).exists():
            (unpacked / archive.POLICIES).rename(folder.policies)
        for log in folder.database_files()[1:]:
            log.unlink()
        archive.move_into_place(ready, target)


def _stamp() -> str:
    return f"{now():%Y%m%d-%H%M%S-%f}"[:-3]
