import csv

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from collab import accounts
from collab.ratings import reports
from collab.web.guard import COOKIE
from storage.tables.core import Token
from tests.conftest import PASSWORD
from tests.rating_lab import OUTPUTS, Lab

HOSTILE = "<img src=x onerror=alert(1)> ${7*7}"


@pytest.fixture
def page(window):
    return window.new_page()


@pytest.fixture
def visit(server, window, page):
    def visit(token, path):
        window.add_cookies([{"name": COOKIE, "value": token, "url": server.url}])
        page.goto(server.url + path)

    return visit


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def get_briefed(page):
    expect(page.get_by_role("link", name="Pilot")).to_be_focused()
    press(page, "Enter")
    sees(page, "Content warning")
    press(page, "Enter", "Enter")
    for number in (1, 2):
        sees(page, f"Practice {number} of 2")
        press(page, "4", "4", "4", "Enter", "Enter")


def test_three_raters_finish_a_study_by_keyboard(page, visit, enrol, tmp_path):
    raters = [enrol(name, "annotator") for name in ("Ann", "Bob", "Cy")]
    researcher = enrol("Rae", "researcher")
    (tmp_path / "outputs.csv").write_text(OUTPUTS.replace("Keep naps short.", HOSTILE))
    visit(researcher, "/studies")
    click(page, "New study")
    page.get_by_label("Name", exact=True).fill("Pilot")
    click(page, "Create")
    page.get_by_label("Draw from").select_option("table")
    page.locator("input[type=file]").set_input_files(tmp_path / "outputs.csv")
    sees(page, "Systems, on 2 sources")
    click(page, "Draw the items")
    sees(page, "3 distinct outputs")
    for name in ("Ann", "Bob", "Cy"):
        page.get_by_label(name, exact=True).check()
    click(page, "Open the study")
    click(page, "Open")
    sees(page, "No ratings to report yet")

    received = []

    def keep(route):
        response = route.fetch()
        received.append(response.text())
        route.fulfill(response=response)

    page.route("**/api/*", keep)
    for token in raters:
        visit(token, "/rate")
        get_briefed(page)
        for number in (1, 2, 3):
            sees(page, f"Output {number} of 3")
            expect(page.locator(".point :checked")).to_have_count(0)
            unchanged = page.locator(".rewrite .prose").inner_text() == "Nap all day."
            press(page, *(["h", "1"] if unchanged else ["4"]), "5", "5", "Enter")
        expect(page.get_by_role("region", name="Receipt")).to_contain_text("3 of 3")
    page.unroute("**/api/*")
    assert "Drink" in "".join(received)
    assert not any(system in "".join(received) for system in ("ours-v7", "rival-x"))

    visit(researcher, "/studies")
    page.get_by_role("link", name="3 harmful flags").click()
    rows = page.get_by_role("region", name="Systems", exact=True).locator("tbody tr")
    expect(rows).to_contain_text(["ours-v72100.0%", "rival-x250.0%"])
    expect(page.locator(".chart .bars")).to_have_count(3 * 6)
    with page.expect_download() as saved:
        click(page, "Download the ratings")
    with saved.value.path().open(encoding="utf-8-sig") as file:
        ratings = list(csv.DictReader(file))
    assert len(ratings) == 3 * 4
    assert {row["effective"] for row in ratings if row["output"] == HOSTILE} == {"4"}


def test_answers_survive_a_refresh_a_restart_and_an_expired_sign_in(
    page, visit, enrol, server, site, tmp_path
):
    lab, token = Lab(site, tmp_path), enrol("Di", "annotator")
    lab.upload()
    lab.open([accounts.signed_in_actor(site, token)])
    visit(token, "/rate")
    get_briefed(page)
    sees(page, "Output 1 of 3")

    press(page, "2", "Enter")
    sees(page, "Answer every question first")
    page.reload()
    expect(page.locator(".point:has(:checked)")).to_have_text(["2Unhelpful"])

    server.stop()
    press(page, "3", "4", "Enter")
    sees(page, "cannot be reached")
    server.start()
    sees(page, "Output 2 of 3")

    with site.database.write() as db:
        db.execute(delete(Token))
    press(page, "5", "5", "5", "c", *"Hm", "Enter")
    sees(page, "signed out")
    other = {"name": COOKIE, "value": enrol("Ed", "annotator"), "url": server.url}
    page.context.add_cookies([other])
    sees(page, "Somebody else is now signed in")
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Name").fill("Di")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Enter")
    page.get_by_role("link", name="2 of 3").click()
    sees(page, "Output 3 of 3")

    press(page, "ArrowLeft")
    expect(page.get_by_label("Comment")).to_have_value("Hm")
    press(page, "ArrowDown", "1", "Enter")
    sees(page, "Output 3 of 3")
    press(page, "s", *"No", "Enter")
    expect(page.get_by_role("region", name="Receipt")).to_contain_text("2 of 3")

    lab.do(reports.export_ratings, tmp_path / "history.csv", history=True)
    with (tmp_path / "history.csv").open(encoding="utf-8-sig") as file:
        assert [step["value"] for step in csv.DictReader(file)] == [*"234555", "Hm", "1", "No"]


def test_a_researcher_adds_a_question_reassigns_and_reports_on_a_file(
    page, visit, enrol, site, tmp_path
):
    lab = Lab(site, tmp_path)
    lab.upload()
    visit(enrol("Ros", "researcher"), f"/studies#study/{lab.id}")
    page.get_by_text("Questions", exact=True).click()
    click(page, "Add a question")
    added = page.get_by_role("group", name="Question 4")
    added.get_by_label("Wording").fill("How kind is it?")
    added.get_by_label("Short name").fill("kind")
    page.get_by_label("Ann", exact=True).check()
    page.get_by_label("Raters per item").fill("1")
    click(page, "Open the study")
    click(page, "Open")
    click(page, "Reassign")
    page.get_by_label("Bob", exact=True).check()
    page.locator("dialog").get_by_role("button", name="Reassign").click()
    expect(page.get_by_role("row", name="Bob").first).to_contain_text("0 of 3")
    assert lab.view["design"]["questions"][3]["text"] == "How kind is it?"

    page.get_by_role("link", name="All studies").click()
    page.get_by_text("Report on ratings collected elsewhere").click()
    for score, shown in ((7, "Row 3 has 7 under `fluent`"), (5, "no output was rated by two")):
        table = tmp_path / f"{score}.csv"
        table.write_text(f"item,rater,fluent\n1,ann,4\n2,ann,{score}\n")
        page.locator("input[type=file]").set_input_files(table)
        click(page, "Report")
        sees(page, shown)
