"""Commands that take trajectories in and out."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from collab.access import COMMAND_LINE
from collab.cli.common import open_site, tell
from collab.export import export as export_sessions

app = typer.Typer()


@app.command()
def export(
    out: Annotated[Path, Argument(help="The file to write.")],
    task: Annotated[str | None, Option(help="Only this task's sessions.")] = None,
    file_format: Annotated[
        str | None, Option("--format", help="jsonl or csv. By default, OUT's ending.")
    ] = None,
    identified: Annotated[
        bool, Option("--identified", help="Keep real names, ids and dates. Audited.")
    ] = False,
) -> None:
    """Write the logged sessions to a file."""
    count = export_sessions(open_site(), COMMAND_LINE, out, task, file_format, identified)
    tell(f"Wrote {count} session{'' if count == 1 else 's'} to {out}.")
    if not identified:
        tell(
            "Ids are pseudonyms, dates are shifted, and names and numbers are masked by pattern. "
            "Patterns miss things: read the file before you share it."
        )
