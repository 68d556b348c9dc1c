"""`stagewise users`."""

from typing import Annotated

import typer

from collab import accounts, sharing, users
from collab.access import COMMAND_LINE, ROLES
from collab.cli.common import open_site, tell

app = typer.Typer(help="Invite colleagues, and change or end their access.", no_args_is_help=True)

ROLE_HELP = f"{', '.join(ROLES)}. Give several with commas, or one after another."


@app.command("list")
def list_users() -> None:
    """Print each user's name, roles and state."""
    for user in users.list_users(open_site(), COMMAND_LINE):
        print(user.name, ",".join(user.roles), user.state, sep="\t")


@app.command()
def invite(
    name: str,
    role: Annotated[list[str] | None, typer.Option(help=f"{ROLE_HELP} Default: clinician.")] = None,
) -> None:
    """Create a user, and print the one-time link with which they choose a password."""
    _show(accounts.invite(open_site(), COMMAND_LINE, name, _split(role or ["clinician"])))


@app.command()
def roles(name: str, role: Annotated[list[str], typer.Argument(help=ROLE_HELP)]) -> None:
    """Replace a user's roles."""
    users.set_roles(open_site(), COMMAND_LINE, name, _split(role))
    tell(f"Changed the roles of {name}.")


@app.command()
def reset(name: str) -> None:
    """End a user's password and sign-ins, and print a new one-time link."""
    _show(users.reset_user(open_site(), COMMAND_LINE, name))


@app.command()
def sign_out(name: str) -> None:
    """End a user's sign-ins. They can sign in again."""
    users.sign_out_user(open_site(), COMMAND_LINE, name)
    tell(f"Signed {name} out everywhere.")


@app.command()
def disable(name: str) -> None:
    """Sign a user out and keep them out until they are reset. Their sessions stay."""
    users.disable_user(open_site(), COMMAND_LINE, name)
    tell(f"Disabled {name}.")


@app.command()
def hand_over(
    name: str,
    colleague: str,
    patient: Annotated[str, typer.Option(help="Only the sessions of this patient code.")] = "",
) -> None:
    """Give all of one clinician's sessions to another."""
    count = sharing.hand_over_caseload(open_site(), COMMAND_LINE, name, colleague, patient)
    tell(f"Handed {count} session{'' if count == 1 else 's'} to {colleague}.")


def _split(given: list[str]) -> list[str]:
    return ",".join(given).replace(",", " ").split()


def _show(one_time_link: str) -> None:
    print(one_time_link)
    tell(f"The link works once, within {accounts.LINK_LIFETIME.days} days.")
