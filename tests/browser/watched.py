"""`stagewise serve` with every log turned up, stopping and reporting any try to reach another host.

With `--scripted`, it serves the scripted policy.
"""

import logging
import sys

from collab.settings import LOOPBACK_NAMES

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


if __name__ == "__main__":
    sys.addaudithook(watch)
    logging.basicConfig(level=logging.DEBUG)

    from collab.cli import common, main
    from collab.site import Site
    from tests.scripted import ScriptedPolicy

    if "--scripted" in sys.argv:
        common.Site = lambda settings: Site(settings, lambda folder: ScriptedPolicy())
    main.main(["serve", "--port", "0"])
