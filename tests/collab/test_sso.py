"""Single sign-on, against a provider that runs on this machine."""

import httpx
import pytest

from collab import accounts, users
from collab.access import COMMAND_LINE
from collab.web.guard import COOKIE
from tests.provider import new_key


@pytest.fixture
def link(site):
    return accounts.invite(site, COMMAND_LINE, "Ada", ["researcher"]).rpartition("/")[2]


@pytest.fixture
def way_back(provider, client):
    """Starts afresh, visits the provider, and returns where that sends the browser."""

    def way_back(subject, link=""):
        client.cookies.clear()
        provider.subject = subject
        asked = client.get("/sso/start", params={"link": link}).headers["location"]
        return httpx.get(asked, trust_env=False).headers["location"]

    return way_back


@pytest.fixture
def sign_in(way_back, client):
    """Returns the name of whoever is signed in afterwards, if anybody."""

    def sign_in(subject, link=""):
        client.get(way_back(subject, link))
        return client.post("/api/about", json={}).json().get("user", {}).get("name")

    return sign_in


def test_an_invitation_ties_an_identity_to_an_account_until_it_is_disabled(site, sign_in, link):
    assert sign_in("Ada") is None

    assert sign_in("ada-1", link) == "Ada"
    assert sign_in("ada-1") == "Ada"
    assert sign_in("eve-2", link) is None

    users.disable_user(site, COMMAND_LINE, "Ada")
    assert sign_in("ada-1") is None


def test_one_identity_cannot_take_a_second_account(site, sign_in, link):
    sign_in("ada-1", link)
    second = accounts.invite(site, COMMAND_LINE, "Bo", ["admin"]).rpartition("/")[2]

    assert sign_in("ada-1", second) is None
    assert accounts.link_owner(site, second) == "Bo"


def test_only_a_true_token_admits(provider, sign_in, link):
    for lie in [{"iss": "http://localhost"}, {"aud": "other"}, {"nonce": "other"}, {"exp": 1}]:
        provider.claims = lie
        assert sign_in("ada-1", link) is None, lie
    provider.claims, provider.signer = {}, new_key()
    assert sign_in("ada-1", link) is None

    provider.signer = provider.key
    assert sign_in("ada-1", link) == "Ada"


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(way_back, client, link):
    back = way_back("ada-1", link)
    asking = dict(client.cookies)

    def returns_with(cookies):
        client.cookies = cookies
        return COOKIE in client.get(back).cookies

    assert [returns_with(cookies) for cookies in ({}, asking, asking)] == [False, True, False]


def test_a_refusal_at_the_provider_keeps_the_invitation(site, way_back, client, link):
    assert "did not succeed" in client.get(way_back(None, link)).text
    assert accounts.link_owner(site, link) == "Ada"


def test_a_provider_that_is_out_of_order_gets_a_message(provider, client, monkeypatch):
    monkeypatch.setattr(provider.RequestHandlerClass, "do_GET", lambda self: self.send_error(503))

    assert "did not succeed" in client.get("/sso/start").text
