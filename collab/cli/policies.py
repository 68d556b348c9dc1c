"""`stagewise policies`."""

import json
from typing import Annotated

import typer
from pydantic_core import to_json
from typer import Argument, Option

from collab.access import COMMAND_LINE
from collab.cli.common import open_site, tell
from collab.policies import promotion, removal, views
from collab.policies.report import VERDICTS, comparison_text
from models.policy.comparison import Comparison

app = typer.Typer()
group = typer.Typer(help="Compare, promote, roll back and suspend policies.", no_args_is_help=True)
app.add_typer(group, name="policies")

Name = Annotated[str, Argument(help="A policy's name, in any case.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@group.command("list")
def list_policies(
    task: Annotated[str | None, Option(help="Only the policies for this task.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print each policy's name, task, state and verdict."""
    listed = views.list_policies(open_site(), COMMAND_LINE, task)
    if as_json:
        return print(to_json(listed).decode())
    for policy in listed["policies"]:
        verdict = policy["verdict"] and f"against {policy['base']}: {VERDICTS[policy['verdict']]}"
        for_task = policy["task"] or ("-" if policy["damaged"] else "any task")
        print(policy["name"], for_task, _state(policy), verdict or "-", sep="\t")


@group.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Print a policy's comparison with the one it started from, its provenance and settings."""
    view = views.policy_view(open_site(), COMMAND_LINE, name)
    if as_json:
        return print(to_json(view).decode())
    print(f"{view['name']}: {_state(view)}")
    if view["problem"]:
        print(view["problem"])
    if view["comparison"]:
        print(f"\n{comparison_text(Comparison(**view['comparison']), view['name'])}")
    if not view["damaged"]:
        print(f"\nFingerprint: {view['fingerprint']}")
        for part in ("provenance", "settings"):
            print(f"{part.capitalize()}: {json.dumps(view[part], indent=2, ensure_ascii=False)}")


@group.command()
def promote(
    name: Name,
    task: Annotated[str | None, Option(help="Only the starter needs it.")] = None,
) -> None:
    """Give a policy to its task's new sessions. Refused if it failed the safety suite."""
    site = open_site()
    doubts = views.policy_view(site, COMMAND_LINE, name)["doubts"]
    _announce(promotion.promote_policy(site, COMMAND_LINE, name, task))
    for doubt in doubts:
        tell(doubt)


@group.command()
def rollback(
    task: Annotated[str | None, Option(help="Needed if several tasks have promotions.")] = None,
) -> None:
    """Go back to the policy that was active before. Repeat it to go further back."""
    _announce(promotion.roll_back_policy(open_site(), COMMAND_LINE, task))


@group.command()
def suspend(name: Name) -> None:
    """Stop a policy everywhere at once, open sessions included. Writing goes on."""
    site = open_site()
    name = promotion.suspend_policy(site, COMMAND_LINE, name)
    print(f"{name} is suspended.")
    for task in views.policy_view(site, COMMAND_LINE, name)["active_for"]:
        tell(f"New sessions of {task} get no suggestions until another policy is active.")


@group.command()
def resume(name: Name) -> None:
    """End a suspension."""
    print(f"{promotion.resume_policy(open_site(), COMMAND_LINE, name)} is no longer suspended.")


@group.command()
def delete(
    name: Name, yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Remove a policy's files for good. Refused while anything needs it."""
    site = open_site()
    name = removal.deletable(site, COMMAND_LINE, name)
    if not yes:
        typer.confirm(f"Delete the policy {name}? This cannot be undone.", abort=True, err=True)
    print(f"{removal.delete_policy(site, COMMAND_LINE, name)} is deleted.")


def _announce(switch: promotion.Switch) -> None:
    for note in switch.notes:
        tell(note)
    if switch.new == switch.old:
        return print(f"{switch.new} is already active for {switch.task}.")
    print(f"{switch.new} is now active for {switch.task}, in place of {switch.old}.")
    tell("Open sessions keep the policy that they began with.")


def _state(policy: views.View) -> str:
    tasks = ", ".join(policy["active_for"])
    marks = {
        "active" if policy["task"] else f"active for {tasks}": tasks,
        "suspended": policy["suspended"],
        "damaged": policy["damaged"],
        "failed the safety suite": policy["safe"] is False,
        "learned from a withdrawn patient": policy["withdrawn_patients"],
    }
    return "; ".join(mark for mark, holds in marks.items() if holds) or "standing by"
