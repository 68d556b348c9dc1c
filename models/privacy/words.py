"""A word with its neighbours, and the question that the entity model is asked about it."""

import re

from models.privacy import cues
from models.privacy.found import Found, Question
from models.privacy.lexicon import ORDINARY, Sort, lexicon

_LETTERS = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff])*+"
WORD = re.compile(rf"(?<![^\W_]['’])(?<![^\W_])((?:[OoDd]['’](?=\w{{3}}))?{_LETTERS})")
"""Its letters, without "'s" or "'ll"."""
NEAR = 28
_WORDS_BEFORE = cues.ending(r"(?:\S+[ ]+){0,4}\S*")
_WORDS_AFTER = re.compile(r"[^\s.!?]*(?:[ ]+[^\s.!?]+){0,4}[.!?]?")

# The entity model's probability from which a word is a name, by how much else suggests that.
LIKELY, UNKNOWN_WORD, POSSIBLE, UNLIKELY = 0.02, 0.08, 0.3, 0.7


class Word:
    """A word in its place."""

    def __init__(self, found: re.Match[str]) -> None:
        self.start, self.end = found.span()
        self.text, self.lower = found[0], found[0].lower()
        self.before = found.string[max(0, self.start - NEAR) : self.start]
        self.after = found.string[self.end : self.end + NEAR]
        self.sort = lexicon().sort(self.lower)
        self.capital = self.text[0].isupper() and not self.text.isupper()
        self.opens = _opens_sentence(self.before)
        self.stands_out = self.capital and not self.opens
        self._whole = found.string

    @property
    def placed_like_name(self) -> bool:
        if cues.TAKES_OBJECT.match(self.after) and not cues.SURELY_PERSON.match(self.before):
            return False
        if self.opens:
            return bool(cues.ACTS.match(self.after) or cues.ENDS.match(self.after))
        return bool(cues.LEADS_TO_PERSON.match(self.before) or cues.SPEAKS.match(self.after))

    @property
    def signs_off(self) -> bool:
        return bool(cues.SIGNATURE_DASH.match(self.before)) and not self.after.strip()

    def found(self, threshold: float = 0) -> Found:
        """As a name: for certain, or if the model gives it more than `threshold`."""
        kind = "place" if cues.LEADS_TO_PLACE.match(self.before) else "name"
        question = self._question(threshold, kind) if threshold else None
        return Found(self.start, self.end, kind, question)

    def _question(self, threshold: float, kind: str) -> Question:
        left = _WORDS_BEFORE.match(self._whole[max(0, self.start - 60) : self.start])
        right = _WORDS_AFTER.match(self._whole[self.end : self.end + 60])
        before, after = (side[0] if side else "" for side in (left, right))
        key = f"{self.lower} {threshold}"
        if self.sort is Sort.WORD:
            key += f" {before.split()[-1:]}" if cues.LEADS_TO_PERSON.match(before) else f" {kind}"
        elif self.sort in ORDINARY or (self.sort is Sort.NAME and self.lower in lexicon().counts):
            neighbours = [] if self.opens else before.split()[-1:], after.split()[:1]
            key += re.sub(r"\d+", "0", f" {neighbours}".lower())
        rare = self.sort not in ORDINARY and lexicon().is_rare(self.lower) and threshold < UNLIKELY
        rare = rare and not cues.ABOUT_DRUGS.match(before)
        return Question(f"{key} {rare}", before, self.text[:40], after, rare, threshold)


def _opens_sentence(before: str) -> bool:
    last = before.removesuffix("-").rstrip(" ")[-1:] if before[-2:] != " -" else "-"
    return before.endswith("  ") or not (last.isalpha() or last in (",", ";", "&"))
