"""Starting a browser and the real server, and using the page as a clinician does."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from models.starter import STARTER_FOLDER
from tests.conftest import PASSWORD

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
STAGEWISE = str(Path(sys.executable).with_name("stagewise"))
SETTINGS = ("STAGEWISE_", "GRADIO_", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY")
"""Left out of a watched server's environment, so that it runs on the defaults."""
LOADING_MS = 300_000

expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


def download_backbones():
    """The one outside contact that is allowed, so it is made before a server is watched."""
    from models.pinned import Pinned
    from models.privacy.entity_model import entity_model

    for pinned in json.loads((STARTER_FOLDER / "policy.json").read_bytes())["backbones"].items():
        Pinned(*pinned).folder()
    entity_model()  # masks what a job learns from


@contextmanager
def watched_server(folder, *options):
    """Runs watched.py on the empty `folder`/home, and yields its first link.

    All that it prints ends up in `folder`/server.log.
    """
    command = [sys.executable, "-m", "tests.browser.watched", *options]
    unset = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
    where = {"cwd": Path(__file__).parents[2], "env": unset | {"STAGEWISE_HOME": folder / "home"}}
    with (
        (folder / "server.log").open("a") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, **where) as server,
    ):
        try:
            yield next(line.strip() for line in server.stdout if "/join/" in line)
        finally:
            server.terminate()
            log.write(server.stdout.read())


class Clinician:
    def __init__(self, page):
        self.page = page
        self.message = page.get_by_label("Message", exact=True)
        self.context = page.get_by_label("Context", exact=True)
        self.candidates = page.locator(".candidate")
        self.earlier = page.get_by_role("region", name="Earlier stages")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def sees(self, text):
        expect(
            self.page.locator(".screen, .caseload, .page, dialog").get_by_text(text).first
        ).to_be_visible()

    def create_account(self, link):
        self.page.goto(link)
        self.page.get_by_label("Name").fill("Dr Rivera")
        self.page.get_by_label("Password").fill(PASSWORD)
        self.button("Continue").click()
        self.sees("No sessions yet")
        model = self.page.locator(".model")
        expect(model).not_to_have_text(re.compile("loading"), timeout=LOADING_MS)
        expect(model).to_be_empty()

    def start(self, code):
        self.page.get_by_label("Patient code").fill(code)
        self.page.keyboard.press("Enter")
        expect(self.message).to_be_focused()

    def record_consent(self):
        self.button("Yes to all three").click()
        expect(self.button("Change consent")).to_be_visible()

    def write(self, text):
        self.message.fill(text)
        expect(self.page.get_by_text("Saved", exact=True)).to_be_visible()

    def ask(self, text):
        self.message.fill(text)
        self.page.keyboard.press("Control+Enter")
        expect(self.page.locator(".round fieldset:enabled")).to_be_visible()
        expect(self.button("Ask again")).to_be_visible()

    def accept_and_commit(self):
        """By keyboard: the recommended candidate has the focus, and then the commit has."""
        expect(self.page.locator(".recommended .primary")).to_be_focused()
        self.page.keyboard.press("Enter")
        expect(self.button("Commit and copy")).to_be_focused()
        final = self.message.input_value()
        self.page.keyboard.press("Enter")
        self.sees("its text is copied")
        return final

    def record_outcome(self, answer):
        self.page.locator("[data-key=outcome]").click()
        self.page.get_by_label("Did the session help?").select_option(label=answer)
        self.button("Save outcome").click()
        expect(self.page.get_by_role("region", name="Outcome")).to_contain_text(answer)

    def retrain(self, name):
        """On the Retrain tab. Returns the job's row."""
        self.button("Retrain").click()
        self.page.get_by_label("Name of the new policy").fill(name)
        self.button("Start").click()
        job = self.page.locator(".jobs > li", has=self.page.get_by_role("heading", name=name))
        expect(job).to_be_visible()
        return job

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")


def new_window(browser, **options):
    size = {"width": 1360, "height": 900}
    return browser.new_context(
        viewport=size, permissions=["clipboard-read", "clipboard-write"], **options
    )
