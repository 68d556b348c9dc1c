import io
import zipfile
from datetime import date
from itertools import count

from collab import accounts, sessions, stages
from collab.access import COMMAND_LINE
from collab.http_api.api_tokens import create_token
from collab.policies import NO_POLICY, STARTER
from collab.policies.promotion import resume_policy, suspend_policy
from collab.trials.protocol import Plan
from collab.trials.running import start_trial
from tests.collab.access_rules import BY_TOKEN
from tests.conftest import stored_rows
from tests.scripted import ESPRESSO, TEA, VEILED_RISK


def twice(send, path, **body):
    """As a client does that did not hear the first answer."""
    first, second = send(path, json=body), send(path, json=body)
    assert (first.status_code, first.json()) == (200, second.json())
    return second.json()


def test_a_session_from_its_start_to_its_outcome_with_each_change_sent_twice(
    api, exported, open_desk
):
    session = (
        f"/v1/sessions/{twice(api.post, '/v1/sessions', patient='P07', planned_stages=1)['id']}"
    )
    stage = f"{session}/stages/1"
    twice(api.patch, stage, revision=0, text=ESPRESSO, context="Sleeps badly.")
    open_desk("P07")  # records consent

    round_ = api.post(f"{stage}/suggest", json={"revision": 1}).json()
    assert round_["recommended"] == round_["candidates"][1]["text"] == TEA
    assert "dropped" not in round_
    choice = {"revision": 1, "round_id": round_["round_id"], "candidate": 1}
    assert [api.post(f"{stage}/accept", json=choice).status_code for _ in range(2)] == [200, 409]
    assert twice(api.post, f"{stage}/commit", revision=2)["awaiting_outcome"]
    helped = {"kind": "helped", "value": 1, "observed_on": str(date.today())}
    plan = twice(api.post, f"{session}/outcomes", measures=[helped])

    assert (plan["status"], plan["outcomes_revision"]) == ("finished", 1)
    [record] = exported()
    [logged] = record["stages"]
    assert (logged["draft"], logged["final"], record["outcome"]) == (ESPRESSO, TEA, 1)


def test_a_plan_holds_only_what_was_committed_for_the_patient(api, desk):
    desk.commit("Walk at nine.", context="Private context.")
    desk.commit("Private, and not sent.", sent=False)
    desk.write("Private draft.")
    desk.do(stages.amend_stage, 1, 1, "Walk at ten.", True, "Private reason.")

    plan = api.get(f"/v1/sessions/{desk.id}/plan")

    assert [(m["number"], m["revision"], m["text"]) for m in plan.json()["messages"]] == [
        (1, 2, "Walk at ten.")
    ]
    assert "Private" not in plan.text + api.get("/v1/sessions").text


def test_sessions_are_found_by_status_and_by_patient(api, open_desk):
    open_desk("P07")
    open_desk("P08").do(sessions.end_session, False, "Moved away.")

    def found(**query):
        return [session["patient"] for session in api.get("/v1/sessions", params=query).json()]

    assert found() == ["P07", "P08"]
    assert found(status="open") == found(patient=" p07") == ["P07"]
    assert found(patient="") == []


def test_a_draft_keeps_what_it_leaves_out_and_never_overwrites_the_clinician(api, desk):
    desk.write("Walk. Rest.", context="Tired.", phq9={"total": 9}, locked=["Walk."])
    stage, before = f"/v1/sessions/{desk.id}/stages/1", desk.stage["work"]

    twice(api.patch, stage, revision=1, text="Walk. Read.")
    assert desk.stage["work"] == before | {"text": "Walk. Read."}
    assert api.patch(stage, json={"revision": 1, "text": "Another."}).status_code == 409
    desk.write("Mine.")
    assert api.patch(stage, json={"revision": 1, "text": "Walk. Read."}).status_code == 409
    assert desk.text == "Mine."


def test_a_suspended_policy_offers_nothing_and_its_earlier_round_cannot_be_taken(api, desk, site):
    stage = f"/v1/sessions/{desk.id}/stages/1"
    choice = {"revision": 1, "round_id": desk.ask(ESPRESSO)["id"], "candidate": 1}
    suspend_policy(site, COMMAND_LINE, STARTER)

    asked = api.post(f"{stage}/suggest", json={"revision": 1})
    assert (asked.status_code, "suspended" in asked.json()["error"]) == (503, True)
    assert api.post(f"{stage}/accept", json=choice).is_error
    assert desk.text == ESPRESSO

    resume_policy(site, COMMAND_LINE, STARTER)
    site.policy.wait()
    assert api.post(f"{stage}/suggest", json={"revision": 1}).status_code == 200


