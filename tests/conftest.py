"""Every test gets its own data folder, a real database and a scripted policy."""

import pytest
from hypothesis import settings

from collab import accounts
from collab.access import COMMAND_LINE
from collab.settings import Settings
from collab.site import Site
from tests.scripted import ScriptedPolicy

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

PASSWORD = "correct horse battery"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("STAGEWISE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("STAGEWISE_DATABASE_URL", raising=False)
    monkeypatch.delenv("STAGEWISE_PUBLIC_URL", raising=False)
    return tmp_path / "home"


@pytest.fixture
def policy():
    return ScriptedPolicy()


@pytest.fixture
def site(policy):
    site = Site(Settings(), lambda folder: policy)
    site.policy.start()
    site.policy.wait()
    yield site
    site.policy.wait()
    site.database.engine.dispose()


@pytest.fixture
def enrol(site):
    """Creates a user, and returns their sign-in token."""

    def enrol(name, *roles):
        link = accounts.invite(site, COMMAND_LINE, name, roles)
        return accounts.redeem_link(site, link.rpartition("/")[2], name, PASSWORD)

    return enrol
