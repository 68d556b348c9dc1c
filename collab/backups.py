"""Backing up and restoring, and erasing a patient from the backups in the data folder."""

import shutil
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import delete, select

from collab.access import Actor, audit, require
from collab.data_folder import DataFolder
from collab.errors import Refused
from collab.privacy.restoring import Mark, withdraw_again, withdrawals
from collab.site import Site
from storage import archive
from storage.database import DamagedDatabase, Database, StorageError
from storage.tables.core import EditSession, Patient, Token, now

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


def restore(folder: DataFolder, actor: Actor, file: Path, force: bool = False) -> Path | None:
    """Replace the database and the policies, and return where the replaced ones are kept.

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
        marks = _withdrawals_in(folder.database)
        with closing(Database.at(unpacked / archive.DATABASE)) as restored:
            restored.check()
            restored.migrate()
            with restored.write() as db:
                db.execute(delete(Token))  # some may have been revoked since
                withdraw_again(db, marks)
                audit(db, actor, "restore", str(file.resolve()))
            restored.scrub()
        kept = _keep_what_is_there(folder) if occupied else None
        _check_not_in_use(folder)
        _swap_in(folder, unpacked, target)
    return kept


def erase_from_kept(site: Site, code_key: str) -> None:
    """Erase a patient from each backup in the data folder. A damaged one of ours is removed."""
    ours = [*site.folder.backups.glob("before-*")]
    for parent in (site.home, site.folder.backups):
        for unfinished in parent.glob(f"{archive.UNFINISHED}*"):
            shutil.rmtree(unfinished)
    for file in [*site.home.iterdir(), *site.folder.backups.glob("*")]:
        # Closing a second handle on the live database would drop this process's locks on it.
        if file in site.folder.database_files() or not (file in ours or archive.is_backup(file)):
            continue
        try:
            _erase_from(file, code_key)
        except (archive.UnreadableBackup, DamagedDatabase):
            file.unlink()


def _erase_from(file: Path, code_key: str) -> None:
    """Names only columns of the first format, so it works on a backup of any age."""
    patient = select(Patient.id).where(Patient.code_key == code_key)
    with archive.work_folder(file.parent) as name:
        archive.unpack(file, Path(name))
        with closing(Database.at(Path(name, archive.DATABASE))) as database:
            database.check()
            with database.write() as db:
                if db.scalar(patient) is None:
                    return
                db.execute(delete(EditSession).where(EditSession.patient_id.in_(patient)))
                db.execute(delete(Patient).where(Patient.code_key == code_key))
            archive.write(file, database, Path(name, archive.POLICIES))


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


def _withdrawals_in(database: Database) -> list[Mark]:
    """What patients have taken back, which an older backup must not undo."""
    with suppress(DamagedDatabase), database.read() as db:
        if database.has_rows("withdrawals", "consents"):
            return withdrawals(db)
    return []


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
