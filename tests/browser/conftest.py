import os
import socket
from threading import Thread

import pytest
import uvicorn

from collab.web.guard import COOKIE
from collab.web.server import create_app
from tests.browser.driver import CHROMIUM, Clinician, chromium, new_window

LOCAL = ("http://127.0.0.1:", "http://localhost:")
"""The app, and the single sign-on provider that a test starts."""


class Server:
    """The app in a thread. After `stop`, `start` brings it back at the same address."""

    def __init__(self, site):
        self.site, self.port = site, 0

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        app = create_app(self.site, "127.0.0.1")
        self.uvicorn = uvicorn.Server(
            uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1)
        )
        self.thread = Thread(target=self.uvicorn.run, args=[[listener]])
        self.thread.start()

    def stop(self):
        self.uvicorn.should_exit = True
        self.thread.join()


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        outcome = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        outcome("The browser tests need Chromium on PATH.")
    with chromium() as browser:
        yield browser


@pytest.fixture
def server(site):
    server = Server(site)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def open_window(browser):
    """Each has its own cookies. The test fails if a page throws, breaks the content policy or
    calls another host.
    """
    faults, windows = [], []

    def on_request(request):
        if not request.url.removeprefix("blob:").startswith(LOCAL):
            faults.append(request.url)

    def open_window():
        window = new_window(browser)
        window.on("request", on_request)
        window.on("weberror", lambda error: faults.append(str(error.error)))
        window.on("console", lambda say: "Content Security" in say.text and faults.append(say.text))
        windows.append(window)
        return window

    yield open_window
    for window in windows:
        window.close()
    assert faults == []


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def visit(server, open_window, enrol):
    """Creates a user, and returns them in a window of their own, on the page where they land."""

    def visit(name, *roles):
        window = open_window()
        window.add_cookies([{"name": COOKIE, "value": enrol(name, *roles), "url": server.url}])
        user = Clinician(window.new_page())
        user.page.goto(server.url)
        return user

    return visit


@pytest.fixture
def clinician(server, window, enrol):
    """Signed in, with a new session for P07 on screen."""
    token = enrol("Dr Rivera", "admin", "clinician")
    window.add_cookies([{"name": COOKIE, "value": token, "url": server.url}])
    clinician = Clinician(window.new_page())
    clinician.page.goto(server.url)
    clinician.start("P07")
    return clinician
