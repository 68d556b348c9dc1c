import sys

from playwright.sync_api import expect

from collab.access import COMMAND_LINE
from collab.research.importing import import_file
from collab.research.incoming import Options
from collab.training.jobs import list_jobs
from collab.training.running import run_queued
from tests import quick_learner
from tests.cohort import cohort


def test_a_researcher_sees_what_is_needed_then_starts_and_cancels_jobs(
    site, server, visit, tmp_path, monkeypatch
):
    def load(patients):
        (tmp_path / "in.csv").write_text(cohort(patients))
        import_file(site, COMMAND_LINE, tmp_path / "in.csv", Options())

    monkeypatch.setitem(sys.modules, quick_learner.MODULE, quick_learner)
    load(12)
    user = visit("Ada", "researcher")
    user.page.goto(f"{server.url}/research#retrain")
    user.sees("Still needed: 8")
    expect(user.button("Retrain")).to_be_disabled()
    load(20)
    user.page.reload()

    job = user.retrain("v2")
    job.get_by_role("button", name="Cancel").click()
    user.button("Stop it").click()
    expect(job).to_contain_text("Cancelled")
    job = user.retrain("v3")
    run_queued(site, list_jobs(site, COMMAND_LINE)[0]["id"])

    expect(job.get_by_role("link")).to_have_attribute("href", "#policies/v3")
    expect(job.get_by_role("img", name="Loss: Fitting Q").locator(".js-line")).to_have_count(1)
