"""Commands for ratings."""

import typer

app = typer.Typer()
