"""`stagewise tokens`."""

from typing import Annotated

import typer
from typer import Argument, Option

from collab.access import COMMAND_LINE
from collab.cli.common import open_site, tell
from collab.http_api import api_tokens
from collab.http_api.api_tokens import DEFAULT_DAYS, MAX_DAYS, Scope

app = typer.Typer()
tokens = typer.Typer(help="Create and revoke tokens for the HTTP API.", no_args_is_help=True)
app.add_typer(tokens, name="tokens")

SCOPE_HELP = "messaging only fetches plans and posts outcomes; metrics only opens /metrics."


@tokens.command()
def create(
    name: Annotated[str, Argument(help="The user whom it acts as.")],
    label: Annotated[str, Option(help="What it is for.")] = "API",
    scope: Annotated[Scope, Option(help=SCOPE_HELP, case_sensitive=False)] = "full",
    days: Annotated[int, Option(help=f"How long it lasts, up to {MAX_DAYS}.")] = DEFAULT_DAYS,
) -> None:
    """Print a new token."""
    print(api_tokens.create_token_for(open_site(), COMMAND_LINE, name, label, scope, days))
    tell("Keep it as you would a password. It is not shown again.")


@tokens.command("list")
def list_tokens() -> None:
    """Print each token's id, user, label, scope, day of expiry and day of last use."""
    for token in api_tokens.list_tokens(open_site(), COMMAND_LINE):
        days = token.expires_at.date(), token.last_used_on or "never"
        print(token.id, token.user, token.label, token.scope, *days, sep="\t")


@tokens.command()
def revoke(token_id: Annotated[str, Argument(metavar="ID", help="From `tokens list`.")]) -> None:
    """End a token at once."""
    api_tokens.revoke_token(open_site(), COMMAND_LINE, token_id.strip().lower())
    tell("Revoked the token.")
