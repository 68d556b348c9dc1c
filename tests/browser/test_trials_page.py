from playwright.sync_api import expect

from collab import accounts
from tests.trial_clinic import Clinic


def test_a_trial_is_planned_enrols_a_patient_and_is_closed(clinician):
    page = clinician.page
    home = page.url.partition("#")[0]
    page.goto(f"{home}research#trials")
    clinician.sees("426 patients")
    page.get_by_label("Improvement, in percentage points").fill("60")
    clinician.sees("must lie between")
    expect(clinician.button("Start the trial")).to_be_disabled()
    page.get_by_label("Outcome", exact=False).first.select_option("phq9")
    page.get_by_label("Standard deviation").fill("6")
    page.get_by_label("Improvement, in points").fill("3")
    clinician.sees("160 patients")
    clinician.button("Start the trial").click()
    page.get_by_label("Trial name").fill("Spring / 100%")
    clinician.button("Freeze and start").click()
    clinician.sees("0 of 160 patients randomised")
    trial = page.url

    page.goto(home)
    page.get_by_label("Patient code").fill("Q1")
    clinician.button("Start session").click()
    clinician.button("Cancel").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    clinician.button("Start session").click()
    page.get_by_label("Yes: assign them at random").check()
    clinician.button("Continue").click()
    card = page.get_by_role("region", name="Trial")
    expect(card).to_contain_text("Assigned to")
    expect(clinician.button("Record outcome")).to_be_visible()
    clinician.button("Leave the trial").click()
    clinician.button("They withdraw").click()
    expect(card).to_contain_text("They have left the trial")

    page.goto(trial)
    clinician.sees("1 of 160 patients randomised")
    clinician.button("Stop enrolling").click()
    clinician.button("Stop for good").click()
    clinician.button("Close the trial").click()
    clinician.button("Lock and close").click()
    expect(page.locator(".trials .badge")).to_have_text("Closed")
    clinician.sees("supports no conclusion")


def test_outcomes_are_shown_early_only_on_request(site, enrol, visit):
    clinic = Clinic(site, accounts.signed_in_actor(site, enrol("Dr Okafor", "clinician")))
    clinic.start()
    for session in [clinic.admit() for _ in range(14)]:
        clinic.record(session, session.policy == "starter")
    researcher = visit("Ms Lind", "researcher")
    page = researcher.page
    page.get_by_role("link", name="Research", exact=True).click()
    page.get_by_role("link", name="Trials").click()
    page.get_by_role("link", name="Spring").click()
    differences = page.get_by_role("region", name="Differences between the arms")
    researcher.sees("Nothing can be concluded yet")
    expect(differences).to_have_count(0)

    researcher.button("Look at the outcomes early").click()
    researcher.button("Look").click()

    expect(differences).to_contain_text("+100.0")
    researcher.sees("This is a look before the planned size")
