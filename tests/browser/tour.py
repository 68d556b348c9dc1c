"""A walk through every page, which types markup into each text field that it meets."""

import csv
import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.browser.driver import Clinician
from tests.browser.tour_tokens import make_a_token
from tests.scripted import ESPRESSO

MARKUP = "<b>hi</b><img src=x>![a](x) ${1+1} {{x}}"
FIELDS = "textarea, input:is(:not([type]), [type=text], [type=search], [type=password])"
LABELS = """fields => fields.filter(field => field.matches(":read-write")).map(field =>
    field.ariaLabel ?? (field.labels[0].querySelector("span") ?? field.labels[0]).textContent)"""
CAME_ALIVE = """() => [...document.querySelectorAll("img, b, tspan")].filter(element =>
    element.getAttribute("src") === "x" || element.textContent === "hi").length"""


class Tourist(Clinician):
    """Notes the pages and fields that they see, and the fields that they type into."""

    def __init__(self, page, notes):
        super().__init__(page)
        self.notes = notes

    def _fields(self, fields):
        path = urlsplit(self.page.url).path.split("/")[1]
        return {(path, label) for label in fields.evaluate_all(LABELS)}

    def type(self, label, text=MARKUP):
        field = self.page.get_by_label(label).and_(self.page.locator(FIELDS)).last
        field.fill(text)
        self.notes.typed |= self._fields(field)

    def type_everywhere(self, within):
        fields = self.page.locator(within).locator(FIELDS)
        fields.first.wait_for()
        for field in fields.all():
            field.fill(MARKUP)
        self.notes.typed |= self._fields(fields)

    def reads(self, *places):
        """Each place shows the markup as it was typed, and nowhere has it come alive."""
        for place in places:
            expect(self.page.locator(place).filter(has_text=MARKUP).first).to_be_attached()
        assert self.page.evaluate(CAME_ALIVE) == 0
        self.notes.seen |= self._fields(self.page.locator(FIELDS))
        self.notes.pages.add(urlsplit(self.page.url).path)

    def click(self, *names):
        for name in names:
            target = self.page.get_by_role("link", name=name, exact=True).or_(self.button(name))
            target.last.click()

    def submit(self, action):
        self.reads()
        self.page.get_by_role("dialog").get_by_role("button", name=action, exact=True).click()
        expect(self.page.locator("dialog").filter(has=self.button(action))).to_have_count(0)

    def fill_in(self, opener, action):
        self.click(opener)
        self.type_everywhere("dialog")
        for choice in self.page.locator("dialog select[required]").all():
            choice.select_option(index=1)
        self.submit(action)

    def upload(self, folder, *rows):
        with (folder / "table.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        self.page.locator("input[type=file]").set_input_files(folder / "table.csv")

    def hover(self, mark):
        self.page.locator(mark).last.scroll_into_view_if_needed()
        self.page.locator(mark).last.hover(force=True)
        for piece in ("<b>hi</b>", "${1+1}", "{{x}}"):  # a long label is broken into lines
            expect(self.page.locator(".hovertext")).to_contain_text(piece)
        self.reads()


def open_accounts(admin, colleague, link):
    admin.page.goto(link)
    admin.type_everywhere("form")
    admin.click("Continue", "Users", "Roles")
    admin.page.get_by_role("checkbox", name="researcher").check()
    with admin.page.expect_navigation():
        admin.click("Save")
    admin.click("Invite a colleague")
    admin.type("Name", f"2 {MARKUP}")
    admin.page.get_by_role("checkbox", name="annotator").check()
    admin.submit("Create the link")
    admin.reads(".user", "td", ".notice")
    colleague.page.goto(admin.page.get_by_label("One-time link").input_value())
    expect(colleague.page.get_by_label("Name")).to_have_value(f"2 {MARKUP}")
    colleague.type("Password")
    colleague.click("Continue")


def define_a_task(user):
    user.click("Research", "Tasks", "New task")
    user.type_everywhere("dialog")
    user.type("Rating questions", f"effective = {MARKUP}")
    user.type("Phrases that lock", f"Never {MARKUP}")
    user.submit("Save task")
    user.reads(*(f"td:nth-child({column})" for column in range(1, 5)))


def write_a_session(user):
    page = user.page
    user.click("Caseload")
    user.type("Patient code", f"3 {MARKUP}")
    page.get_by_label("Task").select_option(MARKUP)
    user.click("Start session", "Yes to all three")
    user.type("Context", f"Sleeping badly. {MARKUP}")
    user.type("Message", f"{MARKUP}\n\n{ESPRESSO}")
    user.click("Suggest")
    user.reads("h1", ".heading .badge", ".candidate")
    user.hover(".round .trace:last-of-type .point:nth-of-type(3)")
    user.fill_in("Flag as harmful", "Flag")
    page.locator(".recommended .primary").click()
    expect(user.button("Commit and copy")).to_be_focused()
    user.click("Commit and copy")
    user.fill_in("Amend", "Save amendment")
    user.fill_in("Log adverse event", "Log event")
    user.click("Preview masking")
    user.reads(".masked")
    user.type("A name that was missed")
    user.click("Always hide it")
    user.reads("dialog button")
    user.click(f"Stop hiding {MARKUP}", "Close", "Share")
    page.get_by_label("Colleague").select_option(f"2 {MARKUP}")
    user.submit("Share")
    user.click("Record outcome")
    page.get_by_role("dialog").get_by_label(MARKUP).select_option("Yes")
    user.submit("Save outcome")
    user.fill_in("End session", "End session")
    user.reads(".timeline p", ".timeline small", ".adverse-events", ".empty", ".printout")
    user.reads("[aria-label=Clinicians]", "[aria-label=Outcome]")
    user.click("Back to the caseload")
    user.reads(".entry strong", ".entry .context", ".entry .badge")


def do_research(user, folder):
    page = user.page
    user.click("Research", "Import")
    page.get_by_label("Encoding").wait_for()
    page.get_by_label("Task").select_option(MARKUP)
    header = ["session", "draft", "outcome", "arm", "policy", MARKUP]
    user.upload(folder, header, [f"4 {MARKUP}", MARKUP, 1, MARKUP, MARKUP, MARKUP])
    user.reads("th", "td")
    user.button("Import").click()
    user.click("See the sessions", "Policy")
    user.reads("td .excerpt", ".xtick")
    user.type("Search")
    user.click("Export")
    with page.expect_download():
        user.click("Download")
    user.click("Close")
    user.type("Search", "espresso")
    expect(page.locator("tbody tr")).to_have_text([re.compile("starter")])
    page.locator("a.id").click()
    user.reads(".step p", ".replay .candidate", ".replay blockquote")
    user.click("← All sessions")
    user.fill_in("Lock a snapshot", "Lock")
    user.reads("td strong")


def look_at_the_policies(user):
    for link, region in (
        ("Retrain", "What there is to learn from"),
        ("Policies", "Active policies"),
        ("starter", "Provenance"),
    ):
        user.click(link)
        user.page.get_by_role("region", name=region).wait_for()
        user.reads()


def run_a_trial(user):
    page = user.page
    user.click("Trials")
    page.locator(".trials").get_by_label("Task").select_option(MARKUP)
    user.reads(".trials dd")
    user.fill_in("Start the trial", "Freeze and start")
    user.reads(".trials h2", ".trials small", ".trials dd")
    user.click("Look at the outcomes early", "Look")
    user.reads(".trials td")
    user.click("← All trials")
    user.reads(".trials td a")
    user.click("Caseload")
    user.type("Patient code", f"5 {MARKUP}")
    page.get_by_label("Task").select_option(MARKUP)
    user.click("Start session")
    user.reads("dialog p")
    page.get_by_label("Yes: assign them").check()
    user.submit("Continue")
    user.reads("[aria-label=Trial] h2", "[aria-label=Trial] small")


def run_a_study(user, rater, folder):
    page = user.page
    user.click("Studies")
    page.get_by_text("Report on ratings collected elsewhere").click()
    user.upload(folder, ["item", "rater", "system", MARKUP], [MARKUP, MARKUP, MARKUP, 4])
    user.type("Question columns")
    user.click("Report")
    user.reads("td", "h3")
    user.fill_in("New study", "Create")
    page.get_by_label("Draw from").select_option("table")
    user.upload(
        folder, ["source", "context", "system", "output"], [MARKUP] * 4, ["Nap.", ""] + [MARKUP] * 2
    )
    user.reads(".picker:has-text('Systems')")
    user.click("Draw the items")
    user.reads(".previewed")
    for fold in ("Questions", "Practice round"):
        page.locator("summary", has_text=fold).click()
    user.type_everywhere(".ratings")
    for number, key in enumerate(page.get_by_label("Short name").all()):
        key.fill(f"question{number}")  # the only field that takes no markup
    page.get_by_role("group", name="Raters").get_by_label(f"2 {MARKUP}").check()
    page.get_by_label("Raters per item").fill("1")
    user.click("Open the study")
    user.submit("Open")

    rate(rater)

    user.click("Refresh")
    user.reads("h1", ".flags blockquote", "blockquote:has-text('Skipped')", "td", ".legendtext")
    user.hover(".chart >> nth=0 >> .bars >> nth=4 >> path")
    user.fill_in("Delete", "Delete")


def rate(rater):
    def answer(*more):
        for key in ("4", "4", "4", *more):
            rater.page.keyboard.press(key)

    rater.click("Rate")
    rater.page.locator("a.study").click()
    rater.reads("h1", ".notice")
    rater.click("I want to go on", "Start the practice")
    for number in (1, 2):
        rater.sees(f"Practice {number} of 2")
        answer("Enter")
        rater.reads(".source", ".rewrite", "legend", ".point", ".notice")
        rater.page.keyboard.press("Enter")
    rater.sees("Output 1 of 2")
    answer("h")
    rater.type("Comment")
    rater.reads(".rewrite")
    rater.click("Next Enter")
    rater.sees("Output 2 of 2")
    rater.fill_in("Skip S", "Skip")
    rater.reads(".receipt")


def administer(user):
    page = user.page
    user.click("Library")
    page.get_by_role("radio").first.wait_for()
    user.type("New entry", f"Water {MARKUP} daily.")
    user.type("A poor sentence")
    user.click("Add to the library")
    user.reads("#entries")
    user.type("Search the library")
    user.click("Patients")
    user.type("Find a patient", f"3 {MARKUP}")
    expect(page.locator("button.patient")).to_have_count(1)
    page.locator("button.patient").click()
    user.reads(".patient strong", ".adverse-events", "td")
    user.fill_in("Log adverse event", "Log event")
    user.click("Withdraw and erase")
    user.type("Type the patient's code", f"3 {MARKUP}")
    user.submit("Erase for good")
    user.click("Close", "Audit")
    user.type_everywhere(".page form")
    user.type("Patient code", f"3 {MARKUP}")
    user.click("Search")
    user.reads("td:nth-child(2)", "td:nth-child(4)")
    page.locator("a.user").click()
    user.reads("h1")
    make_a_token(user)
    user.type_everywhere(".page")
    user.click("Change password")
    user.button("Sign in").wait_for()
    user.type("Name", f'"> {MARKUP}')
    user.type("Password")
    user.click("Sign in")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_label("Name")).to_have_value(f'"> {MARKUP}')
    user.reads()
