"""Commands for accounts."""

import typer

app = typer.Typer()
