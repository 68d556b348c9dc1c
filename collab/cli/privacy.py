"""Commands for privacy."""

import typer

app = typer.Typer()
