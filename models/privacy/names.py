"""Names of people and places. Most words are cleared or caught by their sort and their
neighbours; each of the rest becomes a question for the entity model.
"""

import re
from collections.abc import Iterator, Set

from models.privacy import cues
from models.privacy.dates import MONTH_WORDS
from models.privacy.found import Found
from models.privacy.lexicon import ORDINARY, Sort, lexicon, unaccented
from models.privacy.words import LIKELY, NEAR, POSSIBLE, UNKNOWN_WORD, UNLIKELY, WORD, Word

_GRAMMAR = frozenset(
    """i a an the and but so or for if to of in on at is are was has have had there again all you
    your we he she it they this that how what when who do please said says about with not
    """.split()  # noqa: SIM905
)
_SHORT_NAMES = frozenset({"ed", "mo", "si", "na", "po", "tai", "chi", "nan", "eve", "alexa"})
# Steps of `Lexicon.lean`: "john" is below the first, "mark" the third, "will" above the last.
NEVER_A_WORD, SELDOM_A_WORD, MOSTLY_A_NAME, OFTEN_A_NAME, SELDOM_A_NAME = -2.6, -1.0, 0.6, 1.3, 2.0


def names(text: str, worth_a_look: Set[str]) -> Iterator[Found]:
    """In order. A word not in `worth_a_look` is a name only as the next part of one."""
    last: Found | None = None
    waiting = sorted({at for word in worth_a_look for at in _places(text, word)}, reverse=True)
    while waiting:
        match = WORD.match(text, waiting.pop())
        follows = last and match and match.start() == last.end + 1 and text[last.end] in " -"
        if not match or not (follows or match[0] in worth_a_look):
            continue
        if _is_exempt(match):
            continue
        word = Word(match)
        if found := (_next_part(word, last) if follows and last else None) or _judge(word):
            if not follows:
                yield from _first_part(text, found)
            yield found
            if waiting[-1:] != [word.end + 1]:
                waiting.append(word.end + 1)
            ends = follows and word.sort is Sort.WORD and not word.before.endswith("-")
            last = None if ends else found  # or a whole heading would follow its first name


def _places(text: str, word: str) -> Iterator[int]:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        yield at


def used_as_name(text: str, known: Set[str]) -> Iterator[Found]:
    """Where words that are `known` to name someone do so again, as "rose" does not always."""
    for match in (m for m in WORD.finditer(text) if unaccented(m[0].lower()) in known):
        if _is_month(word := Word(match)) or _is_exempt(match):
            continue
        opens = word.capital and not cues.TAKES_OBJECT.match(word.after)
        cued = cues.SPEAKS.match(word.after) or cues.SURELY_PERSON.match(word.before)
        cued = cued or cues.INTRODUCTION.match(word.before)
        if word.sort not in ORDINARY or word.stands_out or opens or cued:
            yield word.found()


def _judge(word: Word) -> Found | None:
    """A name for certain, a question, or None for an ordinary word."""
    if _is_titled(word):
        return word.found()
    if word.sort is Sort.KEPT or word.lower in _GRAMMAR or word.lower in cues.CUE_WORDS:
        return _short_name(word)
    if word.sort is not Sort.WORD and word.signs_off and not word.text.isupper():
        return word.found()
    if word.sort is Sort.WORD:
        return _plain_word(word)
    if word.sort is Sort.BOTH:
        return None if _is_month(word) else _word_or_name(word)
    return _no_word(word)


def _is_titled(word: Word) -> bool:
    if word.lower in cues.CUE_WORDS or not cues.TITLE.match(word.before):
        return False
    if word.lower in _GRAMMAR:
        return word.text in ("He", "Do", "So", "An", "To") and "." not in word.before[-2:]
    if word.sort not in ORDINARY:
        return True
    if word.text[0].isupper():
        plain = word.lower not in lexicon().names and cues.COMMON_NOUN.match(word.before)
        return not plain and not word.before.endswith(("MS ", "MS. ", "SR ", "SR. "))
    if word.sort is Sort.WORD:
        return word.lower not in lexicon().advice and word.before[-2:] != ". "
    return word.sort is Sort.BOTH and lexicon().lean(word.lower) < SELDOM_A_NAME


