"""What a stage's log of decisions adds up to. The log is only added to; undo is an entry in it."""

from collab.requests import still_applies
from models.policy.suggestion import Edit, apply_edits
from storage.tables.core import Decision, Round, Stage

ACCEPTANCES = ("accept", "accept_and_edit", "accept_sentence")


def undo_stacks(stage: Stage) -> tuple[list[Decision], list[Decision]]:
    """The acceptances that stand, and the undo entries that can be reversed, latest last."""
    standing: list[Decision] = []
    undone: list[tuple[Decision, Decision]] = []
    for decision in stage.decisions:
        if decision.kind in ACCEPTANCES:
            standing.append(decision)
            undone.clear()
        elif decision.kind == "undo":
            undone.append((standing.pop(), decision))
        elif decision.kind == "redo":
            standing.append(undone.pop()[0])
    if undone and undone[-1][1].text_after != stage.text:
        undone.clear()  # a redo would overwrite what was typed since
    return standing, [undo for _, undo in undone]


def applied_edits(stage: Stage, round_: Round) -> list[Edit]:
    """The round's edits that the clinician has accepted and not undone."""
    standing = [d for d in undo_stacks(stage)[0] if d.round_id == round_.id]
    return [Edit(**edit) for edit in standing[-1].edits] if standing else []


def grown_from(stage: Stage) -> str:
    """The draft under which the last accepted candidate was scored, or else the stage's draft."""
    standing = undo_stacks(stage)[0]
    asked = {round_.id: round_.request["text"] for round_ in stage.rounds}
    return asked[standing[-1].round_id] if standing else stage.draft


def is_current(stage: Stage, round_: Round) -> bool:
    """Whether nothing has changed since the round but the acceptance of its own edits."""
    expected = apply_edits(round_.request["text"], applied_edits(stage, round_))
    return round_.shown and stage.text == expected and still_applies(round_, stage)


def flagged_texts(stage: Stage) -> set[str]:
    """Candidates flagged as harmful. They stay flagged if a later round offers them again."""
    rounds = {round_.id: round_ for round_ in stage.rounds}
    return {
        rounds[decision.round_id].suggestion["candidates"][decision.candidate]["text"]
        for decision in stage.decisions
        if decision.kind == "flag"
    }
