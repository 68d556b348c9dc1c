"""What a clinician said of the suggestions in one stage's record."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import cast

from collab.decisions import undo_stacks
from collab.records import Record
from storage.tables.core import Stage


def flagged(stage: Record) -> Iterator[tuple[str, Record]]:
    """Each candidate that was flagged as harmful, after the text that it rewrote."""
    for decision in stage["decisions"]:
        if decision["kind"] == "flag":
            round_ = stage["rounds"][decision["round"]]
            yield round_["text"], round_["candidates"][decision["candidate"]]


def is_correction(stage: Record) -> bool:
    """Whether what was sent grew from an accepted suggestion, or was imported beside its draft."""
    if not stage["sent"] or stage["final"] == stage["draft"]:
        return False
    if not stage["rounds"]:
        # Written here without asking, a stage differs from its draft only through an amendment.
        versions = [*(old["old_text"] for old in stage["amendments"]), stage["final"]]
        return bool(versions[0] != stage["draft"])
    harmful = [edit for _, candidate in flagged(stage) for edit in candidate["edits"]]
    taken = _edits_taken(stage)
    return bool(taken) and not any(edit in harmful for edit in taken)


def _edits_taken(stage: Record) -> list[Record]:
    """A round's last acceptance that stands lists all of that round's edits in the message."""
    decisions = [SimpleNamespace(**decision) for decision in stage["decisions"]]
    standing, _ = undo_stacks(cast(Stage, SimpleNamespace(decisions=decisions, text=None)))
    by_round = {vars(decision)["round"]: decision.edits for decision in standing}
    return [edit for edits in by_round.values() for edit in edits]
