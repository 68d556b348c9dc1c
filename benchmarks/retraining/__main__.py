"""`python -m benchmarks.retraining (size | persuasion | yelp)`, each in a new data folder."""

import typer

from benchmarks.retraining.persuasion import persuasion
from benchmarks.retraining.size import size
from benchmarks.retraining.yelp import yelp

app = typer.Typer(add_completion=False, help=__doc__)
for command in (size, persuasion, yelp):
    app.command()(command)
app()
