"""The command that retrains a policy."""

from pathlib import Path
from time import monotonic
from typing import Annotated

import typer
from typer import Option

from collab.access import COMMAND_LINE
from collab.cli.common import open_site, tell
from collab.cli.research import Mapping, reading_options
from collab.cli.suggest import Encoding
from collab.errors import Refused
from collab.policies.registry import find_policy, read_state, unfit
from collab.policies.report import comparison_text
from collab.settings import lower_priority, share_cores
from collab.training import MOST_SEED

app = typer.Typer()
LINE_EVERY_SECONDS = 10


@app.command()
def train(
    name: Annotated[str, Option(help="The new policy's name.")],
    task: Annotated[str | None, Option(help="The task. With --from, that of every row.")] = None,
    file: Annotated[
        Path | None,
        Option("--from", help="Learn from it, and import nothing.", exists=True, dir_okay=False),
    ] = None,
    snapshot: Annotated[str | None, Option(help="Learn from this snapshot.")] = None,
    base: Annotated[
        str | None, Option(help="The policy to start from. By default, the task's active one.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=MOST_SEED)] = 0,
    mapping: Mapping = None,
    encoding: Encoding = None,
) -> None:
    """Train a new policy on the logged sessions, and compare it with the old. Never promotes."""
    from collab.training import running
    from collab.training.from_file import ATTESTATION
    from collab.training.gathering import Source

    if file and snapshot is not None:
        raise Refused("Give --from or --snapshot, not both.")
    if not file and (mapping or encoding):
        raise Refused("--map and --encoding say how to read a file. Name it with --from.")
    share_cores()
    lower_priority()
    site, source = open_site(), Source(task, snapshot, file, reading_options(mapping, encoding))
    if file:
        tell(ATTESTATION)
    name = running.train(site, COMMAND_LINE, name, source, base, seed, tell, _Lines())
    found = find_policy(site, name)
    if comparison := found.comparison():
        print(comparison_text(comparison, name))
    invitation = f"{name} is not in use. To use it: stagewise policies promote {name}"
    tell(unfit(found, read_state(site)) or invitation)


class _Lines:
    """Progress as whole lines, which read as well in a log as on a terminal."""

    def __init__(self) -> None:
        self._title, self._told_at = "", 0.0

    def __call__(self, title: str, done: int, total: int, loss: float | None) -> None:
        if title != self._title or monotonic() - self._told_at > LINE_EVERY_SECONDS:
            self._title, self._told_at = title, monotonic()
            share = f": {done:,} of {total:,}" if total > 1 else ""
            tell(f"{title}{share}" + ("" if loss is None else f", loss {loss:.3f}"))
