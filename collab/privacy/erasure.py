"""Deleting a patient's rows, from a database and from the backups in the data folder."""

import shutil
from contextlib import closing
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from collab.data_folder import DataFolder
from storage import archive
from storage.database import DamagedDatabase, Database
from storage.tables.core import EditSession, Patient


def erase(db: Session, code_key: str) -> bool:
    """Every table that holds their text hangs from their row or their sessions.

    Names only columns of the first format, so it works on a backup of any age. Returns whether
    the patient was there.
    """
    patient = db.scalar(select(Patient.id).where(Patient.code_key == code_key))
    if patient is None:
        return False
    db.execute(delete(EditSession).where(EditSession.patient_id == patient))
    db.execute(delete(Patient).where(Patient.id == patient))
    return True


def erase_from_backups(folder: DataFolder, code_key: str) -> None:
    """Rewrite each backup in the data folder without the patient. A damaged one is removed."""
    ours = [*folder.backups.glob("before-*")]
    for parent in (folder.path, folder.backups):
        for unfinished in parent.glob(f"{archive.UNFINISHED}*"):
            shutil.rmtree(unfinished)
    for file in [*folder.path.iterdir(), *folder.backups.glob("*")]:
        # Closing a second handle on the live database would drop this process's locks on it.
        if file in folder.database_files() or not (file in ours or archive.is_backup(file)):
            continue
        try:
            _erase_from(file, code_key)
        except (archive.UnreadableBackup, DamagedDatabase):
            file.unlink()


def _erase_from(file: Path, code_key: str) -> None:
    with archive.work_folder(file.parent) as name:
        archive.unpack(file, Path(name))
        with closing(Database.at(Path(name, archive.DATABASE))) as database:
            database.check()
            with database.write() as db:
                erased = erase(db, code_key)
            if erased:
                archive.write(file, database, Path(name, archive.POLICIES))
