"""`stagewise trials`. The statistics are imported only by the command that is run."""

import json
from textwrap import fill
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from collab.access import COMMAND_LINE
from collab.cli.common import open_site, tell
from collab.ratings.layout import Table, as_text
from collab.trials.protocol import Plan

app = typer.Typer()
trials = typer.Typer(help="Compare policies on randomised patients.", no_args_is_help=True)
app.add_typer(trials, name="trials")

Name = Annotated[str, Argument(help="The trial's name.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Sure = Annotated[bool, Option("--yes", help="Do not ask for confirmation.")]
_DEFAULT = {name: field.default for name, field in Plan.model_fields.items()}


@trials.command("start", help="Freeze a protocol, and begin to randomise new patients.")
@trials.command("plan", help="Print the protocol and its sample size. Nothing is stored.")
def plan_or_start(
    context: typer.Context,
    arm: Annotated[
        list[str],
        Option(help="A policy, or `none`. Repeat it. The control is `none`, or else the first."),
    ],
    difference: Annotated[
        float, Option(help="The improvement to detect: a share such as 0.15, or a score's points.")
    ],
    name: Annotated[str, Argument(help="The trial's name, which `start` needs.")] = "",
    task: str = _DEFAULT["task"],
    outcome: Annotated[
        Literal["task", "phq9"], Option(help="The task's own, or the follow-up PHQ-9.")
    ] = _DEFAULT["outcome"],
    control_rate: Annotated[
        float, Option(help="For yes or no, the share of yes expected in the control.")
    ] = _DEFAULT["control_rate"],
    sd: Annotated[float | None, Option(help="For a score, its standard deviation.")] = None,
    power: float = _DEFAULT["power"],
    alpha: Annotated[float, Option(help="Two-sided, over all the arms.")] = _DEFAULT["alpha"],
    missing: Annotated[
        float, Option(help="The share of patients expected to have no outcome.")
    ] = _DEFAULT["missing"],
    follow_up_days: Annotated[
        int, Option(help="An outcome counts if observed this soon after randomisation.")
    ] = _DEFAULT["follow_up_days"],
    as_json: AsJson = False,
) -> None:
    from collab.trials import planning, running

    site, plan = open_site(), Plan.model_validate(context.params | {"policies": arm})
    if context.info_name == "start":
        protocol = running.start_trial(site, COMMAND_LINE, plan)
        tell("The trial is enrolling. Clinicians are asked for each new patient's consent.")
    else:
        protocol = planning.plan_trial(site, COMMAND_LINE, plan)
    print(protocol.model_dump_json() if as_json else _protocol_text(protocol.model_dump()))


@trials.command("list")
def list_trials() -> None:
    """Print each trial's name, task, status, patients and arms."""
    from collab.trials import running

    for trial in running.list_trials(open_site(), COMMAND_LINE):
        patients, arms = f"{trial['randomised']}/{trial['planned']}", ", ".join(trial["policies"])
        print(trial["name"], trial["task"], trial["status"], patients, arms, sep="\t")


@trials.command()
def stop(name: Name, yes: Sure = False) -> None:
    """Stop enrolling, for good. Those already randomised keep their arms."""
    from collab.trials import running

    if not yes:
        typer.confirm("Enrolment cannot be taken up again. Stop?", abort=True, err=True)
    trial = running.stop_enrolling(open_site(), COMMAND_LINE, name)
    tell(f"Enrolment has ended at {trial['randomised']:,} of {trial['planned']:,} patients.")


@trials.command()
def close(name: Name, yes: Sure = False) -> None:
    """Lock the report, and give the patients' later sessions the active policy."""
    from collab.trials import running

    if not yes:
        typer.confirm("Outcomes entered from now on will not count. Close?", abort=True, err=True)
    running.close_trial(open_site(), COMMAND_LINE, name)
    tell("The trial is closed, and its report is locked.")


@trials.command()
def report(
    name: Name,
    as_json: AsJson = False,
    early: Annotated[
        bool, Option("--early", help="Show outcomes before the planned size. This is recorded.")
    ] = False,
) -> None:
    """Print the intention-to-treat report."""
    from collab.trials.report import trial_report

    found = trial_report(open_site(), COMMAND_LINE, name, early)
    tables = [as_text(Table(**table)) for table in found.pop("tables")]
    warnings = [f"Warning: {warning}" for warning in found["conclusion"]["warnings"]]
    if found["paused"]:
        tell(f"Enrolment is paused. {found['paused']}")
    if found["withheld"]:
        tell("Outcomes are left out until the planned size. --early shows them, and is recorded.")
    if as_json:
        for warning in warnings:
            tell(warning)
        print(json.dumps(found, allow_nan=False))
    else:
        words = [fill(text, 100) for text in (*warnings, *found["conclusion"]["statement"])]
        heading = f"{found['name']}: {found['status']}"
        print(heading, *words, *tables, _protocol_text(found["protocol"]), sep="\n\n")


def _protocol_text(protocol: dict[str, Any]) -> str:
    frozen = [f"{a['policy']} ({a['fingerprint']})" for a in protocol["arms"] if a["fingerprint"]]
    parts = protocol["in_words"] | {
        "Policies": f"{', '.join(frozen)}, with library version {protocol['library_version']}."
    }
    return "\n".join(fill(f"{k}: {text}", 100, subsequent_indent="  ") for k, text in parts.items())
