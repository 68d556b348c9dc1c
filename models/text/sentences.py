"""Split a message into sentences, as offsets, so that text between them is never touched."""

import re

Span = tuple[int, int]

LONGEST = 400
"""Characters. A longer run is cut into pieces, so that no model truncates it."""

_BULLET = re.compile(r"\s*(?:(?:[-–—*+>#]+|\(?\d{1,2}[.)]|\(?[a-z]\)|\[[ xX]?\])\s+|[-•·▪◦‣●]\s*)+")
_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_END = re.compile(
    r"[.!?…。！？]+[\"”’')\]]*(?=\s)|(?<=[a-z]{3})[.!?](?=[A-Z][a-z])"
    r"|[\U0001f300-\U0001faff]\ufe0f?(?=\s+[A-Z][a-z])"
)
_NEVER_LAST = re.compile(
    r"\b(?:dr|mr|mrs|ms|mx|prof|st|e\.g|i\.e|vs|approx|incl|esp|cf|(?-i:[A-HJ-Z]))\.$", re.I
)
_RARELY_LAST = re.compile(
    r"(?:\b(?:pts?|etc|hrs?|mins?|appt|wks?|mg|mcg|tabs?|no|rec|cont|ext|jan|feb|aug|sept?|oct|nov"
    r"|dec|mon|tues?|wed|thur?s?|fri)|\b(?:[a-z]\.)+[a-z]|\.\.)\.$",
    re.I,
)
_UNFINISHED = re.compile(
    r"(?:,|\b(?:the|a|an|your|his|her|their|to|of|and|or|not|with|for|if|in|on|at|n['’]t))$", re.I
)
_CORE = re.compile(r"""[\w"“‘'(\[¿¡≥≤<~$£€].*[\w.!?…。！？"”’')\]:%]|\w""", re.DOTALL)


def split_sentences(text: str) -> list[Span]:
    """The (start, end) of each sentence, without bullets, numbering or outer space and emoji."""
    spans: list[Span] = []
    for start, end in _paragraphs(text):
        for piece in _sentences(text, start, end):
            for left, right in _pieces(text, *piece):
                core = _CORE.search(text, left, right)
                if core and any(character.isalnum() for character in core.group()):
                    spans.append(core.span())
    return spans


def _paragraphs(text: str) -> list[Span]:
    """Lines less their bullets, joined where a line was wrapped in the middle of a sentence."""
    spans: list[Span] = []
    previous = ""
    for line in _LINE.finditer(text):
        bullet = _BULLET.match(line.group())
        if spans and not bullet and _wraps(previous, text[spans[-1][1] : line.end()]):
            spans[-1] = (spans[-1][0], line.end())
        else:
            spans.append((line.start() + (bullet.end() if bullet else 0), line.end()))
        previous = line.group().strip()
    return spans


def _wraps(line: str, following: str) -> bool:
    if not line or line[-1] in ".!?:" or not re.match(r"\r?\n[ \t]*\S", following):
        return False
    lower = following.lstrip()[0].islower()
    if line.endswith(","):
        return lower and len(line) > 30
    return (lower and len(line) >= 60) or (bool(_UNFINISHED.search(line)) and len(line) > 10)


def _sentences(text: str, start: int, end: int) -> list[Span]:
    spans: list[Span] = []
    for stop in _END.finditer(text, start, end):
        tail = text[max(start, stop.end() - 12) : stop.end()]
        following = text[stop.end() : min(end, stop.end() + 20)].lstrip()[:1]
        so_far = text[max(start, stop.end() - LONGEST) : stop.end()]
        quoting = so_far.count("“") > so_far.count("”") or so_far.count('"') % 2 == 1
        closes_later = quoting and re.search('["”]', text[stop.end() : min(end, start + LONGEST)])
        continues = _RARELY_LAST.search(tail) or tail[-1] in '"”)'
        if not (closes_later or _NEVER_LAST.search(tail) or continues and not following.isupper()):
            spans.append((start, stop.end()))
            start = stop.end()
    return [*spans, (start, end)]


def _pieces(text: str, start: int, end: int) -> list[Span]:
    spans: list[Span] = []
    while end - start > LONGEST:
        cut = text.rfind(" ", start + LONGEST * 3 // 4, start + LONGEST)
        spans.append((start, cut if cut > 0 else start + LONGEST))
        start = spans[-1][1]
    return [*spans, (start, end)]
