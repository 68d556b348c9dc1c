from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from collab import accounts
from collab.access import COMMAND_LINE
from collab.http_api.api_tokens import create_token
from collab.policies.promotion import suspend_policy
from collab.settings import Settings
from collab.site import Site
from collab.web.server import create_app
from tests.scripted import ESPRESSO


def test_the_server_is_healthy_at_once_and_ready_only_with_its_model_and_database(policy):
    site = Site(Settings(), lambda folder: policy)
    client = TestClient(create_app(site, "127.0.0.1"), base_url="http://127.0.0.1")

    def readiness():
        answer = client.get("/readyz")
        assert client.get("/healthz").status_code == client.head("/healthz").status_code == 200
        return answer.status_code, *answer.json().values()

    assert readiness() == (503, "ready", "loading")
    site.policy.start()
    site.policy.wait()
    assert readiness() == (200, "ready", "ready")
    suspend_policy(site, COMMAND_LINE, "starter")
    assert readiness() == (503, "ready", "suspended")
    site.database.close()
    site.database.file.write_bytes(b"Not a database. " * 100)
    assert readiness() == (503, "failed", "unknown")


def test_metrics_count_requests_by_handler_and_hold_nothing_of_them(
    api, signed_in, desk, site, enrol
):
    admin = accounts.signed_in_actor(site, enrol("Ada", "admin"))
    scraper = {"Authorization": f"Bearer {create_token(site, admin, 'Scraper', 'metrics')}"}

    def scrape():
        text = api.get("/metrics", headers=scraper).text
        families = text_string_to_metric_families(text)
        return text, {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}

    _, before = scrape()
    desk.write(ESPRESSO)
    api.post(f"/v1/sessions/{desk.id}/stages/1/suggest", json={"revision": 1})
    api.post("/api/session_view", json={"session_id": desk.id})
    for path in ("/v1/sessions?patient=P07", "/v1/sessions/P07", "/v1/P07", "/api/P07", "/P07"):
        for method in ("GET", "POST", "P07"):
            api.request(method, path, json={})
    api.get("/page/P07")
    text, after = scrape()

    for counted in (("suggest", "200"), ("session_view", "200"), ("get_session", "403")):
        key = ("stagewise_requests_total", *counted)
        assert after[key] == before.get(key, 0) + 1
    assert after["stagewise_request_seconds_sum", "suggest"] > 0
    assert after["stagewise_model_ready",] == 1
    assert not any(word in text for word in ("P07", desk.id, "espresso", "Rivera", "Ada"))
