"""What the commands share. Results go to standard output, everything else to standard error."""

import sys
from typing import Annotated

from typer import Option

from collab.settings import Settings
from collab.site import Site

PolicyName = Annotated[
    str, Option(help="`starter`, a name under the data folder's policies/, or a folder.")
]


def open_site() -> Site:
    return Site(Settings())


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
