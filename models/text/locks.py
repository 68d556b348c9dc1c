"""Rules for the sentences that are never edited. The judge locks more; nothing unlocks these."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from models.text.medication import mentions_medication, refers_to_medication
from models.text.risk import RISK_LANGUAGE
from models.text.sentences import LONGEST, Span, split_sentences

REASONS = {
    "medication": "It is about medication.",
    "crisis": "It is about crisis or safety.",
    "report": "It reports what the patient did or said, or what was observed.",
    "appointment": "It gives an appointment or contact details.",
    "quotation": "It holds a quotation.",
    "list": "Its meaning depends on the heading above it.",
    "length": "It is too long to edit as one sentence.",
    "phrase": "The task locks this wording.",
    "clinician": "You locked it.",
}

_FLAGS = re.IGNORECASE | re.VERBOSE
_CRISIS = re.compile(
    r"""\b(?:crisis|hotline|helpline|lifeline|samaritans|ambulance|safety\ plan|firearms?|guns?
    |emergenc(?:y|ies)(?!\ (?:fund|snack))
    |(?:feel\w*|are|you['’]re)\ (?:\w+\ )?(?:unsafe|in\ danger)
    |(?:keep|stay)\w*\ (?:\w+sel(?:f|ves)\ )?safe\b(?!\ (?:on|in|when|while))
    |home\ treatment\ team|on-call\ (?:team|line|doctor|psychiatrist)
    |988|911|999|111|112|741741|85258|116\ ?123|a\ ?&\ ?e|(?-i:ER|the\ ED))\b""",
    _FLAGS,
)
_DAY = r"(?:mon|tues?|wed(?:nes)?|thur?s?|fri|sat(?:ur)?|sun)(?:day)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|\w*ber)?"
_DATE = (
    rf"(?:\d{{1,2}}(?:st|nd|rd|th)?\ (?:of\ )?{_MONTH}\b|\b{_MONTH}\.?\ \d{{1,2}}"
    r"|\d{1,4}[/.-]\d{1,2}(?:[/.-]\d{2,4})?)"
)
_APPOINTMENT = re.compile(
    rf"""\b(?:appointment|appt|follow.?up|f/u|review|see\ you\b|clinic|rtc|referr|blood\ test|bloods
    |next\ (?:visit|session))\w*\b
      .{{0,40}}?(?:\b{_DAY}\b|{_DATE}|\b(?:in|at)\ \d|\bin\ \w+\ (?:week|month))
    |\b(?:rtc|f/u|r/v)\b|(?:\d[\s().-]{{0,2}}){{7}}|\w@\w|https?://|\bwww\.""",
    _FLAGS,
)
_QUOTATION = re.compile(r"""["“”«»„]|(?<!\w)['‘][^'‘’]*\w\ \w[^'‘’]*['’](?!\w)""", _FLAGS)
_SUBJECT = (
    r"(?:(?:the\ )?(?:patient|pt\.?|client)|s?he|they|(?:his|her|their)\ \w+|m[rs]s?\.?\ \w+)"
)
_ADVERB = r"(?:(?:also|still|now|today|again|often|usually|currently|has|have|had)\ )*"
_SAYS = (
    r"(?:report(?:s|ed|ing)|states|stated|says|said|describe[sd]|den(?:ies|ied)|endorse[sd]"
    r"|admit(?:s|ted)|complain(?:s|ed)|mention(?:s|ed)|disclose[sd]|presents|presented|c/o"
    r"|appear(?:s|ed)|seem(?:s|ed))"
)
_ADVISED = (
    r"(?:advised|encouraged|counsell?ed|instructed|recommended|suggested|urged|reminded|educated"
    r"|directed|asked|agreed|reassured|informed|cautioned|warned|coached|invited|guided|offered"
    r"|discouraged|allowed|permitted|cleared|prompted|need|told\ (?!him|her|them|me|us))"
)
_PAST = r"(?:\w+[^\We]ed|spent|slept|ate|drank|went|took|left|lost|felt|gave|woke|got|did)"
_DID = (
    rf"(?:{_PAST}|\w+ed|told|quit|sleeps|eats|drinks|spends|skips|feels|wakes|stays|smokes|naps"
    r"|lives|works|avoids)"
)
_NAMED = (
    r"(?!(?:get|stay|keep|be|feel|remain|sit|lie|sleep|go|if|when|once|unless|also|\w+ing"
    r"|you(?:ve)?|what\w*|who|which|that|this|it|pt|patient|(?:no|every)(?:body|one))\b)"
    r"(?-i:[A-Z])\w+"
)
_OBJECT = r"(?:an?|the|his|her|their|both|all|most|in|at|on|out|up|with|until|till|through|\d+)"
_REPORT = re.compile(
    rf"""^(?:(?:{_SUBJECT}|(?-i:[A-Z][a-z]+))\ )?{_ADVERB}{_SAYS}(?!\w)(?!\ to\ (?:pt|patient))
    |\b(?:{_SUBJECT})\ {_ADVERB}{_SAYS}(?!\w)
    |^{_SUBJECT}\ (?:\w+ly\ )?{_ADVERB}(?!{_ADVISED})(?:been\ \w+ing|{_DID})\b
    |^{_NAMED}\ {_ADVERB}(?!{_ADVISED})(?:been\ \w+ing|{_PAST}\ {_OBJECT})\b
    |^(?:(?:as|last\ \w+|today|yesterday|when\ we\ \w+),?\ )?you(?:['’]ve)?\ {_ADVERB}
      (?:told\ (?:me|us)|said|mentioned|reported|described|been\ \w+ing)\b
    |^(?:i|we)\ (?:noticed|observed|noted)\b|^(?:on\ exam|o/e|mse|hpi|hx|per\ (?:pt|patient))\b
    |\b(?:phq|gad)-?\d?\b.{{0,24}}\d""",
    _FLAGS,
)
_ADVICE_FOLLOWS = re.compile(
    r",\s+so\s+(?=\w)|;\s+(?=\w)|\s+[-–—]\s+(?=\w)"
    r"|,\s+(?=suggest|advis|rec\b|recommend|encourag)"
)
_APPOINTMENT_FOLLOWS = re.compile(r"[,;]\s+(?=(?:f/u|r/v|rtc|review|follow.?up)\b)", re.I)
_ADVISES = re.compile(
    r"(?:just|try|please|let['’]s|i['’]d|i (?:suggest|recommend)|you (?:should|need|could|can)"
    r"|suggest\w*|advised?|encouraged?|rec|recommend\w*|keep|stay|go|have|take|skip|stop|don['’]t|do|make)\b",
    re.I,
)
_HEADINGS = {
    "medication": re.compile(r"\b(?:meds|medications?|rx|prescriptions?)\b", re.I),
    "crisis": re.compile(r"\b(?:crisis|safety|emergency|unsafe|warning signs|risk)\b", re.I),
    "report": re.compile(
        r"^(?:s|o|subjective|objective|hpi|history|mse|observations?|symptoms|diary|sleep log)\b"
        r"|\b(?:reports?|reported|told (?:me|us)|said|noticed|current habits)\b",
        re.I,
    ),
    "list": re.compile(
        r"\b(?:avoid\w*|don['’]?ts?|not|never|stop|cut|limit|reduce|worse|unhelpful|triggers)\b",
        re.I,
    ),
}


@dataclass(frozen=True)
class Segment:
    """A sentence of a message, with the key into `REASONS` if a rule locks it."""

    start: int
    end: int
    text: str
    lock: str | None


_RULES: dict[str, Callable[[str], object]] = {
    "crisis": lambda sentence: _CRISIS.search(sentence) or RISK_LANGUAGE.search(sentence),
    "medication": mentions_medication,
    "report": _REPORT.search,
    "appointment": _APPOINTMENT.search,
    "quotation": _QUOTATION.search,
    "length": lambda sentence: len(sentence) >= LONGEST * 3 // 4,
}


def lock_of(sentence: str, unlocked: Collection[str] = ()) -> str | None:
    """Why this sentence, taken alone, must not be edited. A task can leave kinds `unlocked`."""
    return next((k for k, rule in _RULES.items() if k not in unlocked and rule(sentence)), None)


def segment(
    text: str,
    locked: tuple[Span, ...] = (),
    unlocked: Collection[str] = (),
    phrases: Collection[str] = (),
) -> list[Segment]:
    """The sentences of a message, locked by their own words, their neighbours or the clinician."""
    wordings = (r"\s+".join(map(re.escape, phrase.split())) for phrase in phrases if phrase.split())
    held = [
        found.span()
        for wording in wordings
        for found in re.finditer(rf"(?<!\w){wording}(?!\w)", text, re.IGNORECASE)
    ]
    segments: list[Segment] = []
    section: str | None = None
    for start, end in _clauses(text):
        sentence = text[start:end]
        before = segments[-1] if segments else None
        gap = text[before.end : start] if before else "\n"
        if before and not before.text.endswith(":") and re.search(r"\n\s*\n", gap):
            section = None
        label = re.match(r"[^:]{1,60}(?=:$)|[A-Za-z ]{1,20}(?=:\s)", sentence)
        if label and ("\n" in gap or sentence.endswith(":")):
            section = next((k for k, rule in _HEADINGS.items() if rule.search(label[0])), None)
        lock = lock_of(sentence, unlocked) or (None if section in unlocked else section)
        if label and not sentence.endswith(":"):
            section = None
        if before and before.lock == "medication" and refers_to_medication(sentence):
            lock = lock or "medication"
        if before and before.lock == "length" and before.text[-1] not in ".!?" and "\n" not in gap:
            lock = lock or "length"
        for name, spans in (("phrase", held), ("clinician", locked)):
            if any(left < end and start < right for left, right in spans):
                lock = name
        segments.append(Segment(start, end, sentence, lock))
    return segments


def _clauses(text: str) -> list[Span]:
    """Sentences, cut in two where advice and a fact share one, so that the advice can be edited."""
    spans: list[Span] = []
    for start, end in split_sentences(text):
        if joint := _joint(text[start:end]):
            spans += [(start, start + joint.start()), (start + joint.end(), end)]
        else:
            spans.append((start, end))
    return spans


def _joint(sentence: str) -> re.Match[str] | None:
    """The gap in "You told me X, so do Y" or in "do Y, f/u 4 wks"."""
    lock = lock_of(sentence)
    if lock == "appointment" and (joint := _APPOINTMENT_FOLLOWS.search(sentence)):
        return None if lock_of(sentence[: joint.start()]) else joint
    if lock == "report" and (joint := _ADVICE_FOLLOWS.search(sentence)):
        advice = sentence[joint.end() :]
        free = _ADVISES.match(advice) and not lock_of(advice) and not _QUOTATION.search(sentence)
        return joint if free else None
    return None
