from datetime import timedelta

import pytest

from collab import accounts, passwords, sign_ins, tokens, users
from collab.access import COMMAND_LINE
from collab.audit import audit_trail
from collab.errors import Forbidden, Refused
from storage.tables.core import User, now
from tests.conftest import PASSWORD

ADDRESS = "http://127.0.0.1:7001"
REAL_HASHER = passwords._argon2


def token_of(link):
    return link.rpartition("/join/")[2]


def states(site):
    return {user.name: user.state for user in users.list_users(site, COMMAND_LINE)}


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


def test_the_first_link_dies_when_an_admin_joins_another_way(site, enrol):
    token = token_of(accounts.first_run_link(site, ADDRESS))
    enrol("Ada", "admin")

    with pytest.raises(Refused, match="used or has expired"):
        accounts.redeem_link(site, token, "Eve", PASSWORD)


def test_wrong_passwords_block_a_user_for_a_while(site, enrol, monkeypatch):
    enrol("Ada", "clinician")
    for password in ["a wrong guess"] * sign_ins.MAX_ATTEMPTS + [PASSWORD]:
        with pytest.raises(Refused, match="name or password is wrong"):
            sign_ins.sign_in(site, "Ada", password)
    assert states(site) == {"Ada": "blocked"}

    monkeypatch.setattr(sign_ins, "now", lambda: now() + timedelta(minutes=6))

    assert accounts.signed_in_actor(site, sign_ins.sign_in(site, "ADA", PASSWORD))


def test_guessing_at_many_names_blocks_only_that_address(site, enrol):
    enrol("Ada", "clinician")
    for number in range(sign_ins.MAX_FAILURES_FROM_AN_ADDRESS):
        with pytest.raises(Refused, match="name or password is wrong"):
            sign_ins.sign_in(site, f"secret {number}", "a guess", "192.0.2.1")

    with pytest.raises(Refused, match="Too many"):
        sign_ins.sign_in(site, "Ada", PASSWORD, "192.0.2.1")
    assert sign_ins.sign_in(site, "Ada", PASSWORD, "192.0.2.2")
    assert audit_trail(site, COMMAND_LINE, "secret").events == []


def test_a_reset_ends_the_password_and_the_sign_ins_at_once(site, enrol):
    earlier = enrol("Ada", "clinician")

    token = token_of(users.reset_user(site, COMMAND_LINE, "ada"))

    assert accounts.signed_in_actor(site, earlier) is None
    assert accounts.signed_in_actor(site, token) is None
    with pytest.raises(Refused):
        sign_ins.sign_in(site, "Ada", PASSWORD)
    accounts.redeem_link(site, token, "", "un café très fort")
    assert sign_ins.sign_in(site, "Ada", "un cafe\u0301 tre\u0300s fort")


def test_sign_ins_and_links_expire(site, enrol, monkeypatch):
    token = enrol("Ada", "clinician")
    link = token_of(accounts.invite(site, COMMAND_LINE, "Bo", ["annotator"]))

    monkeypatch.setattr(tokens, "now", lambda: now() + timedelta(hours=13))
    assert accounts.signed_in_actor(site, token) is None
    assert accounts.link_owner(site, link) == "Bo"

    monkeypatch.setattr(tokens, "now", lambda: now() + timedelta(days=4))
    with pytest.raises(Refused, match="expired"):
        accounts.link_owner(site, link)


def test_revoking_ends_one_users_sign_ins_and_leaves_their_password(site, enrol):
    first, other = enrol("Ada", "clinician"), enrol("Bo", "clinician")
    second = sign_ins.sign_in(site, "Ada", PASSWORD)
    assert [user.sign_ins for user in users.list_users(site, COMMAND_LINE)] == [2, 1]

    users.sign_out_user(site, COMMAND_LINE, "Ada")

    alive = [bool(accounts.signed_in_actor(site, token)) for token in (first, second, other)]
    assert alive == [False, False, True]
    assert sign_ins.sign_in(site, "Ada", PASSWORD)


