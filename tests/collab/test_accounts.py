from datetime import timedelta

import pytest

from collab import accounts
from collab.access import COMMAND_LINE
from collab.errors import Forbidden, Refused
from storage.tables.core import now
from tests.conftest import PASSWORD

ADDRESS = "http://127.0.0.1:7001"


def token_of(link):
    return link.removeprefix(f"{ADDRESS}/join/")


def test_the_first_link_creates_the_admin_once(site):
    superseded = token_of(accounts.first_run_link(site, ADDRESS))
    token = token_of(accounts.first_run_link(site, ADDRESS))
    with pytest.raises(Refused, match="at least 10"):
        accounts.redeem_link(site, token, "Ada", "short")

    actor = accounts.signed_in_actor(site, accounts.redeem_link(site, token, "Ada", PASSWORD))

    assert (actor.name, actor.roles) == ("Ada", {"admin", "clinician"})
    assert accounts.first_run_link(site, ADDRESS) is None
    for used in (token, superseded):
        with pytest.raises(Refused, match="used or has expired"):
            accounts.redeem_link(site, used, "Eve", PASSWORD)


def test_wrong_passwords_block_a_user_until_a_new_link(site, enrol):
    accounts.first_run_link(site, ADDRESS)
    earlier = enrol("Ada", "clinician")
    for password in ["a wrong guess"] * accounts.MAX_ATTEMPTS + [PASSWORD]:
        with pytest.raises(Refused, match="name or password is wrong"):
            accounts.sign_in(site, "Ada", password)

    token = token_of(accounts.new_link(site, COMMAND_LINE, "ada"))
    assert accounts.signed_in_actor(site, token) is None
    accounts.redeem_link(site, token, "", "a new password")

    assert accounts.signed_in_actor(site, accounts.sign_in(site, "ADA", "a new password"))
    assert accounts.signed_in_actor(site, earlier) is None


def test_a_sign_in_expires(site, enrol, monkeypatch):
    token = enrol("Ada", "clinician")
    monkeypatch.setattr(accounts, "now", lambda: now() + timedelta(hours=13))

    assert accounts.signed_in_actor(site, token) is None


def test_a_disabled_user_is_out_and_no_admin_link_reappears(site, enrol):
    token = enrol("Ada", "admin")

    accounts.disable(site, COMMAND_LINE, "Ada")

    assert accounts.signed_in_actor(site, token) is None
    assert accounts.first_run_link(site, ADDRESS) is None
    with pytest.raises(Refused):
        accounts.sign_in(site, "Ada", PASSWORD)


def test_only_an_admin_invites(site, clinician):
    with pytest.raises(Forbidden):
        accounts.invite(site, clinician, "Eve", ["admin"])

    assert accounts.list_users(site, COMMAND_LINE) == [("Dr Rivera", ["clinician"], "active")]


def test_the_data_folder_is_private_and_holds_no_password_or_token(site, enrol, home):
    token = enrol("Ada", "clinician")

    stored = b"".join(file.read_bytes() for file in home.glob("stagewise.db*"))
    assert b"Ada" in stored
    assert PASSWORD.encode() not in stored
    assert token.encode() not in stored
    assert {path.stat().st_mode & 0o077 for path in [home, *home.iterdir()]} == {0}