def _short_name(word: Word) -> Found | None:
    """Shorthand that is also a name when written like one: "Ed" is not the ED."""
    named = word.capital and word.lower in _SHORT_NAMES
    return word.found(LIKELY) if named and (word.stands_out or word.placed_like_name) else None


def _plain_word(word: Word) -> Found | None:
    if not word.capital:
        return None
    if cues.INTRODUCTION.match(word.before) and word.stands_out:
        return word.found(0 if word.before[-2].islower() and _alone(word) else POSSIBLE)
    if not (word.stands_out and _alone(word)):
        return None
    following = re.match(r"[ ]([A-Z][a-z]+)\b", word.after)
    if following and lexicon().sort(following[1].lower()) not in ORDINARY:
        return None  # it stands or falls with that word, as its `_first_part`
    # Most of these only begin a sentence after a missing full stop.
    before = word.placed_like_name or cues.LEADS_TO_PLACE.match(word.before)
    after = cues.ENDS.match(word.after) or word.after[:1] in "'’"
    return word.found(UNLIKELY) if before or after or word.lower in lexicon().names else None


def _word_or_name(word: Word) -> Found | None:
    """The model often misses these, so strong signs decide without it."""
    lean, given = lexicon().lean(word.lower), word.lower in lexicon().given
    if word.stands_out:
        verb = word.before.endswith(", ") and cues.TAKES_OBJECT.match(word.after)
        return None if verb else word.found(0 if given and _alone(word) else POSSIBLE)
    if cues.INTRODUCTION.match(word.before) and given:
        return word.found(0 if lean < OFTEN_A_NAME or cues.ENDS.match(word.after) else POSSIBLE)
    if cues.LOOSE_INTRODUCTION.match(word.before) and given and cues.ENDS.match(word.after):
        return word.found(0 if word.capital else POSSIBLE)
    if word.capital and given and re.match(r"[ ][A-Z][a-z]", word.after):
        return word.found(POSSIBLE)
    if given and lean < MOSTLY_A_NAME and not cues.TAKES_OBJECT.match(word.after):
        addressed = word.before.endswith(", ") and word.after[:1] in ".!?"
        if word.capital or addressed or (word.opens and cues.ACTS.match(word.after)):
            return word.found()
    if given and lean < MOSTLY_A_NAME and _is_bare(word):
        return word.found(
            0 if lean < SELDOM_A_WORD or cues.SPEAKS.match(word.after) else UNKNOWN_WORD
        )
    if not word.placed_like_name:
        return None
    if given and (cues.SPEAKS.match(word.after) or cues.SURELY_PERSON.match(word.before)):
        return word.found(0 if lean < OFTEN_A_NAME or word.capital else POSSIBLE)
    if word.capital:
        return word.found(LIKELY if given else POSSIBLE)
    return word.found(POSSIBLE) if given else None


def _no_word(word: Word) -> Found | None:
    """A name, a firm, a drug, jargon or a typing slip."""
    if word.after[:1].isdigit() and word.sort is Sort.NAME and len(word.text) > 3:
        return word.found()
    dosed = cues.DOSED.match(word.after) and not cues.GIVEN_TO.match(word.before)
    if dosed or word.after[:1].isdigit() or cues.PRESCRIBED.match(word.before):
        return word.found(UNLIKELY) if word.sort is Sort.NAME else None
    acronym = word.text.isupper() and len(word.text) <= 5
    familiar = lexicon().lean(word.lower) < NEVER_A_WORD and len(word.text) > 2
    if word.sort is Sort.NAME and (word.capital or familiar or not word.text.isascii()):
        return word.found()
    introduced = any(c.match(word.before) for c in (cues.INTRODUCTION, cues.LOOSE_INTRODUCTION))
    if introduced and (word.capital or word.sort is Sort.NAME) and not acronym:
        return word.found()
    if word.capital and re.match(r"-[a-z]{2,4}\b(?<!-ish)(?<!-free)(?<!-like)", word.after):
        return word.found()  # as in "Ji-ho"
    if acronym:
        return word.found(POSSIBLE if word.sort is Sort.NAME else UNLIKELY)
    if cues.ABOUT_DRUGS.match(word.before) or not lexicon().is_rare(word.lower):
        return word.found(LIKELY if word.sort is Sort.NAME else POSSIBLE)
    if word.capital or introduced or word.sort is Sort.NAME:
        return word.found(LIKELY)
    if word.lower.endswith("s") and word.placed_like_name and word.sort is Sort.UNKNOWN:
        return word.found(LIKELY)  # "round to shabnams", with no apostrophe
    misspelt = lexicon().is_misspelt(word.lower)
    if misspelt and len(word.text) > 6 and not cues.SPEAKS.match(word.after):
        return None
    if misspelt or len(word.text) > 10:
        return word.found(POSSIBLE if word.placed_like_name else UNLIKELY)
    return word.found(UNKNOWN_WORD)