def test_changing_a_password_needs_the_old_one_and_signs_out(site, enrol):
    token = enrol("Ada", "annotator")
    ada = accounts.signed_in_actor(site, token)
    with pytest.raises(Refused, match="wrong"):
        sign_ins.change_password(site, ada, "a guess", "a new password")

    sign_ins.change_password(site, ada, PASSWORD, "a new password")

    assert accounts.signed_in_actor(site, token) is None
    assert sign_ins.sign_in(site, "Ada", "a new password")


def test_a_disabled_user_is_out_and_no_admin_link_reappears(site, enrol):
    token = enrol("Ada", "admin")

    users.disable_user(site, COMMAND_LINE, "Ada")

    assert accounts.signed_in_actor(site, token) is None
    assert accounts.first_run_link(site, ADDRESS) is None
    with pytest.raises(Refused):
        sign_ins.sign_in(site, "Ada", PASSWORD)


def test_new_roles_hold_at_once_and_an_admin_cannot_drop_their_own(site, enrol):
    ada, bo = accounts.signed_in_actor(site, enrol("Ada", "admin")), enrol("Bo", "admin")

    users.set_roles(site, ada, "Bo", ["Researcher", "annotator"])

    assert accounts.signed_in_actor(site, bo).roles == {"researcher", "annotator"}
    with pytest.raises(Forbidden):
        accounts.invite(site, accounts.signed_in_actor(site, bo), "Eve", ["admin"])
    for change, *more in [(users.set_roles, ["clinician"]), [users.disable_user]]:
        with pytest.raises(Refused, match="your own access"):
            change(site, ada, "Ada", *more)
    assert users.list_users(site, ada)[0].roles == ["admin"]


def test_an_imported_name_can_be_invited_but_a_taken_one_cannot(site):
    with site.database.write() as db:
        db.add(User(name="Dr Lund", name_key="dr lund", roles=[]))
    assert states(site) == {"Dr Lund": "no account"}

    accounts.invite(site, COMMAND_LINE, "dr lund", ["clinician"])

    assert states(site) == {"Dr Lund": "invited"}
    for taken in ("DR LUND", COMMAND_LINE.name):
        with pytest.raises(Refused, match="already has that name"):
            accounts.invite(site, COMMAND_LINE, taken, ["admin"])


def test_only_hashes_of_passwords_and_tokens_are_stored(site, enrol, home, monkeypatch):
    monkeypatch.setattr(passwords, "_argon2", REAL_HASHER)
    token = enrol("Ada", "clinician")

    stored = b"".join(file.read_bytes() for file in home.glob("stagewise.db*"))
    assert b"$argon2id$v=19$m=65536" in stored
    assert PASSWORD.encode() not in stored
    assert token.encode() not in stored


def test_the_commands_manage_a_user(run):
    assert "/join/" in run("users", "invite", "Ada", "--role", "admin,Clinician")[1]
    run("users", "roles", "Ada", "annotator", "researcher")
    run("users", "sign-out", "Ada")
    run("users", "disable", "Ada")
    assert run("users", "list")[1] == "Ada\tannotator,researcher\tdisabled\n"

    assert "/join/" in run("users", "reset", "Ada")[1]
    assert run("users", "list")[1].endswith("invited\n")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("PUBLIC_URL", "clinic.invalid", "STAGEWISE_PUBLIC_URL is wrong"),
        ("OIDC_ISSUER", "http://login.invalid", "https://"),
        ("OIDC_ISSUER", "https://login.invalid", "OIDC_CLIENT_ID"),
        ("SIGN_IN_HOURS", "never", "STAGEWISE_SIGN_IN_HOURS is wrong"),
        ("DATABASE_URL", "nonsense", "STAGEWISE_DATABASE_URL cannot be used"),
    ],
)
def test_a_wrong_setting_is_named(run, monkeypatch, name, value, message):
    monkeypatch.setenv(f"STAGEWISE_{name}", value)

    assert message in run("users", "list")[0]
