import os
import socket
from threading import Thread

import pytest
import uvicorn

from collab.web.guard import COOKIE
from collab.web.server import create_app
from tests.browser.driver import CHROMIUM, Clinician, chromium, new_window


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
def window(browser):
    """Fails the test if a page throws, breaks the content policy or calls another host."""
    faults = []

    def on_request(request):
        if not request.url.startswith("http://127.0.0.1:"):
            faults.append(request.url)

    window = new_window(browser)
    window.on("request", on_request)
    window.on("weberror", lambda error: faults.append(str(error.error)))
    window.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield window
    window.close()
    assert faults == []


@pytest.fixture
def clinician(server, window, enrol):
    """Signed in, with a new session for P07 on screen."""
    token = enrol("Dr Rivera", "admin", "clinician")
    window.add_cookies([{"name": COOKIE, "value": token, "url": server.url}])
    clinician = Clinician(window.new_page())
    clinician.page.goto(server.url)
    clinician.start("P07")
    return clinician
