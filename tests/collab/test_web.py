from datetime import date

import pytest
from fastapi.testclient import TestClient

from collab import views
from collab.web.api import ACTIONS
from collab.web.guard import COOKIE, MAX_BODY
from collab.web.server import create_app
from tests.conftest import PASSWORD
from tests.scripted import ESPRESSO

STAGE = {"number": 2, "revision": 1}
ROUND = STAGE | {"round_id": 1}
ON_A_SESSION = {
    "session_view": {},
    "plan_session": {"planned_stages": 5, "due_on": "2030-01-01"},
    "end_session": {"finished": True},
    "set_caution": {"caution": "falls", "applies": True},
    "save_stage": STAGE | {"work": {"text": "Mine."}, "next_revision": 2, "tab": "tab"},
    "commit_stage": STAGE,
    "amend_stage": {"number": 1, "revision": 1, "text": "Mine.", "sent": True},
    "ask": STAGE,
    "accept": ROUND | {"candidate": 0},
    "keep_draft": ROUND,
    "flag_candidate": ROUND | {"candidate": 0},
    "undo": STAGE,
    "record_outcome": {
        "measures": [{"kind": "helped", "value": 1, "observed_on": str(date.today())}]
    },
}


@pytest.fixture
def client(site):
    app = create_app(site, "127.0.0.1")
    return TestClient(app, base_url="http://127.0.0.1", follow_redirects=False)


@pytest.fixture
def signed_in(client, clinician):
    client.post("/sign-in", data={"name": clinician.name, "password": PASSWORD})
    return client


def test_no_action_reaches_another_clinicians_session(client, desk, enrol):
    assert set(ACTIONS) == {*ON_A_SESSION, "about", "caseload", "start_session"}
    desk.commit("Walk.")
    desk.ask(ESPRESSO)
    before = desk.view
    visitors = [
        ("", 401),
        (enrol("Eve", "admin", "clinician"), 403),
        (enrol("Al", "annotator"), 403),
    ]

    for token, status in visitors:
        client.cookies.set(COOKIE, token)
        for action, arguments in ON_A_SESSION.items():
            response = client.post(f"/api/{action}", json={"session_id": desk.id} | arguments)
            assert response.status_code == status, action
        assert "P07" not in client.post("/api/caseload", json={}).text

    assert desk.view == before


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


def test_bad_requests_get_a_message_without_their_text(signed_in, desk):
    def save(**work):
        body = {"session_id": desk.id, **ON_A_SESSION["save_stage"], "number": 1, "revision": 0}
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
