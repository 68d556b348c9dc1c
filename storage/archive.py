"""A backup on disk: one zip file with the database and the policy folders, for its owner only."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from storage.database import Database, StorageError
from storage.tables.core import now

FORMAT = 1
MANIFEST = "stagewise-backup.json"
DATABASE = "stagewise.db"
POLICIES = "policies"
UNFINISHED = ".unfinished-backup-"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


class UnreadableBackup(StorageError):
    """The file is not a whole backup that this version can open."""


def work_folder(parent: Path) -> TemporaryDirectory[str]:
    """Private, and on the same disk as the result, so that a rename finishes the job."""
    return TemporaryDirectory(dir=parent, prefix=UNFINISHED)


def write(out: Path, database: Database, policies: Path) -> None:
    """The database is copied first. Policies never change, so each that it names is there after."""
    with work_folder(out.parent) as folder:
        copy = Path(folder, DATABASE)
        database.copy_to(copy)
        pack(out, [copy], policies)


def pack(out: Path, database_files: Iterable[Path], policies: Path) -> None:
    """Zip the files and the policy folders. `out` appears whole or not at all."""
    files = {file.name: file for file in database_files}
    for parent, _, names in os.walk(policies, followlinks=True):
        for file in (Path(parent, name) for name in sorted(names)):
            files[f"{POLICIES}/{file.relative_to(policies).as_posix()}"] = file
    # A zip file's own list of names has no checksum, so damage to it could drop a file unnoticed.
    manifest = {"format": FORMAT, "made": now().isoformat(), "files": list(files)}
    with work_folder(out.parent) as folder:
        partial = Path(folder, "backup.zip")
        partial.touch(mode=0o600)
        with zipfile.ZipFile(
            partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
            for name, file in files.items():
                archive.write(file, name)
        move_into_place(partial, out)


def is_backup(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return MANIFEST in archive.namelist()
    except (*_DAMAGE, OSError):
        return False


def unpack(file: Path, folder: Path) -> None:
    """Put the database and the policies in `folder`, checking each file against its checksum."""
    if not is_backup(file):
        raise UnreadableBackup(f"{file} is not a whole file from `stagewise backup`.")
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise UnreadableBackup(f"{file} is from a newer Stagewise. Upgrade to open it.")
            archive.extractall(folder, {DATABASE, *manifest["files"]})
    except _DAMAGE as error:
        raise UnreadableBackup(f"{file} is damaged. Try another backup.") from error
    (folder / DATABASE).chmod(0o600)


def move_into_place(source: Path, target: Path) -> None:
    """Rename, once the content is on the disk, so that a power cut leaves the old or the new."""
    with source.open("rb+") as file:
        os.fsync(file.fileno())
    source.replace(target)
