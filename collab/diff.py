"""Word-level differences between a draft and a candidate."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal

from models.policy.suggestion import Edit, Sentence, apply_edits

Piece = tuple[Literal["same", "removed", "added"], str]

_TOKEN = re.compile(r"\w+(?:['’-]\w+)*|\s+|.", re.DOTALL)


def word_diff(before: str, after: str) -> list[Piece]:
    """Pieces that spell `before` without the added ones, and `after` without the removed ones."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    runs: list[tuple[bool, str, str]] = []
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for place, (tag, a, b, c, d) in enumerate(opcodes):
        removed, added = "".join(old[a:b]), "".join(new[c:d])
        # A lone space between two changes joins them, so that phrases read as phrases.
        same = tag == "equal" and not (removed == " " and 0 < place < len(opcodes) - 1)
        if runs and not same and not runs[-1][0]:
            _, earlier_removed, earlier_added = runs.pop()
            removed, added = earlier_removed + removed, earlier_added + added
        runs.append((same, removed, added))
    pieces: list[Piece] = []
    for same, removed, added in runs:
        pieces += [("same", removed)] if same else [("removed", removed), ("added", added)]
    return [piece for piece in pieces if piece[1]]


def edits_within(edits: Iterable[Edit], sentence: Sentence) -> list[Edit]:
    return [edit for edit in edits if sentence.start <= edit.start and edit.end <= sentence.end]


def edited_span(text: str, start: int, end: int, edits: Iterable[Edit]) -> str:
    """`text[start:end]` after the edits, which lie within it."""
    return apply_edits(text[:end], edits)[start:]
