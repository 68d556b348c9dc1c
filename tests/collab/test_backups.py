import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import pytest

from collab import backups, sign_ins, views
from collab.access import COMMAND_LINE
from collab.accounts import signed_in_actor
from collab.data_folder import DataFolder
from collab.errors import Refused
from collab.privacy.erasure import erase_from_backups
from collab.privacy.withdrawal import withdraw_patient
from collab.settings import Settings
from collab.site import Site
from storage import archive
from storage.database import StorageError
from tests.conftest import PASSWORD, stored_rows
from tests.scripted import ESPRESSO


@pytest.fixture
def backup(site, desk, tmp_path):
    desk.commit("Walk to the quince tree.")
    desk.ask(ESPRESSO)
    (site.home / "policies" / "second").mkdir(parents=True)
    (site.home / "policies" / "second" / "q.safetensors").write_bytes(b"weights")
    return backups.back_up(site, COMMAND_LINE, tmp_path / "backup.zip")


def restored(file, home):
    backups.restore(DataFolder(Settings(home=home)), COMMAND_LINE, file)
    return Site(Settings(home=home))


def texts(site, desk):
    return [stage["text"] for stage in views.session_view(site, desk.actor, desk.id)["stages"]]


def test_a_restore_brings_back_every_row_and_policy_but_no_sign_in(site, backup, tmp_path):
    other = restored(backup, tmp_path / "other")

    old, new = stored_rows(site.database.file), stored_rows(other.database.file)
    assert {table for table in old if old[table] != new[table]} == {"tokens", "audit_events"}
    assert (new["tokens"], new["audit_events"][:-1]) == ([], old["audit_events"][:-1])
    assert (other.home / "policies" / "second" / "q.safetensors").read_bytes() == b"weights"
    assert signed_in_actor(other, sign_ins.sign_in(other, "Dr Rivera", PASSWORD))
    assert {file.stat().st_mode & 0o077 for file in (backup, other.database.file)} == {0}


def test_a_backup_amid_writes_is_one_moment(site, desk, tmp_path):
    written = [f"Walk {number} miles." for number in range(15)]
    desk.commit(written[0])
    with ThreadPoolExecutor(1) as pool:
        writing = pool.map(desk.commit, written[1:])
        files = [backups.back_up(site, COMMAND_LINE, tmp_path) for _ in range(3)]
        list(writing)

    for file in files:
        found = texts(restored(file, tmp_path / file.stem), desk)
        assert found and found == written[: len(found)]


def test_data_is_replaced_only_by_force_with_the_server_stopped_and_is_kept(
    site, desk, backup, run, tmp_path
):
    desk.commit("Swim.")
    assert "Stop the server" in run("restore", str(backup), "--force")[0]
    site.database.close()
    assert "already holds data" in run("restore", str(backup))[0]
    assert len(texts(site, desk)) == 2
    site.database.close()

    assert run("restore", str(backup), "--force")[0] == 0

    assert texts(site, desk) == ["Walk to the quince tree."]
    [kept] = site.folder.backups.iterdir()
    assert texts(restored(kept, tmp_path / "other"), desk)[-1] == "Swim."


def test_an_older_backup_does_not_bring_back_a_patient_who_withdrew(site, backup, run):
    withdraw_patient(site, COMMAND_LINE, "P07")
    site.database.close()

    assert run("restore", str(backup), "--force")[0] == 0

    assert b"quince" not in b"".join(file.read_bytes() for file in site.folder.database_files())
    assert stored_rows(site.database.file)["patients"] == []


def test_an_older_backup_does_not_let_a_disabled_user_back_in(site, backup, run):
    run("users", "disable", "Dr Rivera")
    site.database.close()

    assert run("restore", str(backup), "--force")[0] == 0

    with pytest.raises(Refused, match="wrong"):
        sign_ins.sign_in(site, "Dr Rivera", PASSWORD)
    assert "Dr Rivera\tclinician\tdisabled" in run("users", "list")[1]


