"""Time imports, masked exports and the Research page, at several sizes."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Annotated, NamedTuple

import typer
from sqlalchemy import delete

from benchmarks.size_data import Sessions
from collab import accounts, sessions, stages
from collab.access import COMMAND_LINE
from collab.research.formats import FORMATS
from collab.research.tables import COLUMNS, stage_rows
from collab.settings import Settings
from collab.site import Site
from storage.files.writer import write_csv, write_json_lines
from storage.tables.privacy import EntityReading

STAGEWISE = str(Path(sys.executable).with_name("stagewise"))
INVENTED = ("csv", "jsonl")
"""These are imported from invented files. Any other table is imported from its own export."""
HEADER = ["Format", "Stages", "Import", "Slowest save meanwhile", "Masked export"]
HEADER += ["Growth: stages / import / export", "Page: table / counts / charts"]


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu:.1f} s CPU), {self.megabytes:.0f} MB"


class Filled(NamedTuple):
    site: Site
    token: str
    cost: Cost
    slowest_save: float


class Run(NamedTuple):
    name: str
    size: int
    imported: Filled | None
    exported: Cost


def _write(path: Path, size: int, texts: Path | None) -> None:
    if path.suffix == ".jsonl":
        write_json_lines(path, Sessions(True, texts).records(size))
    else:
        write_csv(path, COLUMNS, stage_rows(Sessions(False, texts).records(size)))


def _command(home: Path, *arguments: object) -> Cost:
    """Its time from start to exit, and its peak memory."""
    environment = os.environ | {"STAGEWISE_HOME": str(home)}
    began = time.perf_counter()
    child = subprocess.Popen([STAGEWISE, *map(str, arguments)], env=environment, stdout=sys.stderr)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise typer.Exit(1)
    seconds = time.perf_counter() - began
    cost = Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
    print(cost, file=sys.stderr)
    return cost


def _sign_in(site: Site) -> str:
    link = accounts.invite(site, COMMAND_LINE, "Benchmark", ["clinician", "researcher"])
    return accounts.redeem_link(site, link.rpartition("/")[2], "Benchmark", os.urandom(9).hex())


@contextmanager
def _typing(site: Site, token: str) -> Iterator[list[float]]:
    """A clinician saves ten times a second meanwhile. Yields how long each save took."""
    actor = accounts.signed_in_actor(site, token)
    assert actor
    session, seconds, done = sessions.start_session(site, actor, "typist"), list[float](), Event()

    def save() -> None:
        while not done.wait(0.1):
            revision, began = len(seconds), time.perf_counter()
            work = stages.Work(text=f"Walk {revision}.")
            stages.save_stage(site, actor, session, 1, work, revision, revision + 1, "tab")
            seconds.append(time.perf_counter() - began)

    (typist := Thread(target=save)).start()
    try:
        yield seconds
    finally:
        done.set()
        typist.join()


def _page(site: Site, token: str) -> str:
    """From the address to the table and a drawn chart, in a browser that has an empty cache."""
    import uvicorn
    from playwright.sync_api import sync_playwright

    from collab.web.guard import COOKIE
    from collab.web.server import create_app

    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = uvicorn.Server(uvicorn.Config(create_app(site, "127.0.0.1"), log_level="warning"))
    (thread := Thread(target=server.run, args=[[listener]], daemon=True)).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        for _ in range(2):  # the first visit warms the server
            window = browser.new_context()
            window.add_cookies([{"name": COOKIE, "value": token, "url": url}])
            page, began, seconds = window.new_page(), time.perf_counter(), []
            page.goto(f"{url}/research", wait_until="commit")
            for drawn in ("tbody a", ".tile", ".chart svg"):
                page.wait_for_function("drawn => document.querySelector(drawn)", arg=drawn)
                seconds.append(time.perf_counter() - began)
            window.close()
    server.should_exit = True
    thread.join()
    return " / ".join(f"{each:.1f}" for each in seconds) + " s"


def _import(file: Path) -> Filled:
    """Into an empty site beside the file."""
    site = Site(Settings(home=Path(f"{file}-site"), database_url=None))
    with _typing(site, token := _sign_in(site)) as saves:
        imported = _command(site.home, "import", file)
    return Filled(site, token, imported, max(saves))


@cache
def _invented(scratch: Path, size: int, logged: bool, texts: Path | None) -> Filled:
    file = scratch / f"{size}.{'jsonl' if logged else 'csv'}"
    # In another process, since a child's peak memory starts from its parent's.
    (writer := get_context("spawn").Process(target=_write, args=[file, size, texts])).start()
    writer.join()
    return _import(file)


def _run(scratch: Path, name: str, size: int, texts: Path | None) -> Run:
    kind = FORMATS[name]
    filled = _invented(scratch, size, bool(kind.logged), texts)
    with filled.site.database.write() as db:
        db.execute(delete(EntityReading))  # so that each export is a site's first
    out = scratch / f"{size}-{name}{kind.ending}"
    exported = _command(filled.site.home, "export", out, "--format", name)
    if name in INVENTED:
        return Run(name, size, filled, exported)
    return Run(name, size, _import(out) if kind.codebook == "table" else None, exported)


def _cells(run: Run, smallest: Run) -> list[str]:
    imported, first = run.imported, smallest.imported
    growth = [
        f"×{run.size / smallest.size:g}",
        f"×{imported.cost.seconds / first.cost.seconds:.1f}" if imported and first else "–",
        f"×{run.exported.seconds / smallest.exported.seconds:.1f}",
    ]
    return [
        *(run.name, f"{run.size:,}"),
        *((str(imported.cost), f"{imported.slowest_save:.2f} s") if imported else ("", "")),
        str(run.exported),
        "" if run is smallest else " / ".join(growth),
        # Only a log fills all five charts.
        _page(imported.site, imported.token) if imported and run.name == "jsonl" else "",
    ]


def main(
    formats: Annotated[list[str] | None, typer.Argument(help="By default, csv jsonl.")] = None,
    size: Annotated[
        list[int] | None, typer.Option(help="Stages. Repeatable; by default 10000 and 100000.")
    ] = None,
    texts: Annotated[
        Path | None, typer.Option(help="A table whose column `text` supplies the sentences.")
    ] = None,
) -> None:
    """Import invented sessions and export them. Run it on an otherwise idle machine."""
    if unknown := set(formats or ()) - FORMATS.keys():
        raise typer.BadParameter(f"{unknown.pop()} is not one of {', '.join(FORMATS)}.")
    with TemporaryDirectory() as folder:
        by_format = [
            [_run(Path(folder), name, count, texts) for count in sorted(size or [10_000, 100_000])]
            for name in formats or INVENTED
        ]
        # The pages come last, since the server makes this process large.
        rows = [_cells(run, runs[0]) for runs in by_format for run in runs]
    for row in (HEADER, ["---"] * len(HEADER), *rows):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    typer.run(main)
