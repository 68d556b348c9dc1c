"""Every later version must open the files in fixtures/first_format, so they never change."""

import shutil

import pytest
from alembic import command

from collab import sign_ins, stages, views
from collab.accounts import signed_in_actor
from collab.settings import Settings
from collab.site import Site
from storage import archive
from storage.database import StorageError
from tests.conftest import FIRST_FORMAT, PASSWORD, stored_rows
from tests.scripted import NAP, TEA


@pytest.fixture
def old_rows(home):
    shutil.copytree(FIRST_FORMAT, home)
    return stored_rows(home / "stagewise.db")


def test_an_upgrade_keeps_every_value_and_takes_a_backup_first(old_rows, home, tmp_path):
    site = Site(Settings())

    new_rows = stored_rows(site.database.file)
    assert all(old_rows.values())
    for table in old_rows.keys() - {"alembic_version"}:
        for row in old_rows[table]:
            assert any(row.items() <= new.items() for new in new_rows[table]), table
    archive.unpack(home / "backups" / "before-upgrade-from-0001.zip", tmp_path / "kept")
    assert stored_rows(tmp_path / "kept" / "stagewise.db") == old_rows
    assert (tmp_path / "kept" / "policies" / "first" / "policy.json").exists()


def test_the_backup_of_the_first_format_can_be_restored(old_rows, site, run):
    site.database.close()

    run("restore", str(site.folder.backups / "before-upgrade-from-0001.zip"), "--force")

    rows = stored_rows(site.database.file)
    assert rows["audit_events"][-1]["action"] == "restore"
    assert [row["text"] for row in rows["stages"]] == [row["text"] for row in old_rows["stages"]]


def test_work_goes_on_where_it_stopped(old_rows, site):
    actor = signed_in_actor(site, sign_ins.sign_in(site, "Dr Rivera", PASSWORD))
    ids = {session["patient"]: session["id"] for session in views.caseload(site, actor)}
    finished, going = (views.session_view(site, actor, ids[code]) for code in ("P07", "P12"))

    assert [stage["text"] for stage in finished["stages"]] == [TEA, "Walk at ten, café after."]
    assert finished["outcomes"]["helped"]["value"] == 1
    assert len(going["open_stage"]["round"]["candidates"]) == 3
    stages.commit_stage(site, actor, ids["P12"], 1, going["open_stage"]["revision"])
    assert views.session_view(site, actor, ids["P12"])["stages"][0]["text"] == NAP


def test_an_upgrade_that_fails_at_its_end_changes_nothing(old_rows, home, monkeypatch):
    upgrade = command.upgrade

    def orphan_the_stages(config, revision):
        upgrade(config, revision)
        config.attributes["connection"].exec_driver_sql("DELETE FROM sessions")

    monkeypatch.setattr(command, "upgrade", orphan_the_stages)

    with pytest.raises(StorageError, match="without their parent"):
        Site(Settings())
    assert stored_rows(home / "stagewise.db") == old_rows


def test_no_upgrade_without_its_backup(old_rows, home):
    (home / "backups").write_text("In the way.")

    with pytest.raises(OSError, match="backups"):
        Site(Settings())
    assert stored_rows(home / "stagewise.db") == old_rows


def test_the_first_policy_opens():
    from models.policy import folders
    from models.policy.library import Library

    folder = FIRST_FORMAT / "policies" / "first"
    settings, weights, fingerprint = folders.read(folder)
    library = Library.load(folder)

    assert (settings.beams, fingerprint) == (3, "bdaeea5f71717a85")
    assert weights["judge"]["weight"].tolist() == [[2.5, -1.0]]
    assert [entry.replaces for entry in library.entries] == ["Nap all day.", ""]
    assert library.keys.tolist() == [[1, 0], [0, 1]]