def test_a_trials_arm_with_no_suggestions_gets_none_but_is_screened_for_risk(api, site, policy):
    plan = Plan(name="Spring", policies=[NO_POLICY, STARTER], difference=0.2)
    start_trial(site, COMMAND_LINE, plan)
    for code in count():  # the draw has no seed, but a block holds every arm
        new = {"patient": f"P{code}", "trial_consent": True}
        session = api.post("/v1/sessions", json=new).json()
        assert session["randomised"]
        if session["policy"] == {"name": NO_POLICY, "state": "none"}:
            break
    assert not api.post("/v1/sessions", json={"patient": "Unasked"}).json()["randomised"]
    stage = f"/v1/sessions/{session['id']}/stages/1"

    draft = {"revision": 0, "text": ESPRESSO, "context": VEILED_RISK}
    assert api.patch(stage, json=draft).json()["risk"]
    assert "no suggestions" in api.post(f"{stage}/suggest", json={"revision": 1}).json()["error"]
    assert api.post(f"{stage}/commit", json={"revision": 1}).json()["committed"] == 1
    assert policy.requests == []


def test_an_export_is_a_zip_of_three_files(client, desk, site, enrol):
    desk.commit("Walk at nine.")
    token = create_token(site, accounts.signed_in_actor(site, enrol("Ro", "researcher")), "R")
    client.headers["Authorization"] = f"bearer {token}"

    answer = client.post("/v1/export", json={"format": "jsonl", "selection": {"status": "open"}})

    with zipfile.ZipFile(io.BytesIO(answer.content)) as packed:
        data, _codebook, _manifest = packed.namelist()
        assert b"Walk at nine." in packed.read(data)
    misspelt = client.post("/v1/export", json={"selection": {"tasks": "other"}})
    assert "`selection.tasks`" in misspelt.json()["error"]


def test_bad_input_is_named_but_not_quoted_and_changes_nothing(api, desk, site):
    stage, as_json = f"/v1/sessions/{desk.id}/stages/1", {"Content-Type": "application/json"}
    api.get(f"/v1/sessions/{desk.id}")
    before = stored_rows(site.database.file)
    unreadable = [b'{"text": "Private', b'{"revision": 0, "text": "\\ud83d"}', b'"\xe9"', b"[]"]
    outcomes = f"/v1/sessions/{desk.id}/outcomes"
    measure = {"kind": "phq9", "value": 9, "observed_on": str(date.today()), "item9": 2}

    refused = [
        (400, "`measures.0.item9`", api.post(outcomes, json={"measures": [measure]})),
        (400, "`revision`", api.patch(stage, json={"revision": "Private."})),
        (400, "`phq9.total`", api.patch(stage, json={"revision": 0, "phq9": {"total": 28}})),
        (400, "`send`", api.post(f"{stage}/commit", json={"revision": 0, "send": False})),
        (400, "`status`", api.get("/v1/sessions?status=Private")),
        (400, "Content-Type", api.patch(stage, content='{"revision": 0, "text": "Private."}')),
        *((400, "JSON", api.patch(stage, content=body, headers=as_json)) for body in unreadable),
        (400, "no such stage", api.patch(f"{stage}{10**30}", json={"revision": 0})),
        (409, "changed", api.patch(stage, json={"revision": 10**30})),
        (411, "Content-Length", api.patch(stage, content=iter([b"{}"]))),
        (404, "/v1/docs", api.get("/v1/")),
        (404, "/v1/docs", api.delete(stage)),
    ]

    for status, cause, answer in refused:
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), cause
        assert "Private" not in answer.text
    assert stored_rows(site.database.file) == before


def test_the_openapi_document_types_every_route(client):
    document = client.get("/v1/openapi.json").json()
    operations = {
        f"{method.upper()} {path}": operation
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }

    assert operations.keys() == BY_TOKEN.keys() - {"GET /metrics"}
    for operation in operations.values():
        assert operation["security"] == [{"token": []}]
        assert operation["responses"].keys() == {"200", "4XX", "5XX"}
        assert all(kind["schema"] for kind in operation["responses"]["200"]["content"].values())
