import json
from zipfile import ZipFile

from playwright.sync_api import expect

from collab import accounts, sessions
from collab.access import COMMAND_LINE
from collab.suggestions import accept, flag_candidate
from collab.tasks import Definition, define_task
from tests.collab.conftest import Desk
from tests.scripted import ESPRESSO

HOSTILE = "<img src=x onerror=alert(1)> ${1+1}"
LOG = "Our study\nID;Message;Better?;Policy\n" + "".join(
    f"{n};Walk to café {n}.;{'yes' if n % 2 else ''};{HOSTILE}\n" for n in range(25)
)


def download(user):
    with user.page.expect_download() as saved:
        user.button("Download").click()
    expect(user.page.get_by_role("dialog", name="Exported")).to_contain_text("Rows written")
    user.button("Close").click()
    with ZipFile(saved.value.path()) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_researcher_defines_a_task_imports_looks_and_exports(server, visit, home):
    user = visit("Ada", "researcher")
    page = user.page
    page.goto(f"{server.url}/research#tasks")
    user.button("New task").click()
    page.get_by_label("Name", exact=True).fill("mood")
    page.get_by_label("What the outcome asks").fill("Better?")
    page.get_by_label("Rating questions").fill("effective = How cheerful is it?")
    user.button("Save task").click()
    expect(page.get_by_role("row", name="mood")).to_contain_text("How cheerful is it?")

    page.get_by_role("link", name="Import", exact=True).click()
    page.get_by_role("combobox", name="Task").select_option("mood")
    file = {"name": "log.csv", "mimeType": "text/csv", "buffer": LOG.encode("cp1252")}
    page.get_by_label("File", exact=True).set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("headers found are: ID, Message")
    expect(page.get_by_role("cell", name="Walk to café 0.")).to_be_visible()
    page.get_by_label("Encoding").select_option("cp1251")
    expect(page.get_by_role("cell", name="Walk to cafй 0.")).to_be_visible()
    page.get_by_label("Encoding").select_option("cp1252")
    expect(page.get_by_role("cell", name="Walk to café 0.")).to_be_visible()
    for column, header in (("session", "ID"), ("draft", "Message"), ("outcome", "Better?")):
        with page.expect_response("**/preview_trajectories*"):
            page.locator(f"select[data-key={column}]").select_option(header)
    expect(page.get_by_text("With an outcome: 12.")).to_be_visible()
    user.button("Import").click()
    page.get_by_role("link", name="See the sessions").click()

    expect(page.locator("[data-count=sessions]")).to_have_text("25")
    user.button("Policy").click()
    expect(page.locator(".chart .xtick")).to_have_text(HOSTILE)
    user.button("Next").click()
    expect(page.locator("tbody tr")).to_have_count(5)
    page.get_by_label("Search").fill("CAFÉ 17")
    expect(page.locator("tbody tr")).to_have_count(1)

    user.button("Export").click()
    files = download(user)
    manifest = json.loads(files["stagewise-csv.csv.manifest.json"])
    assert (manifest["counts"]["sessions"], manifest["counts"]["with_outcome"]) == (25, 12)
    user.button("Lock a snapshot").click()
    page.get_by_label("Name").fill("Interim")
    user.button("Lock").click()
    page.get_by_role("row", name="Interim").get_by_role("button").click()
    assert download(user)["stagewise-csv.csv"] == files["stagewise-csv.csv"]
    assert list(home.glob("tmp/transfer-*")) == []


def test_a_replay_shows_what_was_offered_and_chosen(site, server, enrol, visit):
    desk = Desk(site, accounts.signed_in_actor(site, enrol("Dr Rivera", "clinician")))
    desk.ask(f"Hi Maria. {ESPRESSO}")
    desk.on_round(flag_candidate, 0, "Too weak.")
    desk.on_round(accept, 1)
    desk.commit()
    page = visit("Ada", "researcher").page
    page.goto(f"{server.url}/research")

    expect(page.locator(".chart .main-svg .bars")).to_have_count(4)
    page.locator("tbody a").click()

    stage = page.get_by_role("region", name="Stage 1")
    expect(stage.locator(".candidate")).to_have_count(3)
    expect(stage.locator(".badge.good, .badge.danger")).to_have_text(["Flagged 1", "Accepted 2"])
    expect(stage.locator("ins").last).to_have_text("a herbal tea")
    expect(stage).not_to_contain_text("Maria")


def test_a_clinician_records_a_tasks_own_score(site, server, visit):
    pain = Definition(name="pain", outcome_type="score", outcome_label="Pain", lowest=0, highest=10)
    define_task(site, COMMAND_LINE, pain)
    user = visit("Dr Rivera", "clinician")
    desk = Desk(site, accounts.signed_in_actor(site, user.page.context.cookies()[0]["value"]))
    desk.id = sessions.start_session(site, desk.actor, "P07", task="pain")
    desk.commit("Stretch.")
    user.page.goto(f"{server.url}/#session/{desk.id}")

    user.button("Record outcome").click()
    user.page.get_by_role("spinbutton", name="Pain").fill("2.5")
    user.button("Save outcome").click()

    expect(user.page.get_by_role("region", name="Outcome")).to_contain_text("Pain · 2.5")
