"""Commands for backups and the audit trail."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from collab import backups
from collab.access import COMMAND_LINE
from collab.audit import audit_trail
from collab.cli.common import open_site, read_settings, tell
from collab.data_folder import DataFolder

app = typer.Typer()


@app.command()
def backup(
    out: Annotated[Path, Argument(help="The zip file to write, or a folder for a dated one.")],
    force: Annotated[bool, Option("--force", help="Replace OUT if it exists.")] = False,
) -> None:
    """Copy the database and the policies to one file. The server may be running."""
    site = open_site()
    written = backups.back_up(site, COMMAND_LINE, out, force)
    print(written)
    tell(f"Backed up {site.home}. The file holds identified text: keep it as safe.")


@app.command()
def restore(
    file: Annotated[Path, Argument(help="From `stagewise backup`.", exists=True, dir_okay=False)],
    force: Annotated[bool, Option("--force", help="Replace the data that is there.")] = False,
) -> None:
    """Bring back a backup. Stop the server first."""
    folder = DataFolder(read_settings())
    kept, carried_over = backups.restore(folder, COMMAND_LINE, file, force)
    tell(f"Restored {file} into {folder.path}. Everybody must sign in again.")
    if kept:
        tell(f"What it replaced is in {kept}.")
    since = "withdrawals, refusals of consent, disablings and suspensions since the backup"
    tell(f"All {since} still hold." if carried_over else f"Repeat any {since}.")


@app.command()
def audit(
    search: Annotated[str, Argument(help="Only events with all of these words.")] = "",
    patient: Annotated[str, Option(help="Only events about the patient with this code.")] = "",
    since: Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="A day, in UTC.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON line per event.")] = False,
) -> None:
    """Print who did what and when, newest first."""
    site, before_id, day = open_site(), None, since.date() if since else None
    while events := audit_trail(site, COMMAND_LINE, search, patient, day, before_id).events:
        for event in events:
            fields = asdict(event) | {"at": event.at.isoformat(timespec="seconds")}
            cells = (" ".join(str(value).split()) for value in fields.values())
            print(json.dumps(fields) if as_json else "\t".join(cells))
        before_id = events[-1].id
