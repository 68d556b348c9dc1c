"""The `stagewise` command. Torch and Gradio are imported only by the commands that need them."""

import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from collab.cli import (
    accounts,
    http_api,
    library,
    policies,
    privacy,
    ratings,
    research,
    suggest,
    training,
    trials,
    users,
)
from collab.cli.common import PolicyName, open_site, tell
from collab.errors import Refused, log_failure
from collab.policies.registry import chosen_folder
from collab.settings import DEFAULT_HOST, DEFAULT_PORT
from storage.files.reader import UnreadableTable

app = typer.Typer(
    help="Write a treatment message stage by stage, with refinements from a learned policy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(suggest.suggest)
app.add_typer(users.app, name="users")
app.add_typer(library.app, name="library")
for area in (research, training, policies, trials, ratings, privacy, accounts, http_api):
    app.add_typer(area.app)


@app.command()
def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = DEFAULT_HOST,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = DEFAULT_PORT,
    open_browser: Annotated[bool, Option("--open", help="Open the app in a browser.")] = False,
) -> None:
    """Run the web app."""
    from collab.web.server import serve as run_server

    run_server(open_site(), host, port, open_browser)


@app.command()
def safety(policy: PolicyName = None) -> None:
    """Run the safety suite against a policy. Exits with 1 if a case fails."""
    site = open_site()
    loaded = site.load_policy(chosen_folder(site, policy))
    from models.policy.safety import run_safety_suite

    results = run_safety_suite(loaded)
    failures = [result for result in results if not result.passed]
    for failure in failures:
        print(f"FAILED {failure.name}: {failure.detail}")
    print(f"{len(results) - len(failures)} of {len(results)} cases passed.")
    raise typer.Exit(1 if failures else 0)


@app.command()
def build_starter(
    out: Annotated[Path, Argument(help="The folder for the policy.", file_okay=False)],
    work: Annotated[
        Path | None,
        Option(help="The folder for checkpoints. By default, OUT-work.", file_okay=False),
    ] = None,
    seed: int = 0,
) -> None:
    """Train the starter policy again from the shipped data."""
    from models.starter.build import build_starter as build

    build(out, work or Path(f"{out.resolve()}-work"), seed)
    tell(f"Wrote the policy to {out}.")


def main(arguments: list[str] | None = None) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        app(arguments, prog_name="stagewise")
    except (Refused, UnreadableTable) as refusal:
        sys.exit(f"Error: {refusal}")
    except OSError as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        log_failure("The command", error)
        sys.exit(1)
