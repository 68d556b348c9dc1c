"""Suggestions for texts that belong to no session, as `stagewise suggest` makes them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError, field_validator

from collab.access import Actor, require
from collab.errors import Refused
from collab.library import site_library
from collab.policies.registry import chosen_policy
from collab.policies.serving import check_not_suspended
from collab.site import Site
from collab.tasks import DEFAULT_TASK, find_task, task_named
from models.policy.suggestion import BadRequest, Request, Stage, Suggestion
from storage.files.reader import Row

_EXPECTED = {
    "text": "text",
    "context": "text",
    "stages": "a whole number",
    "history": 'a JSON list of {"context", "draft", "final"}',
    "cautions": "a list of names",
}


class _Earlier(BaseModel):
    context: str | None = None
    draft: str | None = None
    final: str | None = None

    def stage(self) -> Stage:
        """As in the trajectory table, a final that is not given is the draft."""
        final = self.draft if self.final is None else self.final
        return Stage(self.context or "", self.draft or "", final or "")


class _Input(BaseModel):
    text: str = ""
    context: str = ""
    stages: int | None = None
    history: list[_Earlier] = []
    cautions: list[str] = []

    @field_validator("history", mode="before")
    @classmethod
    def _from_json_cell(cls, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value

    @field_validator("cautions", mode="before")
    @classmethod
    def _from_list_cell(cls, value: Any) -> Any:
        return re.findall(r"\w[\w -]*", value) if isinstance(value, str) else value


def request_from(row: Row, defaults: dict[str, Any]) -> Request:
    if row.problem:
        raise Refused(row.problem)
    try:
        given = _Input.model_validate(defaults | row.cells)
        return Request(
            text=given.text,
            context=given.context,
            history=tuple(earlier.stage() for earlier in given.history),
            stages=given.stages,
            cautions=tuple(re.sub(r"[ -]", "_", name.strip().lower()) for name in given.cautions),
        )
    except ValidationError as error:
        column = str(error.errors()[0]["loc"][0])
        raise Refused(f"`{column}` must be {_EXPECTED[column]}.") from None
    except BadRequest as error:
        raise Refused(str(error)) from None


def suggest_rows(
    site: Site,
    actor: Actor,
    rows: Sequence[Row],
    defaults: dict[str, Any],
    policy_name: str | None = None,
    task_name: str | None = None,
) -> Iterator[Suggestion | Refused]:
    """An answer or a refusal for each row. Nothing is logged; the site's library applies.

    The locks are those of the task, which is by default the policy's own.
    """
    require(actor, "admin", "clinician", "researcher")
    found = chosen_policy(site, policy_name, task_name)
    with site.database.read() as db:
        library = site_library(db)
        task = find_task(db, task_name) if task_name else task_named(db, found.task or DEFAULT_TASK)
        rules: dict[str, Any] = {"library": library.added, "retired": library.retired}
        if task:  # a folder from elsewhere may name a task that is unknown here
            rules |= {"locks": tuple(task.locks), "locked_phrases": tuple(task.locked_phrases)}

    def stop_if_suspended() -> None:
        with site.database.read() as db:
            check_not_suspended(db, found.name, "Name another with --policy.")

    stop_if_suspended()
    load = cache(lambda: site.load_policy(found.folder))  # not before a row has proved good
    for row in rows:
        try:
            request = request_from(row, defaults)
        except Refused as refusal:
            yield refusal
            continue
        policy = load()
        try:
            answer = policy.suggest(replace(request, **rules))
        except Exception as error:
            yield Refused(f"The model failed on this text ({type(error).__name__}).")
            continue
        stop_if_suspended()
        yield answer


def public_fields(suggestion: Suggestion) -> dict[str, Any]:
    """The answer as `--json` prints it, without the edits that failed verification."""
    return {name: value for name, value in asdict(suggestion).items() if name != "dropped"}
