"""Every test gets its own data folder, a real database and a scripted policy."""

import os
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Thread

import pytest
from hypothesis import settings
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher

from collab import accounts, passwords
from collab.access import COMMAND_LINE
from collab.cli import common
from collab.cli.main import main
from collab.settings import Settings
from collab.site import Site
from tests.scripted import ScriptedPolicy

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # each worker has one core

PASSWORD = "correct horse battery"
FIRST_FORMAT = Path(__file__).parent / "fixtures" / "first_format"


@contextmanager
def serving(server):
    """Runs one of the standard library's HTTP servers in a thread."""
    with server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def stored_rows(file):
    """Every row of an SQLite file, by table."""
    with closing(sqlite3.connect(file)) as db:
        db.row_factory = sqlite3.Row
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {t: [dict(row) for row in db.execute(f'SELECT * FROM "{t}"')] for (t,) in tables}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in Settings.model_fields:
        monkeypatch.delenv(f"STAGEWISE_{name.upper()}", raising=False)
    monkeypatch.setenv("STAGEWISE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def quick_passwords(monkeypatch):
    """Still Argon2, at a cost that lets a test enrol many users."""
    cheap = Argon2Hasher(time_cost=1, memory_cost=64, parallelism=1)
    monkeypatch.setattr(passwords, "_argon2", PasswordHash([cheap]))


@pytest.fixture
def policy():
    return ScriptedPolicy()


@pytest.fixture
def loads(policy):
    return lambda folder: policy


@pytest.fixture
def site(loads):
    site = Site(Settings(), loads)
    site.policy.start()
    site.policy.wait()
    yield site
    site.policy.wait()
    site.database.close()


@pytest.fixture
def enrol(site):
    """Creates a user, and returns their sign-in token."""

    def enrol(name, *roles):
        link = accounts.invite(site, COMMAND_LINE, name, roles)
        return accounts.redeem_link(site, link.rpartition("/")[2], name, PASSWORD)

    return enrol


@pytest.fixture
def run(policy, monkeypatch, capsys, tmp_path):
    """Runs the command, and returns its exit status or message, and its standard output."""
    opened = []

    def open_site(settings):
        opened.append(Site(settings, lambda folder: policy))
        return opened[-1]

    monkeypatch.setattr(common, "Site", open_site)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_:
            main(list(arguments))
        while opened:
            opened.pop().database.close()
        return exit_.value.code, capsys.readouterr().out

    return run


@pytest.fixture
def provider(site):
    """Turns single sign-on on. Ask for it before the app is made."""
    from tests.provider import CLIENT_ID, CLIENT_SECRET, Provider

    with serving(Provider()) as provider:
        site.settings = Settings(
            oidc_issuer=provider.issuer, oidc_client_id=CLIENT_ID, oidc_client_secret=CLIENT_SECRET
        )
        yield provider


@pytest.fixture
def client(site):
    from fastapi.testclient import TestClient

    from collab.web.server import create_app  # imports Gradio

    app = create_app(site, "127.0.0.1")
    return TestClient(app, base_url="http://127.0.0.1", follow_redirects=False)


@pytest.fixture
def signed_in(client, clinician):
    client.post("/sign-in", data={"name": clinician.name, "password": PASSWORD})
    return client
