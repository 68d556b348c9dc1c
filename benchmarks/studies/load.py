"""Many raters at once against one server process: is every rating kept, and how long is the wait?

One rater is Chromium, driven by keyboard. The rest make the page's requests, and send a tenth of
their answers twice, as a browser does when a reply is lost. All share the server's machine.
"""

import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import httpx
import numpy as np
import typer
import uvicorn
from playwright.sync_api import Page, sync_playwright
from sqlalchemy import func, select

from benchmarks.quality.tables import markdown
from benchmarks.studies.site import open_study, scratch_site
from collab.accounts import redeem_link
from collab.web.guard import COOKIE
from collab.web.server import create_app
from storage.tables.ratings import AnswerChange, Assignment, Score, StudyOutput

QUESTIONS = ("effective", "preserved", "fluent")
SYSTEMS = 4
# From the Enter key to the frame after the one that holds the next output.
STOPWATCH = """() => { window.shown = new Promise((resolve) =>
  document.addEventListener("keydown", function start(event) {
    if (event.key !== "Enter") return;
    document.removeEventListener("keydown", start, true);
    const sheet = document.querySelector(".sheet");
    const look = () => requestAnimationFrame(
      sheet.isConnected ? look : () => resolve(performance.now() - event.timeStamp));
    look();
  }, true)); }"""


@dataclass
class Rater:
    token: str
    random: Random
    given: list[tuple[str, str, int]] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)

    def think(self, text: str, question: str) -> int:
        time.sleep(self.random.uniform(0.3, 1.2))
        self.given.append((text, question, self.random.randint(1, 5)))
        return self.given[-1][2]

    def by_requests(self, url: str, study: str) -> None:
        """Enter follows the last answer at once, so the wait includes saving that answer."""
        with httpx.Client(base_url=url, cookies={COOKIE: self.token}, timeout=60) as client:

            def call(action: str, **body: Any) -> Any:
                return client.post(f"/api/{action}", json=body).raise_for_status().json()

            output = call("begin_rating", study_id=study)["output"]
            while output:
                for question in QUESTIONS:
                    change = {"scores": {question: self.think(output["text"], question)}}
                    start, token = time.perf_counter(), uuid4().hex
                    for _ in range(1 + (self.random.random() < 0.1)):
                        call("save_answer", assignment_id=output["id"], token=token, change=change)
                where = {"step": "next", "position": output["position"]}
                output = call("output_to_rate", study_id=study, **where)["output"]
                self.waits.append(1000 * (time.perf_counter() - start))

    def by_keyboard(self, page: Page) -> None:
        while page.locator(".sheet").count():
            text = page.locator(".rewrite .prose").inner_text()
            page.evaluate(STOPWATCH)
            for question in QUESTIONS:
                page.keyboard.press(str(self.think(text, question)))
            page.keyboard.press("Enter")
            self.waits.append(page.evaluate("window.shown"))


def _serve(home: Path, listener: socket.socket) -> None:
    app = create_app(scratch_site(home), "127.0.0.1")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _rate(url: str, study: str, team: list[Rater]) -> None:
    cookies = {COOKIE: team[0].token}
    httpx.post(f"{url}/api/begin_rating", json={"study_id": study}, cookies=cookies, timeout=120)
    with sync_playwright() as playwright, ThreadPoolExecutor(len(team)) as pool:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        page = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"]).new_page()
        page.context.add_cookies([{"name": COOKIE, "value": team[0].token, "url": url}])
        page.goto(f"{url}/rate#study/{study}")
        page.locator(".sheet").wait_for()
        others = [pool.submit(rater.by_requests, url, study) for rater in team[1:]]
        team[0].by_keyboard(page)
        for other in others:
            other.result()


def main(raters: int = 30, items: int = 7) -> None:
    """Print the table. Each rater rates four outputs of each item. Run it on an idle machine."""
    with TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        site = scratch_site(Path(folder))
        study, links = open_study(site, items, SYSTEMS, raters, raters)
        tokens = [redeem_link(site, link.rpartition("/")[2], "", uuid4().hex) for link in links]
        team = [Rater(token, Random(seed)) for seed, token in enumerate(tokens)]
        server = get_context("spawn").Process(target=_serve, args=(site.home, listener))
        server.start()
        try:
            _rate(f"http://127.0.0.1:{listener.getsockname()[1]}", study, team)
        finally:
            server.kill()  # what was acknowledged must be on disk already
            server.join()
        with site.database.read() as db:
            scores = select(Assignment.user_id, StudyOutput.text, Score.question, Score.value)
            kept = set(
                map(tuple, db.execute(scores.join(Assignment.scores).join(Assignment.output)))
            )
            steps = db.scalar(select(func.count(AnswerChange.id))) or 0
    given = {(user, *answer) for user, rater in enumerate(team, 1) for answer in rater.given}
    lost, doubled = len(given - kept), len(kept - given) + steps - len(kept)
    waits = {
        "Chromium, from Enter to paint": team[0].waits,
        f"The other {raters - 1}, by requests": [w for rater in team[1:] for w in rater.waits],
    }
    rows = [
        [name, str(len(each)), *(f"{wait:.0f} ms" for wait in np.percentile(each, [50, 95, 100]))]
        for name, each in waits.items()
    ]
    print(
        markdown(
            ["Wait for the next output", "Outputs", "Median", "95th percentile", "Longest"], rows
        )
    )
    print(f"\nOf {len(given):,} answers, {lost} were lost and {doubled} doubled.")
    raise typer.Exit(int(bool(lost or doubled)))


if __name__ == "__main__":
    typer.run(main)
