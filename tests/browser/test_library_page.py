import re

from playwright.sync_api import expect

from collab.access import COMMAND_LINE
from collab.library import list_entries
from collab.web.guard import COOKIE

ENTRY = "Water the <b>zinnias</b> ${1+1} times."


def test_an_admin_adds_retires_and_restores_an_entry(clinician, site):
    page = clinician.page
    page.get_by_role("link", name="Library").click()
    expect(page.get_by_role("radio")).to_have_count(10)

    page.get_by_label("New entry").fill(ENTRY)
    clinician.button("Add to the library").click()
    page.get_by_label(f"{ENTRY} (added)").check()
    clinician.button("Retire the selected entry").click()
    page.get_by_label(f"{ENTRY} (retired)").check()
    clinician.button("Bring it back").click()
    expect(page.get_by_label(f"{ENTRY} (added)")).to_be_visible()
    page.get_by_label("Search the library").press_sequentially("ZINNIAS")

    expect(page.get_by_role("radio")).to_have_count(1)
    assert [entry.state for entry in list_entries(site, COMMAND_LINE, ENTRY)] == ["added"]


def test_a_clinician_can_neither_change_nor_see_the_library(clinician, server, window, site, enrol):
    page = clinician.page
    page.get_by_role("link", name="Library").click()
    expect(page.get_by_role("radio")).to_have_count(10)
    window.add_cookies([{"name": COOKIE, "value": enrol("Eve", "clinician"), "url": server.url}])
    refusal = re.compile("needs the admin role")

    page.get_by_label("New entry").fill(ENTRY)
    clinician.button("Add to the library").click()

    expect(page.get_by_label("Status")).to_have_value(refusal)
    assert list_entries(site, COMMAND_LINE, ENTRY) == []
    page.reload()
    clinician.sees("No sessions yet")