def test_a_folder_that_was_only_opened_needs_no_force(backup, tmp_path):
    Site(Settings(home=tmp_path / "other")).database.close()

    assert stored_rows(restored(backup, tmp_path / "other").database.file)["stages"]


def test_a_backup_overwrites_nothing_unasked(site, backup, run):
    before = backup.read_bytes()

    assert "--force" in run("backup", str(backup))[0]
    assert "data itself" in run("backup", str(site.database.file), "--force")[0]
    assert "folder that exists" in run("backup", "missing/backup.zip")[0]
    assert backup.read_bytes() == before
    assert run("backup", str(backup), "--force") == (0, f"{backup}\n")


def test_a_damaged_backup_is_refused_or_else_whole(site, backup, tmp_path):
    whole, random, refused = backup.read_bytes(), Random(0), 0
    for attempt in range(40):
        damaged = bytearray(whole[: random.randrange(len(whole))] if attempt < 5 else whole)
        place = random.randrange(len(damaged)) if attempt % 2 else -random.randrange(1, 250)
        damaged[place] ^= 1 << random.randrange(8)
        backup.write_bytes(damaged)
        home = tmp_path / str(attempt)
        try:
            rows = stored_rows(restored(backup, home).database.file)
        except archive.UnreadableBackup:
            refused += 1
            assert [file.stat().st_size for file in home.iterdir()] == [0]
        else:
            assert rows["stages"] == stored_rows(site.database.file)["stages"]
            assert (home / "policies" / "second" / "q.safetensors").read_bytes() == b"weights"
    assert refused > 20


def test_a_database_from_a_newer_version_is_refused_also_in_a_backup(site, backup, tmp_path):
    with closing(sqlite3.connect(site.database.file)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    backups.back_up(site, COMMAND_LINE, backup, force=True)
    before = stored_rows(site.database.file)

    with pytest.raises(StorageError, match="newer Stagewise"):
        Site(Settings())
    with pytest.raises(StorageError, match="newer Stagewise"):
        restored(backup, tmp_path / "other")
    assert stored_rows(site.database.file) == before


def test_a_damaged_database_is_named_then_replaced_and_kept(site, desk, backup, run):
    site.database.close()
    site.database.file.write_bytes(b"not a database" * 100)

    assert "damaged" in run("users", "list")[0]
    assert "--force" in run("restore", str(backup))[0]
    run("restore", str(backup), "--force")

    assert len(texts(site, desk)) == 1
    [kept] = site.folder.backups.iterdir()
    assert zipfile.ZipFile(kept).read("stagewise.db") == b"not a database" * 100


def test_a_patient_is_erased_from_the_backups_in_the_data_folder(site, backup, open_desk, tmp_path):
    other = open_desk("P12")
    other.commit("Swim.")
    files = [site.folder.keep_backup("upgrade"), backups.back_up(site, COMMAND_LINE, site.home)]
    (site.folder.backups / "before-restore-damaged.zip").write_text("quince")
    (site.folder.backups / "notes.txt").write_text("Not ours.")

    erase_from_backups(site.folder, "p07")

    assert {f.name for f in site.folder.backups.iterdir()} == {"before-upgrade.zip", "notes.txt"}
    for file in files:
        assert b"quince" not in zipfile.ZipFile(file).read("stagewise.db")
        assert "policies/second/q.safetensors" in zipfile.ZipFile(file).namelist()
        assert texts(restored(file, tmp_path / file.stem), other) == ["Swim."]


def test_a_folder_and_a_database_that_others_could_read_are_made_private(home, tmp_path):
    home.mkdir(mode=0o755)
    (tmp_path / "elsewhere.db").touch(mode=0o644)

    site = Site(Settings(database_url=f"sqlite:///{tmp_path / 'elsewhere.db'}"))

    assert {path.stat().st_mode & 0o077 for path in [home, *site.folder.database_files()]} == {0}


def test_a_folder_that_is_everybodys_is_left_alone(home):
    home.mkdir()
    home.chmod(0o1777)

    with pytest.raises(Refused, match="folder of its own"):
        Site(Settings())
    assert home.stat().st_mode & 0o777 == 0o777
