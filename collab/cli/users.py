"""`stagewise users`."""

from typing import Annotated

import typer

from collab import accounts
from collab.access import COMMAND_LINE, ROLES
from collab.cli.common import open_site, tell

app = typer.Typer(help="Invite colleagues and restore access.", no_args_is_help=True)


@app.command("list")
def list_users() -> None:
    """Print each user's name, roles and state."""
    for name, roles, state in accounts.list_users(open_site(), COMMAND_LINE):
        print(name, ",".join(roles), state, sep="\t")


@app.command()
def invite(
    name: str,
    role: Annotated[
        list[str] | None, typer.Option(help=f"{', '.join(ROLES)}. Repeatable. Default: clinician.")
    ] = None,
) -> None:
    """Create a user, and print the one-time link with which they choose a password."""
    _show(accounts.invite(open_site(), COMMAND_LINE, name, role or ["clinician"]))


@app.command()
def link(name: str) -> None:
    """Print a one-time link for a user who is locked out."""
    _show(accounts.new_link(open_site(), COMMAND_LINE, name))


@app.command()
def disable(name: str) -> None:
    """Sign a user out and keep them out until they get a new link. Their sessions stay."""
    accounts.disable(open_site(), COMMAND_LINE, name)
    tell(f"Disabled {name}.")


def _show(one_time_link: str) -> None:
    print(one_time_link)
    tell(f"The link works once, within {accounts.LIFETIMES['link'].days} days.")
