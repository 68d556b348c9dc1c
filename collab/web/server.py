"""Assembles the web app and runs it."""

import os
import shutil
import socket
import sys
import webbrowser
from ipaddress import ip_address
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from collab.accounts import first_run_link
from collab.errors import Refused
from collab.settings import share_cores
from collab.site import Site
from collab.stages import score_finals
from collab.training.worker import start_worker
from collab.web import api, guard, pages, sign_in, sso
from collab.web.areas import AREAS

STATIC = Path(__file__).parent / "static"


def create_app(site: Site, host: str) -> FastAPI:
    os.environ["GRADIO_TEMP_DIR"] = str(site.home / "tmp")
    app = FastAPI(openapi_url=None)
    app.state.site, app.state.host_names = site, _host_names(site, host)
    app.include_router(sign_in.router)
    if site.settings.oidc_issuer:
        sso.add_to(app, site)
    app.include_router(api.router)
    for area in AREAS:
        app.include_router(area.router)

    @app.get("/page/plotly.min.js")
    async def plotly(request: Request) -> Response:
        bundled = StaticFiles(packages=[("plotly", "package_data")])
        return await bundled.get_response("plotly.min.js", request.scope)

    app.mount("/page", StaticFiles(directory=STATIC))
    pages.mount(app, site, favicon=STATIC / "icon.svg")
    app.middleware("http")(guard.check_request)
    return app


def serve(site: Site, host: str, port: int, open_browser: bool = False) -> None:
    listener = _listen(host, port)
    bound, port = listener.getsockname()[:2]
    name = "localhost" if ip_address(bound).is_unspecified else f"[{host}]" if ":" in host else host
    address = f"http://{name}:{port}"
    for left_by_a_crash in site.home.glob("tmp/transfer-*"):
        shutil.rmtree(left_by_a_crash)
    app = create_app(site, host)
    link = first_run_link(site, address)
    print(f"Stagewise is running at {address}, with its data in {site.home}", flush=True)
    if link:
        print(f"Open this one-time link to create the admin account:\n\n  {link}\n", flush=True)
    if not ip_address(bound).is_loopback:
        print("Other machines can reach this server. Put a TLS proxy before it.", file=sys.stderr)
    if open_browser and sys.stdout.isatty():
        Thread(target=webbrowser.open, args=[link or address], daemon=True).start()
    share_cores()
    site.policy.start()
    score_finals(site)
    start_worker(site)
    # No access log: an address can hold a one-time link.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, timeout_graceful_shutdown=3
    )
    uvicorn.Server(config).run(sockets=[listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise Refused(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port or --host."
        ) from None


def _host_names(site: Site, host: str) -> set[str]:
    """The names that the guard lets through in a Host header."""
    names = {"localhost", host, urlsplit(site.settings.public_url or "").hostname}
    if host in ("0.0.0.0", "::"):
        names.add(socket.gethostname())
    return {name.lower() for name in names if name}
