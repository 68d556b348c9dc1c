"""The first run from end to end, with the real command, server and starter policy."""

import json
import subprocess

from playwright.sync_api import expect

from tests.browser.driver import STAGEWISE, Clinician, download_backbones, watched_server
from tests.browser.watched import ALARM

DRAFT = "Have an espresso after dinner."
FACT = "Do not stop your sertraline suddenly."


def test_two_stages_and_an_outcome_reach_the_export(window, tmp_path):
    download_backbones()
    with watched_server(tmp_path) as link:
        clinician = Clinician(window.new_page())
        clinician.create_account(link)
        clinician.start("P07")
        clinician.record_consent()
        clinician.ask(DRAFT)
        expect(clinician.page.locator(".round .scatterlayer .trace")).to_have_count(2)
        shown = clinician.candidates.count()
        first = clinician.accept_and_commit()
        clinician.ask(f"{FACT} Nap as long as you like.")
        second = clinician.accept_and_commit()
        assert clinician.clipboard() == second
        clinician.record_outcome("Helped")
        subprocess.run([STAGEWISE, "export", tmp_path / "out.jsonl"], check=True)

    record = json.loads((tmp_path / "out.jsonl").read_text(encoding="utf-8"))
    [round_] = record["stages"][0]["rounds"]
    assert [stage["final"] for stage in record["stages"]] == [first, second]
    assert record["stages"][0]["draft"] == DRAFT != first == round_["recommended"]
    assert second.startswith(FACT)
    assert 1 <= shown == len(round_["candidates"]) <= 5
    assert round_["trace"]
    assert record["outcome"] == 1
    log = (tmp_path / "server.log").read_text()
    assert not any(text in log for text in (ALARM, "espresso", "sertraline"))
