from playwright.sync_api import expect

from collab import accounts
from collab.access import COMMAND_LINE
from tests.browser.driver import Clinician
from tests.conftest import PASSWORD


def confirm(user, label):
    user.page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()
    expect(user.page.get_by_role("dialog")).to_have_count(0)


def test_an_admin_invites_changes_and_disables_and_the_trail_shows_it(
    visit, open_window, server, site
):
    accounts.first_run_link(site, server.url)
    admin = visit("Ada", "admin")
    page = admin.page
    page.get_by_role("link", name="Users").click()
    admin.button("Invite a colleague").click()
    page.get_by_label("Name").fill("Dr Okafor")
    confirm(admin, "Create the link")

    okafor = Clinician(open_window().new_page())
    okafor.page.goto(page.get_by_label("One-time link").input_value())
    okafor.page.get_by_label("Password").fill(PASSWORD)
    okafor.button("Continue").click()
    okafor.page.get_by_role("link", name="Dr Okafor").click()
    okafor.page.get_by_label("Current password").fill(PASSWORD)
    okafor.page.get_by_label("New password").fill("another long one")
    okafor.button("Change password").click()
    okafor.page.get_by_label("Name").fill("dr okafor")
    okafor.page.get_by_label("Password").fill("another long one")
    okafor.button("Sign in").click()
    okafor.sees("No sessions yet")

    row = page.get_by_role("row", name="Dr Okafor")
    row.get_by_role("button", name="Roles").click()
    page.get_by_role("checkbox", name="researcher").check()
    confirm(admin, "Save")
    expect(row).to_contain_text("clinician, researcher")
    row.get_by_role("button", name="Disable").click()
    confirm(admin, "Disable")
    okafor.page.reload()
    expect(okafor.button("Sign in")).to_be_visible()

    page.get_by_role("link", name="Audit").click()
    page.get_by_label("Words").fill("ada okafor")
    admin.button("Search").click()
    expect(page.locator("td:nth-child(3)")).to_have_text(["disable", "set roles", "invite"])


def test_two_clinicians_follow_each_other_and_one_hands_over(clinician, visit):
    okafor = visit("Dr Okafor", "clinician")
    okafor.sees("No sessions yet")
    clinician.write("Walk at nine.")
    clinician.button("Share").click()
    clinician.page.get_by_label("Colleague").select_option("Dr Okafor")
    confirm(clinician, "Share")

    okafor.page.reload()
    okafor.page.get_by_role("link", name="Shared with you").click()
    expect(okafor.message).to_have_value("Walk at nine.")
    okafor.write("Walk at ten.")
    expect(clinician.message).to_have_value("Walk at ten.")

    clinician.button("Hand over").click()
    clinician.page.get_by_label("Colleague").select_option("Dr Okafor")
    confirm(clinician, "Hand over")

    clinician.sees("No sessions yet")
    expect(okafor.button("Hand over")).to_be_visible()
    clinician.page.go_back()
    expect(clinician.page.get_by_role("alert")).to_contain_text("no such session")


def test_an_admin_hands_over_one_patient_of_a_caseload(clinician, visit, server):
    okafor = visit("Dr Okafor", "clinician")
    page = clinician.page
    page.goto(server.url)
    clinician.start("P08")
    page.get_by_role("link", name="Users").click()
    page.get_by_role("row", name="Dr Rivera").get_by_role("button", name="Hand over").click()
    page.get_by_label("Colleague").select_option("Dr Okafor")

    page.get_by_label("Only this patient").fill("P99")
    page.get_by_role("dialog").get_by_role("button", name="Hand over").click()
    clinician.sees("no such patient")
    page.get_by_label("Only this patient").fill("p08")
    confirm(clinician, "Hand over")

    clinician.sees("Handed 1 session to Dr Okafor.")
    for user, has, lacks in ((okafor, "P08", "P07"), (clinician, "P07", "P08")):
        user.page.goto(server.url)
        user.sees(has)
        expect(user.page.locator(".caseload").get_by_text(lacks)).to_have_count(0)


def test_joining_and_signing_in_by_single_sign_on(provider, server, window, site):
    accounts.first_run_link(site, server.url)
    provider.subject = "ada-1"
    ada = Clinician(window.new_page())
    ada.page.goto(accounts.invite(site, COMMAND_LINE, "Ada", ["clinician"]))

    for _ in ("joining", "signing in"):
        ada.page.get_by_role("link", name="Use single sign-on").click()
        ada.sees("No sessions yet")
        ada.button("Sign out").click()
