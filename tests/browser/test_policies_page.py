from threading import Event

from playwright.sync_api import expect
from sqlalchemy import update

from collab.policies import NO_POLICY, runner
from storage.tables.core import EditSession
from tests import scripted
from tests.made_up_policies import UNSAFE, add
from tests.scripted import ESPRESSO, TEA, VEILED_RISK


def test_a_researcher_reads_the_comparison_promotes_and_rolls_back(site, server, visit):
    add(site, "march")
    add(site, "april", safety=UNSAFE)
    user = visit("Ren", "researcher")
    page = user.page
    confirm = page.locator("dialog .primary")

    page.goto(f"{server.url}/research#policies/april")
    user.sees("93 of 94 cases passed.")
    expect(user.button("Promote")).to_be_disabled()
    page.get_by_role("link", name="All policies").click()
    page.get_by_role("link", name="march").click()
    user.sees("94 of 94 cases passed.")
    expect(page.get_by_role("region", name="Verdict")).to_contain_text("better than starter")
    expect(page.get_by_label("Calibration of Q").locator(".point")).to_have_count(8)
    expect(user.button("Suspend")).to_have_count(0)
    user.button("Promote").click()
    confirm.click()
    user.sees("Promoted march for intervention")

    page.get_by_role("link", name="All policies").click()
    user.button("Roll back intervention").click()
    confirm.click()
    user.sees("Rolled back to starter")


def test_suggestions_leave_the_screen_when_their_policy_is_suspended(clinician, run, monkeypatch):
    monkeypatch.setattr(scripted, "SOURCES", ["editor", "ascent", "logs"])
    clinician.ask(ESPRESSO)
    expect(clinician.candidates.last).to_contain_text("Used before at this site")
    clinician.page.keyboard.press("2")
    expect(clinician.message).to_have_value(TEA)

    run("policies", "suspend", "starter")

    clinician.sees("Your message holds a suggestion from it")
    expect(clinician.candidates).to_have_count(0)
    clinician.button("Undo").click()
    expect(clinician.message).to_have_value(ESPRESSO)
    run("policies", "resume", "starter")
    expect(clinician.button("Ask again")).to_be_visible()


def test_a_session_without_suggestions_still_prompts_for_risk(clinician, site):
    with site.database.write() as db:
        db.execute(update(EditSession).values(policy=NO_POLICY))
    clinician.page.reload()
    clinician.sees("This session has no suggestions")
    expect(clinician.button("Suggest")).to_have_count(0)

    clinician.context.fill(VEILED_RISK)
    clinician.write(ESPRESSO)
    clinician.sees("Assess risk")
    clinician.button("Commit and copy").click()

    expect(clinician.earlier).to_contain_text(ESPRESSO)
    expect(clinician.page.locator(".chart")).to_have_count(0)


def test_an_ask_waits_for_a_policy_that_is_loading(clinician, site, policy, monkeypatch):
    monkeypatch.setattr(runner, "PATIENCE", 0)
    loaded = Event()
    site.policy = runner.PolicyRunner(lambda name: loaded.wait(60) and policy, site.policy.usual)
    site.policy.start()
    clinician.write(ESPRESSO)

    with clinician.page.expect_response("**/api/ask") as refused:
        clinician.button("Suggest").click()
    expect(clinician.button("Loading the model…")).to_be_visible()
    loaded.set()

    assert refused.value.status == 503
    expect(clinician.candidates).to_have_count(3)
