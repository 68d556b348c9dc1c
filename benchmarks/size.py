"""Time an import, a masked export and the Research page, at a tenth of a size and at that size."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Annotated

import typer

from benchmarks.size_data import Sessions
from collab import accounts, sessions, stages
from collab.access import COMMAND_LINE
from collab.research.formats import FORMATS
from collab.research.tables import COLUMNS, stage_rows
from collab.settings import Settings
from collab.site import Site
from storage.files.writer import write_json_lines, write_table

STAGEWISE = str(Path(sys.executable).with_name("stagewise"))


def _write(path: Path, size: int, asked_share: float) -> None:
    records = Sessions(asked_share).records(size)
    if path.suffix == ".jsonl":
        write_json_lines(path, records)
    else:
        write_table(path, path.suffix, COLUMNS, stage_rows(records))


def _command(home: Path, *arguments: object) -> str:
    """Its time from start to exit, and its peak memory."""
    environment = os.environ | {"STAGEWISE_HOME": str(home)}
    began = time.perf_counter()
    child = subprocess.Popen([STAGEWISE, *map(str, arguments)], env=environment, stdout=sys.stderr)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise typer.Exit(1)
    print(f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU time", file=sys.stderr)
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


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
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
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


def main(
    file_format: Annotated[str, typer.Argument(metavar="FORMAT")] = "csv",
    size: Annotated[int, typer.Option(help="The larger number of stages.")] = 100_000,
    asked_share: Annotated[float, typer.Option(help="In a log, the stages with a round.")] = 1.0,
    page: Annotated[bool, typer.Option(help="Also time the Research page.")] = False,
) -> None:
    """Import invented sessions and export them in FORMAT. Run it on an otherwise idle machine."""
    kind = FORMATS[file_format]
    source = kind.ending if kind.logged or kind.codebook == "table" else ".csv"
    header = ["Format", "Stages", f"Import of {source}", "Slowest save meanwhile", "Masked export"]
    header += ["Page: table / counts / charts"] * page
    rows = [header, ["---"] * len(header)]
    with TemporaryDirectory() as scratch:
        sites = []
        for count in (size // 10, size):
            folder = Path(scratch) / str(count)
            site, file = Site(Settings(home=folder, database_url=None)), folder / f"in{source}"
            # In another process, since a child's peak memory starts from its parent's.
            writer = get_context("spawn").Process(
                target=_write, args=[file, count, asked_share * kind.logged]
            )
            writer.start()
            writer.join()
            sites.append((site, token := _sign_in(site)))
            with _typing(site, token) as saves:
                imported = _command(folder, "import", file)
            exported = _command(
                folder, "export", folder / f"out{kind.ending}", "--format", file_format
            )
            rows.append([file_format, f"{count:,}", imported, f"{max(saves):.2f} s", exported])
        for row, (site, token) in zip(rows[2:], sites, strict=True) if page else ():
            row.append(_page(site, token))
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    typer.run(main)
