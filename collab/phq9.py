"""The PHQ-9 as a clinician enters it: the nine answers, or the total and item 9."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from collab.errors import Refused
from storage.tables.core import Stage

Answer = Annotated[int, Field(ge=0, le=3)]


class Phq9(BaseModel):
    """May be partly filled in. With `answers`, the total and item 9 are derived from them."""

    answers: Annotated[list[Answer | None], Field(min_length=9, max_length=9)] | None = None
    total: Annotated[int, Field(ge=0, le=27)] | None = None
    item9: Answer | None = None

    @model_validator(mode="after")
    def _derive(self) -> Self:
        if self.answers is not None:
            given = [answer for answer in self.answers if answer is not None]
            self.total = sum(given) if len(given) == 9 else None
            self.item9 = self.answers[8]
        return self

    def check(self) -> None:
        """Refuse a total that its item 9 rules out."""
        if (
            self.total is not None
            and self.item9 is not None
            and not (self.item9 <= self.total <= 24 + self.item9)
        ):
            raise Refused("That PHQ-9 total is not possible with that answer to item 9.")


def worsened_item(stage: Stage) -> int | None:
    """The item (1-9) that rose most since it was last answered in this session.

    A tie goes to the higher answer, then to the later item, so item 9 is never passed over.
    """
    last: dict[int, int] = {}
    for earlier in stage.session.stages[: stage.number - 1]:
        last |= _answers(earlier)
    rises = [
        (answer - last[item], answer, item)
        for item, answer in _answers(stage).items()
        if item in last and answer > last[item]
    ]
    return max(rises)[2] if rises else None


def _answers(stage: Stage) -> dict[int, int]:
    answers = stage.phq9.get("answers") or []
    return {item: answer for item, answer in enumerate(answers, 1) if answer is not None}
