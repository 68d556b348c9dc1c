"""What a search of one text returns."""

from typing import NamedTuple


class Question(NamedTuple):
    """A doubtful word, for the entity model."""

    key: str
    """Questions with one key get one answer, so the model's work grows with the vocabulary."""
    before: str
    word: str
    after: str
    rare: bool
    """It is so little known that even as a firm's name it could point to the patient."""
    threshold: float
    """The probability from which it counts as a name. The stronger the other signs, the lower."""


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    """name, place, institution, address, postcode, phone, email, handle, link, record or date."""
    question: Question | None = None
    """Set where it is an identifier only if the entity model agrees."""
