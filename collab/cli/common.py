"""What the commands share. Results go to standard output, everything else to standard error."""

import sys
from typing import Annotated

from pydantic import ValidationError
from typer import Option

from collab.errors import Refused
from collab.settings import Settings
from collab.site import Site

PolicyName = Annotated[
    str | None, Option(help="A policy's name, or a folder. By default, the active policy.")
]


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        [first, *_] = error.errors()
        name = f"STAGEWISE_{first['loc'][0]}".upper() if first["loc"] else "A setting"
        raise Refused(f"{name} is wrong: {first['msg'].removeprefix('Value error, ')}.") from None


def open_site() -> Site:
    return Site(read_settings())


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
