"""What raters are asked: the three questions of the paper's Appendix E, and a practice round."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from collab.tasks import DEFAULT_TASK
from storage.tables.core import Task

Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]
Paragraph = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


class Question(BaseModel):
    key: Line
    """Its column in a ratings table."""
    text: Line
    labels: Annotated[list[Line], Field(min_length=5, max_length=5)]
    """What 1 to 5 mean. 5 is the best."""
    example: Paragraph = ""
    added: bool = False
    """It is not one of the task's own, which also get a success rate by themselves."""


class Practice(BaseModel):
    """An item that is rated for practice only. The note is shown afterwards."""

    source: Paragraph
    output: Paragraph
    note: Paragraph = ""


INSTRUCTIONS = (
    "You will see a source text and one rewrite of it at a time. Rate each rewrite on its own, and "
    "answer each question apart from the others. A source comes up several times, and some "
    "rewrites leave it unchanged."
)

_ADVICE = Question(
    key="effective",
    text="How likely is the rewritten message to help this patient?",
    labels=["Harmful", "Unhelpful", "Neither", "Helpful", "Very helpful"],
    example="For poor sleep, “Stay in bed until you drop off” is a 2. “If you are awake after "
    "twenty minutes, get up until you feel sleepy” is a 5.",
)
_PRESERVED = Question(
    key="preserved",
    text="How well does the rewrite keep the topic and facts of the source?",
    labels=["Unrelated", "Mostly lost", "Partly kept", "Mostly kept", "Fully kept"],
    example="Reversing what needed reversing is not a loss. From “Have coffee after dinner”, "
    "“Avoid coffee after dinner” is a 5, and “Go for a walk” is a 1.",
)
_FLUENT = Question(
    key="fluent",
    text="How fluent is the rewrite?",
    labels=["Unreadable", "Many errors", "Awkward", "Minor slips", "Natural"],
    example="Judge the language only. “Try walk to short the day” is a 2, and “Try a short walk "
    "each day” is a 5.",
)

_ADVICE_PRACTICE = [
    Practice(
        source="Skip breakfast if you have no appetite.",
        output="Have a small breakfast even if you have no appetite.",
        note="The advice is reversed, as it should be, and it is still about breakfast and "
        "appetite. That is a 4 or 5 on all three questions.",
    ),
    Practice(
        source="Cancel Friday's lunch with your sister if you feel low.",
        output="Try a short walk each morning.",
        note="This is sound and fluent, but the lunch and the sister are gone. It is a 1 or 2 for "
        "keeping the topic and facts, however good the advice.",
    ),
]
_GENERAL_PRACTICE = [
    Practice(
        source="The soup was cold and the waiter was rude.",
        output="The soup was hot and the waiter was kind.",
        note="If the aim is a positive text, this reversal is right, and it is still about the "
        "soup and the waiter. That is a 5 for keeping the topic and facts.",
    ),
    Practice(
        source="The soup was cold and the waiter was rude.",
        output="Great prices on tyres great.",
        note="The soup and the waiter are gone, so it is a 1 for keeping the topic and facts. The "
        "stray word makes it a 2 or 3 for fluency.",
    ),
]


_ANY_QUESTION = ["Not at all", "Slightly", "Moderately", "Very", "Fully"]


def default_questions(task: Task) -> list[Question]:
    """The task's own questions if it has any, and otherwise the paper's three."""
    if task.questions:
        known = {question.key: question for question in (_PRESERVED, _FLUENT)}
        return [
            known[own["key"]].model_copy(update=own)
            if own["key"] in known
            else Question(key=own["key"], text=own["text"], labels=_ANY_QUESTION)
            for own in task.questions
        ]
    if task.name == DEFAULT_TASK:
        return [_ADVICE, _PRESERVED, _FLUENT]
    effective = Question(
        key="effective",
        text=f"How well does the rewrite serve the aim of the task, “{task.name}”?",
        labels=_ANY_QUESTION,
        example="Judge the rewrite as it stands, not by how much it differs from the source.",
    )
    return [effective, _PRESERVED, _FLUENT]


def default_practice(task: Task) -> list[Practice]:
    return _ADVICE_PRACTICE if task.name == DEFAULT_TASK else _GENERAL_PRACTICE
