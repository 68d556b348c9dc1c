"""`stagewise library`."""

from typing import Annotated

import typer

from collab import library
from collab.access import COMMAND_LINE
from collab.cli.common import open_site, tell

app = typer.Typer(help="Edit the library of sound interventions.", no_args_is_help=True)


@app.command("list")
def list_entries(
    search: Annotated[str, typer.Argument(help="Only entries with all of these words.")] = "",
) -> None:
    """Print each entry's state, text, and the sentence it replaces."""
    for entry in library.list_entries(open_site(), COMMAND_LINE, search):
        print(entry.state, entry.text, entry.replaces, sep="\t")


@app.command()
def add(
    text: str,
    replaces: Annotated[str, typer.Option(help="A poor sentence that it answers.")] = "",
) -> None:
    """Add one sentence of sound advice, or bring back a retired one."""
    library.add_entry(open_site(), COMMAND_LINE, text, replaces)
    tell("Added.")


@app.command()
def retire(text: str) -> None:
    """Stop a library text from being proposed."""
    library.retire_entry(open_site(), COMMAND_LINE, text)
    tell("Retired.")
