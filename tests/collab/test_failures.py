"""A full disk, a damaged policy, a failed download and a killed server lose nothing."""

import resource
import shutil
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from sqlalchemy import event

from benchmarks import kills
from collab.errors import PolicyUnavailable
from collab.policies.runner import PolicyRunner, load_policy
from collab.settings import Settings
from collab.site import Site
from models.pinned import EDITOR
from tests.conftest import FIRST_FORMAT, serving, stored_rows
from tests.scripted import ESPRESSO


@contextmanager
def no_file_beyond(size):
    """The system then fails a write, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def no_more_pages(database):
    """SQLite then reports a full disk itself."""

    def limit(connection, _record):
        connection.execute("PRAGMA max_page_count=1")

    event.listen(database.engine, "connect", limit)
    database.close()
    yield
    event.remove(database.engine, "connect", limit)
    database.close()


@pytest.mark.parametrize("full", [no_more_pages, lambda database: no_file_beyond(20_000)])
def test_a_save_to_a_full_disk_is_refused_and_works_once_there_is_room(site, desk, signed_in, full):
    desk.commit("Walk.")
    work = {"text": "Swim. " * 30_000}
    save = {"session_id": desk.id, "number": 2, "revision": 0, "next_revision": 1, "tab": "tab"}
    before = stored_rows(site.database.file)

    with full(site.database):
        refused = signed_in.post("/api/save_stage", json=save | {"work": work})
        assert signed_in.post("/api/session_view", json={"session_id": desk.id}).status_code == 200

    assert refused.status_code == 507
    assert "The disk is full" in refused.json()["error"]
    assert stored_rows(site.database.file) == before
    assert signed_in.post("/api/save_stage", json=save | {"work": work}).status_code == 200
    assert desk.text == work["text"]


def test_a_backup_to_a_full_disk_leaves_the_older_one(desk, run, tmp_path):
    desk.commit("Walk.")
    run("backup", "backup.zip")
    before = (tmp_path / "backup.zip").read_bytes()

    with no_file_beyond(50_000):
        message = run("backup", "backup.zip", "--force")[0]

    assert "The disk is full" in message
    assert (tmp_path / "backup.zip").read_bytes() == before
    assert {file.name for file in tmp_path.iterdir()} == {"home", "backup.zip"}


def says_why_and_work_goes_on(site, desk, load, why):
    load_first = partial(Site(Settings(), load).load_policy, site.folder.policies / "first")
    site.policy = PolicyRunner(lambda name: load_first(), site.policy.usual)
    site.policy.start()
    site.policy.wait()

    with pytest.raises(PolicyUnavailable, match=why):
        desk.ask(ESPRESSO)
    desk.commit()

    assert desk.view["stages"][0]["text"] == ESPRESSO


@pytest.fixture
def first_policy(site):
    return shutil.copytree(FIRST_FORMAT / "policies", site.folder.policies) / "first"


@pytest.mark.parametrize(
    ("name", "why"),
    [("q.safetensors", "damaged"), ("library.json", "damaged"), ("policy.json", "not a whole")],
)
def test_a_damaged_policy_file(site, desk, first_policy, name, why):
    (first_policy / name).write_bytes((first_policy / name).read_bytes()[:-9])

    says_why_and_work_goes_on(site, desk, load_policy, why)


class RefusingHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    do_HEAD = do_GET


def test_a_failed_download(site, desk, first_policy, monkeypatch, tmp_path):
    import huggingface_hub

    with serving(HTTPServer(("127.0.0.1", 0), RefusingHub)) as hub:
        here = {"endpoint": f"http://127.0.0.1:{hub.server_port}", "cache_dir": tmp_path / "cache"}
        download = partial(huggingface_hub.snapshot_download, token=False, **here)
        monkeypatch.setattr(huggingface_hub, "snapshot_download", download)

        why = "flan-t5-base could not be downloaded"
        says_why_and_work_goes_on(site, desk, lambda folder: EDITOR.folder(), why)
        site.policy.wait()


def test_killing_the_server_loses_and_doubles_nothing(home):
    result = kills.measure(home, kills=2, writers=5)

    assert (result["Lost"], result["Doubled"]) == (0, 0)
    assert result["Requests cut off"] > 0
