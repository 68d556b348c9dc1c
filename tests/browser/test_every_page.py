"""One tour of the whole app, on a server in its own process, and what must hold after it."""

from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from collab.access import COMMAND_LINE
from collab.privacy.preview import mask_sample
from collab.settings import Settings
from collab.site import Site
from collab.web.menu import PAGES
from tests.browser import tour, watched
from tests.browser.driver import new_window, watched_server


@pytest.fixture(scope="module")
def notes(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tour")
    notes = SimpleNamespace(pages=set(), seen=set(), typed=set(), requests=set(), console=[])
    # Masking's models are downloaded once, which is the one contact that is allowed.
    site = Site(Settings(home=folder / "elsewhere", database_url=None))
    mask_sample(site, COMMAND_LINE, "Ring Rose and Hunter about zorblat.")

    def tourist():
        window = new_window(browser)
        window.on("request", lambda request: notes.requests.add(request.url.removeprefix("blob:")))
        window.on("console", lambda line: notes.console.append(line.text))
        window.on("weberror", lambda error: notes.console.append(f"Uncaught {error.error}"))
        return tour.Tourist(window.new_page(), notes)

    with watched_server(folder, "--scripted") as link:
        user, colleague = tourist(), tourist()
        tour.open_accounts(user, colleague, link)
        tour.define_a_task(user)
        tour.write_a_session(user)
        tour.do_research(user, folder)
        tour.look_at_the_policies(user)
        tour.run_a_trial(user)
        tour.run_a_study(user, colleague, folder)
        tour.administer(user)
    notes.server, notes.log = urlsplit(link).netloc, (folder / "server.log").read_text()
    return notes


def test_markup_in_every_field_of_every_page_stayed_text(notes):
    assert notes.pages >= PAGES.keys()
    assert notes.seen - notes.typed == set()
    assert not any(url.endswith("/x") for url in notes.requests)
    assert not any(line.startswith("Uncaught") for line in notes.console)


def test_neither_browser_nor_server_contacted_another_host(notes):
    assert {urlsplit(url).netloc for url in notes.requests} == {notes.server}
    assert not any("Content Security" in line for line in notes.console)
    assert watched.ALARM not in notes.log


def test_no_text_reached_a_log(notes):
    logged = notes.log + "".join(notes.console)

    assert "DEBUG" in logged
    assert not any(text in logged for text in ("espresso", "herbal", "Sleeping", "${1+1}"))


def test_the_watch_would_have_noticed():
    with pytest.raises(OSError, match=watched.ALARM):
        watched.watch("socket.getaddrinfo", ("clinic.invalid", 443))
