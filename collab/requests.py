"""Turns a stage, and all that was known when it was written, into a request to the policy."""

import re
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from collab.errors import Refused
from collab.phq9 import worsened_item
from models.policy import suggestion as policy
from models.text.phq9 import with_phq9
from storage.tables.core import Round, Stage

MAX_CONTEXT = policy.MAX_CHARACTERS - 200
"""Leaves room for the PHQ-9 summary that is appended to the context."""

_PLAIN = TypeAdapter(dict[str, Any])
_SUGGESTION = TypeAdapter(policy.Suggestion)


def check_length(name: str, text: str, limit: int = policy.MAX_CHARACTERS) -> None:
    if len(text) > limit:
        raise Refused(f"The {name} has {len(text):,} characters; the limit is {limit:,}.")


def check_message(text: str, context: str = "") -> None:
    if not text.strip():
        raise Refused("The message is empty. Write something first.")
    check_length("message", text)
    check_length("context", context, MAX_CONTEXT)


def request_for(stage: Stage, draft: str | None = None) -> policy.Request:
    """A round's text is its own draft, so `draft` is given only to score a final."""
    check_message(stage.text, stage.context)
    return policy.Request(text=stage.text, draft=draft, **circumstances(stage, stage.text))


def logged(request: policy.Request) -> dict[str, Any]:
    """A round's request as it is stored. A version number rebuilds its library."""
    return _PLAIN.dump_python(asdict(request), mode="json", exclude={"library", "retired", "draft"})


def still_applies(round_: Round, stage: Stage) -> bool:
    """Whether the context, history, plan, cautions and locks are as the round saw them."""
    current = _PLAIN.dump_python(circumstances(stage, round_.request["text"]), mode="json")
    return all(round_.request.get(name, value) == value for name, value in current.items())


def suggestion_of(round_: Round) -> policy.Suggestion:
    return _SUGGESTION.validate_python(round_.suggestion)


def circumstances(stage: Stage, text: str) -> dict[str, Any]:
    session = stage.session
    return {
        "context": _context(stage),
        "history": tuple(
            policy.Stage(_context(earlier), earlier.draft, earlier.text if earlier.sent else "")
            for earlier in session.stages[: stage.number - 1]
        ),
        "stages": stage.planned_stages if stage.committed_at else session.planned_stages,
        "cautions": tuple(stage.cautions if stage.committed_at else session.patient.cautions),
        "locks": tuple(session.task.locks),
        "locked_phrases": tuple(session.task.locked_phrases),
        "locked": tuple(
            found.span()
            for sentence in stage.locked
            for found in re.finditer(re.escape(sentence), text)
        ),
    }


def _context(stage: Stage) -> str:
    return with_phq9(stage.context, stage.phq9.get("total"), worsened_item(stage))
