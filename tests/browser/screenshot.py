"""Photographs the Co-edit page with the real starter policy: `make screenshot`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.browser.driver import Clinician, chromium, download_backbones, new_window, watched_server


def photograph(link, path):
    with chromium() as browser:
        clinician = Clinician(new_window(browser).new_page())
        clinician.create_account(link)
        clinician.start("P07")
        clinician.record_consent()
        clinician.context.fill("Takes two hours to fall asleep, and is tired all day.")
        clinician.ask("Nap as long as you like.")
        clinician.accept_and_commit()
        clinician.ask("Keep taking sertraline 50 mg each morning. Have an espresso after dinner.")
        clinician.page.locator(".round .scatterlayer .point").first.wait_for()
        clinician.page.locator("aside .scatterlayer .point").nth(1).wait_for()
        clinician.page.screenshot(path=path, full_page=True)


if __name__ == "__main__":
    download_backbones()
    with TemporaryDirectory() as folder, watched_server(Path(folder)) as link:
        photograph(link, sys.argv[1])
