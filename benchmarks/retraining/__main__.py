"""`python -m benchmarks.retraining (size | persuasion)`, each in a new data folder."""

import typer

from benchmarks.retraining.persuasion import persuasion
from benchmarks.retraining.size import size

app = typer.Typer(add_completion=False, help=__doc__)
for command in (size, persuasion):
    app.command()(command)
app()
