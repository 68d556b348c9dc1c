"""Tokens for the HTTP API."""

import typer

app = typer.Typer()
