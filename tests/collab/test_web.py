import pytest
from fastapi.testclient import TestClient

from collab import views
from collab.settings import Settings
from collab.web.guard import COOKIE, MAX_BODY
from collab.web.server import create_app
from tests.conftest import PASSWORD
from tests.scripted import ESPRESSO


def test_pages_need_a_sign_in_and_signing_out_revokes_it(client, clinician):
    assert client.get("/").headers["location"] == "/sign-in"
    assert client.get("/config").status_code == 401

    admitted = client.post("/sign-in", data={"name": clinician.name, "password": PASSWORD})
    token, page = client.cookies[COOKIE], client.get("/")
    assert "HttpOnly" in admitted.headers["set-cookie"]
    assert (page.status_code, page.headers["cache-control"]) == (200, "no-store")
    assert "default-src 'self'" in page.headers["content-security-policy"]

    client.post("/sign-out")
    client.cookies.set(COOKIE, token)
    assert client.get("/").status_code == 303


def test_gradios_side_doors_are_shut(signed_in, home):
    paths = [
        f"/gradio_api/file={home / 'stagewise.db'}",
        "/gradio_api/deep_link?session_hash=a",
        "/?deep_link=a",
        "/gradio_api/runs",
        "/gradio_api/upload",
        "/monitoring",
    ]

    assert [signed_in.get(path).json() for path in paths] == [
        {"error": "There is no such page."}
    ] * len(paths)


def test_requests_from_other_sites_and_for_other_hosts_are_refused(signed_in):
    def start(**headers):
        return signed_in.post("/api/start_session", json={"code": "P07"}, headers=headers)

    assert start(origin="http://127.0.0.1:9").status_code == 403
    assert start(**{"sec-fetch-site": "same-site"}).status_code == 403
    assert start(host="clinic.invalid").status_code == 400
    assert signed_in.post("/api/caseload", json={}).json() == []
    assert start(origin="http://127.0.0.1").status_code == 200


@pytest.mark.parametrize("listening_on", ["127.0.0.1", "0.0.0.0"])
def test_behind_a_proxy_only_its_name_is_served_and_the_cookie_is_secure(
    site, clinician, listening_on
):
    site.settings = Settings(public_url="https://Clinic.invalid/")
    client = TestClient(create_app(site, listening_on), follow_redirects=False)
    form = {"name": clinician.name, "password": PASSWORD}

    def sign_in(host):
        return client.post("/sign-in", data=form, headers={"host": host})

    admitted = sign_in("clinic.invalid")
    assert "; Secure" in admitted.headers["set-cookie"]
    assert "strict-transport-security" in admitted.headers
    assert [sign_in(host).status_code for host in ("[::1]:80", "192.0.2.7")] == [303, 303]
    for foreign in ("other.invalid", "clinic.invalid.other.invalid", "[", ""):
        assert sign_in(foreign).status_code == 400


def test_listening_everywhere_does_not_admit_every_name(site):
    client = TestClient(create_app(site, "0.0.0.0"))

    assert client.get("/sign-in", headers={"host": "other.invalid"}).status_code == 400


def test_bad_requests_get_a_message_without_their_text(signed_in, desk):
    def save(**work):
        body = {"session_id": desk.id, "number": 1, "revision": 0, "next_revision": 1, "tab": "a"}
        return signed_in.post("/api/save_stage", json=body | {"work": work})

    refused = [
        save(text="Private.", phq9={"total": 99}),
        save(text="Private." * MAX_BODY),
        signed_in.post("/api/caseload", content="Private."),
        signed_in.post("/api/caseload", json={"actor": {"id": 1}}),
    ]

    assert [response.status_code for response in refused] == [400, 413, 400, 400]
    assert all("Private" not in response.json()["error"] for response in refused)
    assert desk.text == ""


def test_an_unexpected_error_leaks_no_text(signed_in, desk, monkeypatch, caplog):
    def fail(text):
        raise RuntimeError(text)

    desk.write(ESPRESSO, context=ESPRESSO)
    monkeypatch.setattr(views, "mentions_risk", fail)

    response = signed_in.post("/api/caseload", json={})

    assert response.status_code == 500
    assert "RuntimeError" in caplog.text
    assert "espresso" not in response.text + caplog.text
