"""`stagewise serve` with every log turned up, stopping and reporting any try to reach another host.

With `--scripted`, it serves the scripted policy.
"""

import logging
import os
import sys

from collab.settings import LOOPBACK_NAMES, Settings
from tests.subprocesses import run_first

ALARM = "OUTSIDE CONTACT"
LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


def watch(event, arguments):
    if event in LOOK_UPS:
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in LOOPBACK_NAMES:
        print(ALARM, host, file=sys.stderr, flush=True)
        raise OSError(ALARM)


def install():
    sys.addaudithook(watch)
    logging.basicConfig(level=logging.DEBUG)
    logging.getLogger("huey").setLevel(logging.INFO)  # below that, it logs every idle second


if __name__ == "__main__":
    install()
    os.environ |= run_first(Settings().home.parent, "tests.browser.watched")  # in the worker too

    from collab.cli import common, main
    from collab.site import Site
    from tests.scripted import ScriptedPolicy

    if "--scripted" in sys.argv:
        common.Site = lambda settings: Site(settings, lambda folder: ScriptedPolicy())
    main.main(["serve", "--port", "0"])