def _first_part(text: str, name: Found) -> Iterator[Found]:
    """An ordinary word that has a capital for no other reason: "Gift Moyo", "New York"."""
    capital = cues.CAPITAL_BEFORE.search(text, max(0, name.start - NEAR), name.start)
    if capital and text[name.start].isupper() and (match := WORD.match(text, capital.start())):
        word = Word(match)
        leads = (cues.INTRODUCTION, cues.LEADS_TO_PERSON, cues.SURELY_PERSON)  # "Hi", "Ask"
        cue = word.lower in _GRAMMAR | cues.CUE_WORDS or any(c.match(capital[0]) for c in leads)
        if word.stands_out and word.sort in (Sort.WORD, Sort.BOTH) and not cue:
            yield name._replace(start=word.start, end=word.end)


def _next_part(word: Word, last: Found) -> Found | None:
    """A surname or the second half of a name, which stands or falls with the first."""
    kept = word.sort is Sort.KEPT and not (word.capital and word.lower in lexicon().names)
    short = len(word.text) < 4 or word.lower not in lexicon().advice
    hyphenated = word.before.endswith("-") and short
    if hyphenated and len(word.text) < 4 and word.text.islower():
        return last._replace(start=word.start, end=word.end)  # as in "Soo-ah" and "Ji-an"
    if kept or word.lower in _GRAMMAR or word.lower in cues.CUE_WORDS:
        return None
    if last.kind == "place" and word.lower in cues.TOWN_ENDINGS:
        return last._replace(start=word.start, end=word.end)
    rare = word.sort is Sort.BOTH and lexicon().lean(word.lower) < 0
    if word.sort not in ORDINARY and last.question and not hyphenated:
        return None
    if word.capital or hyphenated or rare or word.sort in (Sort.NAME, Sort.PROPER):
        return last._replace(start=word.start, end=word.end)
    return None


def _is_bare(word: Word) -> bool:
    """It has no article, as a noun would, and no object, as a verb would."""
    verb = cues.TAKES_OBJECT.match(word.after) and not word.after.startswith(" to ")
    return not (verb or word.before.endswith("-") or cues.DETERMINER.match(word.before))


def _alone(word: Word) -> bool:
    """It is not one of a run of capitals, as in a heading."""
    return not re.search(r"[ ][A-Z]\w+[ ]\Z", word.before) or bool(cues.ENDS.match(word.after))


def _is_month(word: Word) -> bool:
    return word.lower in MONTH_WORDS and bool(cues.LEADS_TO_MONTH.match(word.before))


def _is_exempt(word: re.Match[str]) -> bool:
    """It begins a contraction, as in "Don't", or is part of a public name."""
    text, (start, end) = word.string, word.span()
    if text[end : end + 2].lower() in ("'t", "’t"):
        return True
    if word[0].lower() not in cues.PUBLIC_WORDS:
        return False
    nearby = cues.PUBLIC.finditer(text, max(0, start - 12), end + NEAR)
    return any(found.start() <= start < found.end() for found in nearby)
