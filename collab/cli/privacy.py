"""`stagewise patients`."""

from datetime import date, datetime
from typing import Annotated

import typer
from typer import Argument, Option

from collab.access import COMMAND_LINE
from collab.cli.common import open_site, tell
from collab.errors import Refused
from collab.privacy import adverse_events, patients, withdrawal
from collab.privacy.consent import PURPOSES
from collab.privacy.patients import View

app = typer.Typer()
group = typer.Typer(help="Consent, adverse events, masking and withdrawal.", no_args_is_help=True)
app.add_typer(group, name="patients")

Code = Annotated[str, Argument(help="The patient's code.")]
Day = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="The date. By default, today.")]
Purposes = Annotated[
    list[str] | None, Option(help=f"{', '.join(PURPOSES)} or all. Repeatable, or with commas.")
]
Sure = Annotated[bool, Option("--yes", help="Do not ask for confirmation.")]


@group.command("list")
def list_patients(
    unrecorded: Annotated[bool, Option("--unrecorded", help="Only those with no record.")] = False,
) -> None:
    """Print each patient's code, pseudonym and consent."""
    found = patients.list_patients(open_site(), COMMAND_LINE, unrecorded=unrecorded, shown=None)
    for patient in found["patients"]:
        print(patient["code"], patient["pseudonym"], _in_words(patient["consent"]), sep="\t")


@group.command()
def consent(code: Code, yes: Purposes = None, no: Purposes = None, on: Day = None) -> None:
    """Record a patient's answers, and print their history. What is not named stays as it was."""
    site, agreed, refused = open_site(), _purposes(yes), _purposes(no)
    if both := agreed & refused:
        raise Refused(f"Give either --yes or --no for {' and '.join(sorted(both))}.")
    if agreed or refused:
        held = next(iter(patients.consent_history(site, COMMAND_LINE, code)), None) or {}
        answers = {p: p in agreed or (held.get(p, False) and p not in refused) for p in PURPOSES}
        patients.record_consent(site, COMMAND_LINE, code, given_on=_day(on), **answers)
    for entry in patients.consent_history(site, COMMAND_LINE, code) or [None]:
        print(_in_words(entry))


@group.command()
def attest(on: Day = None, yes: Sure = False) -> None:
    """State that every patient without a record has consented to all three uses."""
    if not yes:
        question = "Has every patient without a record consented to training, rating and export?"
        typer.confirm(question, abort=True, err=True)
    count = patients.attest_unrecorded(open_site(), COMMAND_LINE, _day(on))
    tell(f"Recorded consent for {count:,} patient{'' if count == 1 else 's'}.")


@group.command()
def log_event(
    code: Code,
    kind: Annotated[str, Argument(help=", ".join(adverse_events.KINDS) + ".")],
    on: Day = None,
    serious: Annotated[bool, Option("--serious")] = False,
    related: Annotated[str, Option(help=", ".join(adverse_events.RELATED) + ".")] = "unknown",
    description: str = "",
) -> None:
    """Log an adverse event."""
    adverse_events.log_adverse_event(
        open_site(),
        COMMAND_LINE,
        code,
        kind.lower(),
        _day(on),
        serious,
        related.lower(),
        description,
    )
    tell("Logged the event.")


@group.command()
def events() -> None:
    """Print the number of adverse events in each arm."""
    print("arm", *adverse_events.COUNTS, sep="\t")
    for row in adverse_events.adverse_events_by_arm(open_site(), COMMAND_LINE):
        print(row["arm"] or "(none)", *(row[name] for name in adverse_events.COUNTS), sep="\t")


@group.command()
def mask(text: str) -> None:
    """Print a text as the masking would let it out."""
    from collab.privacy.preview import mask_sample

    print(mask_sample(open_site(), COMMAND_LINE, text))


@group.command()
def withdraw(code: Code, yes: Sure = False) -> None:
    """Erase a patient for good, and print the policies that were trained on them."""
    site = open_site()
    patients.consent_history(site, COMMAND_LINE, code)  # refuses an unknown code before asking
    if not yes:
        typer.confirm(
            f"Erase everything about {code}? This cannot be undone.", abort=True, err=True
        )
    erased = withdrawal.withdraw_patient(site, COMMAND_LINE, code)
    tell(f"Erased {code}. Remove {erased['pseudonym']} from exports and backups kept elsewhere.")
    tell("Policies trained on them:" if erased["policies"] else "No policy here lists them.")
    for name in erased["policies"]:
        print(name)
    for name in erased["unreadable_policies"]:
        tell(f"The policy {name} is damaged, so it could not be checked.")


@group.command()
def withdrawn() -> None:
    """Finish any erasure that was cut short, and print each withdrawal with its policies."""
    site = open_site()
    withdrawal.finish_withdrawals(site, COMMAND_LINE)
    for entry in withdrawal.list_withdrawals(site, COMMAND_LINE):
        print(entry["pseudonym"], entry["withdrawn_at"].date(), *entry["policies"], sep="\t")


def _purposes(given: list[str] | None) -> set[str]:
    named = set(",".join(given or []).lower().replace(",", " ").split())
    if not named <= {*PURPOSES, "all"}:
        raise Refused(f"The uses are {', '.join(PURPOSES)} and all.")
    return set(PURPOSES) if "all" in named else named


def _day(moment: datetime | None) -> date:
    return moment.date() if moment else date.today()


def _in_words(entry: View | None) -> str:
    if entry is None:
        return "no consent recorded"
    answers = " ".join(f"{purpose}={'yes' if entry[purpose] else 'no'}" for purpose in PURPOSES)
    return f"{answers}\t{entry['given_on']}\t{entry['basis']} by {entry['recorded_by']}"
