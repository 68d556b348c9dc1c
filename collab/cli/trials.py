"""Randomised comparisons, and each patient's arm."""

import typer

app = typer.Typer()
