"""Which policy serves each task, and which are suspended."""

import typer

app = typer.Typer()
