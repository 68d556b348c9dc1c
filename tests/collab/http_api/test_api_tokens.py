from datetime import timedelta

import pytest

from collab import sign_ins, tokens, users
from collab.access import COMMAND_LINE
from collab.audit import audit_trail
from collab.backups import back_up
from collab.errors import Refused
from collab.http_api import api_tokens
from collab.http_api.api_tokens import PREFIX, create_token, holder_of, list_tokens, revoke_token
from storage.tables.core import now
from tests.conftest import PASSWORD, stored_rows


def test_a_token_is_stored_as_a_hash_and_its_life_is_audited(site, clinician):
    token = create_token(site, clinician, "Texts", "messaging", days=2)
    assert list_tokens(site, clinician)[0].last_used_on is None

    assert holder_of(site, token) == (clinician, "messaging")
    assert token.removeprefix(PREFIX) not in str(stored_rows(site.database.file))
    [listed] = list_tokens(site, clinician)
    assert (listed.label, listed.last_used_on) == ("Texts", now().date())

    revoke_token(site, clinician, listed.id)
    assert holder_of(site, token) is None
    assert stored_rows(site.database.file)["api_tokens"] == []
    events = audit_trail(site, COMMAND_LINE, listed.id).events
    assert [event.action for event in events] == ["revoke token", "create token"]


def test_a_token_expires(site, clinician, monkeypatch):
    short, long = (create_token(site, clinician, f"{days}", days=days) for days in (1, 2))
    for module in (tokens, api_tokens):
        monkeypatch.setattr(module, "now", lambda: now() + timedelta(days=1, minutes=1))

    assert holder_of(site, short) is None
    assert holder_of(site, long)
    assert [token.label for token in list_tokens(site, clinician)] == ["2"]


@pytest.mark.parametrize(
    "end",
    [
        lambda site, user: users.disable_user(site, COMMAND_LINE, user.name),
        lambda site, user: users.reset_user(site, COMMAND_LINE, user.name),
        lambda site, user: sign_ins.change_password(site, user, PASSWORD, "another long one"),
    ],
)
def test_a_token_ends_for_good_with_its_users_other_ways_in(site, clinician, end):
    token = create_token(site, clinician, "Texts")
    sign_ins.sign_out_everywhere(site, clinician)
    assert holder_of(site, token)

    end(site, clinician)

    assert holder_of(site, token) is None
    assert list_tokens(site, COMMAND_LINE) == []


def test_a_token_follows_its_users_roles(site, clinician, api):
    assert api.get("/v1/sessions").status_code == 200
    users.set_roles(site, COMMAND_LINE, clinician.name, ["annotator"])
    assert api.get("/v1/sessions").status_code == 403


def test_a_restore_brings_back_no_token(site, clinician, run, tmp_path):
    token = create_token(site, clinician, "Texts")
    back_up(site, COMMAND_LINE, tmp_path / "b.zip")
    site.database.close()

    assert run("restore", "b.zip", "--force")[0] == 0
    assert holder_of(site, token) is None


@pytest.mark.parametrize("wrong", [{"days": 0}, {"days": 10**12}, {"label": " "}])
def test_a_bad_request_makes_no_token(site, clinician, wrong):
    with pytest.raises(Refused):
        create_token(site, clinician, **{"label": "Texts"} | wrong)
    assert list_tokens(site, clinician) == []


def test_the_command_line_manages_anybodys_tokens(site, clinician, run):
    _, printed = run("tokens", "create", "dr rivera", "--label", "Texts", "--scope", "Messaging")
    assert holder_of(site, printed.strip()) == (clinician, "messaging")
    token_id, *cells = run("tokens", "list")[1].split("\t")
    assert cells[:3] == ["Dr Rivera", "Texts", "messaging"]

    assert run("tokens", "revoke", token_id)[0] == 0
    assert holder_of(site, printed.strip()) is None
    assert "no such token" in run("tokens", "revoke", token_id)[0]
    assert "admin role" in run("tokens", "create", "Dr Rivera", "--scope", "metrics")[0]
    run("users", "disable", "Dr Rivera")
    assert "disabled" in run("tokens", "create", "Dr Rivera")[0]
