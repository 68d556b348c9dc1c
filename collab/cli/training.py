"""Retraining jobs."""

import typer

app = typer.Typer()
