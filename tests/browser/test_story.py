"""The whole loop from the first run, with the real command, server, worker and starter policy."""

import json
import re
import subprocess

from playwright.sync_api import expect

from models.policy.logs import LEAST_PATIENTS
from tests.browser.driver import (
    LOADING_MS,
    STAGEWISE,
    Clinician,
    download_backbones,
    watched_server,
)
from tests.browser.watched import ALARM
from tests.cohort import cohort

DRAFT = "Have an espresso after dinner."
FACT = "Do not stop your sertraline suddenly."
TRAINING_MS = 1_800_000


def test_sessions_and_their_outcomes_train_the_next_policy(window, tmp_path):
    download_backbones()
    (tmp_path / "others.csv").write_text(cohort(LEAST_PATIENTS - 1))
    with watched_server(tmp_path) as link:
        clinician = Clinician(page := window.new_page())
        clinician.create_account(link)
        clinician.start("P07")
        clinician.record_consent()
        clinician.ask(DRAFT)
        expect(page.locator(".round .scatterlayer .trace")).to_have_count(2)
        shown = clinician.candidates.count()
        first = clinician.accept_and_commit()
        clinician.ask(f"{FACT} Nap as long as you like.")
        second = clinician.accept_and_commit()
        assert clinician.clipboard() == second
        clinician.record_outcome("Helped")

        subprocess.run([STAGEWISE, "import", tmp_path / "others.csv"], check=True)
        page.get_by_role("link", name="Research", exact=True).click()
        page.get_by_role("link", name="Retrain", exact=True).click()
        job = clinician.retrain("v2")
        expect(job).to_contain_text(re.compile("Finished|Failed"), timeout=TRAINING_MS)
        expect(job).to_contain_text("Finished")
        expect(job.locator(".scatterlayer .trace").first).to_be_attached()
        job.get_by_role("link", name="See the comparison").click()
        clinician.button("Promote").click()
        page.get_by_role("dialog").get_by_role("button", name="Promote").click()
        expect(clinician.button("Promote")).to_have_count(0)

        page.get_by_role("link", name="Caseload", exact=True).click()
        clinician.start("P08")
        clinician.record_consent()
        expect(page.locator(".model")).to_be_empty(timeout=LOADING_MS)
        clinician.ask(DRAFT)
        third = clinician.accept_and_commit()
        subprocess.run([STAGEWISE, "export", tmp_path / "out.jsonl"], check=True)

    lines = (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
    before, *_, after = map(json.loads, lines)
    [old], [new] = before["stages"][0]["rounds"], after["stages"][0]["rounds"]
    assert [stage["final"] for stage in before["stages"]] == [first, second]
    assert before["stages"][0]["draft"] == DRAFT != first == old["recommended"]
    assert second.startswith(FACT)
    assert 1 <= shown == len(old["candidates"]) <= 5
    assert old["trace"]
    assert before["outcome"] == 1
    assert (old["policy"], new["policy"]) == ("starter", "v2")
    assert new["fingerprint"] != old["fingerprint"]
    assert DRAFT != third == new["recommended"]
    made = json.loads((tmp_path / "home/policies/v2/policy.json").read_bytes())["provenance"]
    assert before["patient"] in made["patients"]
    log = (tmp_path / "server.log").read_text()
    assert not any(text in log for text in (ALARM, "espresso", "sertraline"))
