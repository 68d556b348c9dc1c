"""Kill the server while clinicians write, and check that each acknowledged write is there once.

The server is the real one, without a model. It is forked from a process that has already made
its imports, which only shortens the restarts.
"""

import multiprocessing
import os
import random
import socket
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import httpx
import typer
from sqlalchemy import select

from collab import accounts
from collab.access import COMMAND_LINE
from collab.settings import Settings
from collab.site import Site
from collab.web.guard import COOKIE
from storage.tables.core import EditSession

STAGES = 3
Fact = tuple[Any, ...]


@dataclass
class Writer:
    """A clinician who sends each request again until it is acknowledged, as the page does."""

    name: str
    client: httpx.Client
    acknowledged: list[Fact] = field(default_factory=list)
    answers: int = 0
    cut_off: int = 0

    def write_until(self, stop: Event) -> None:
        while not stop.is_set():
            self._one_session(f"{self.name} {self.answers}")

    def _one_session(self, code: str) -> None:
        session = {"session_id": self._send("start_session", code=code, planned_stages=STAGES)}
        self.acknowledged.append((code, "session"))
        for number in range(1, STAGES + 1):
            stage, text = session | {"number": number}, f"Walk {number} miles, {code}."
            work = {"text": text}
            self._send("save_stage", **stage, work=work, revision=0, next_revision=1, tab="tab")
            # The commit names the save's revision, so it is refused if that save was lost.
            self._send("commit_stage", **stage, revision=1)
            self.acknowledged.append((code, number, text))
        self._send("amend_stage", **stage, revision=1, text="Swim.", sent=True)
        self.acknowledged.append((code, STAGES, "Swim."))
        helped = {"kind": "helped", "value": 1, "observed_on": str(date.today())}
        self._send("record_outcome", **session, measures=[helped])
        self.acknowledged.append((code, "outcome"))

    def _send(self, action: str, **body: Any) -> Any:
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            try:
                answer = self.client.post(f"/api/{action}", json=body).raise_for_status().json()
            except httpx.TransportError as error:
                self.cut_off += not isinstance(error, httpx.ConnectError)
                time.sleep(0.1)
            else:
                self.answers += 1
                return answer
        raise TimeoutError("The server did not come back.")


def stored(site: Site) -> Counter[Fact]:
    facts: Counter[Fact] = Counter()
    with site.database.read() as db:
        for session in db.scalars(select(EditSession)):
            code = session.patient.code
            facts.update([(code, "session"), *[(code, "outcome")] * len(session.outcomes)])
            for stage in session.committed_stages:
                texts = [stage.text, *(old.old_text for old in stage.amendments)]
                facts.update((code, stage.number, text) for text in texts)
    return facts


def _serve(home: Path, port: int) -> None:
    from collab.web.server import serve

    site = Site(Settings(home=home, database_url=None, public_url=None))
    site.policy.start = lambda: None  # type: ignore[method-assign]
    with open(os.devnull, "w") as sys.stdout:
        serve(site, "127.0.0.1", port)


def _enrol(site: Site, name: str, port: int) -> Writer:
    link = accounts.invite(site, COMMAND_LINE, name, ["clinician"])
    token = accounts.redeem_link(site, link.rpartition("/")[2], name, "a benchmark password")
    options: dict[str, Any] = {"timeout": 30, "trust_env": False}
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", cookies={COOKIE: token}, **options)
    return Writer(name, client)


def measure(home: Path, kills: int, writers: int, seed: int = 0) -> dict[str, int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = Site(Settings(home=home, database_url=None))
    team = [_enrol(site, f"Writer {number}", port) for number in range(writers)]
    site.database.close()  # so that each restart has to recover the log by itself
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["collab.web.server"])
    chance, stop = random.Random(seed), Event()

    def answers() -> int:
        return sum(writer.answers for writer in team)

    with ThreadPoolExecutor(writers) as pool:
        jobs = [pool.submit(writer.write_until, stop) for writer in team]
        for life in range(kills + 1):
            enough = answers() + chance.randint(1, 2 * writers)
            server = processes.Process(target=_serve, args=(home, port), daemon=True)
            server.start()
            if life == kills:
                stop.set()
            while (stop.is_set() or answers() < enough) and not all(job.done() for job in jobs):
                time.sleep(0.005)
            server.kill()
            server.join()
        for job in jobs:
            job.result()
    site.database.check()
    expected, found = Counter(f for writer in team for f in writer.acknowledged), stored(site)
    return {
        "Kills": kills,
        "Writers": writers,
        "Acknowledged writes": answers(),
        "Requests cut off": sum(writer.cut_off for writer in team),
        "Lost": (expected - found).total(),
        "Doubled": (found - expected).total(),
    }


def main(kills: int = 50, writers: int = 20, seed: int = 0) -> None:
    """Print the table. Exits with 1 if a write was lost or doubled."""
    with TemporaryDirectory() as home:
        result = measure(Path(home), kills, writers, seed)
    for cells in (result, ["---"] * len(result), [f"{count:,}" for count in result.values()]):
        print(f"| {' | '.join(cells)} |")
    raise typer.Exit(1 if result["Lost"] or result["Doubled"] else 0)


if __name__ == "__main__":
    typer.run(main)
