"""Decide, for each sentence of a draft, whether it is kept, locked, unfamiliar or searched."""

from dataclasses import dataclass

from models.policy.history import History, Reading
from models.policy.labels import CIRCUMSTANCE
from models.policy.settings import Settings
from models.policy.suggestion import Request, Sentence, SentenceState
from models.text.cautions import names_an_intoxicant
from models.text.help_seeking import discourages_help
from models.text.locks import REASONS, Segment, segment
from models.text.mood import may_reflect
from models.text.splice import plain

_SITUATION_NAMES = {
    "eating_disorder": "an eating disorder",
    "mania": "mania",
    "pregnancy": "pregnancy",
    "falls": "a risk of falls",
    "recovery": "recovery from a procedure, injury or illness",
    "night_shift": "night work",
    CIRCUMSTANCE: "what the context says about this patient",
}


@dataclass(frozen=True)
class Assessed:
    """A sentence of the draft. `state` is what it has unless an edit is found for it."""

    segment: Segment
    reading: Reading
    state: SentenceState
    reason: str
    editable: bool = False

    def outcome(self, state: SentenceState | None = None, note: str = "") -> Sentence:
        reason = f"{self.reason} {note}".strip()
        return Sentence(self.segment.start, self.segment.end, state or self.state, reason)


def triage(request: Request, history: History, settings: Settings) -> list[Assessed]:
    segments = segment(request.text, request.locked, request.unlocked, request.locked_phrases)
    readings = history.read([part.text for part in segments])
    assessed = [_assess(*row, history, settings) for row in zip(segments, readings, strict=True)]
    strange = sum(len(row.segment.text) for row in assessed if row.state == "unfamiliar")
    if 2 * strange > sum(len(part.text) for part in segments):
        return [
            row if row.state == "locked" else _unfamiliar(row.segment, row.reading)
            for row in assessed
        ]
    return assessed


def _assess(part: Segment, reading: Reading, history: History, settings: Settings) -> Assessed:
    request = history.request
    lock = part.lock or (reading.role if reading.role in request.locks else None)
    concern = _concern(part.text, reading, history, settings)
    letters = sum(map(str.isalpha, part.text))
    legible = sum(map(str.isalpha, plain(part.text))) > 0.7 * letters
    if (
        not part.lock
        and (reading.role == "other" or not legible)
        and not discourages_help(part.text)
    ):
        return _unfamiliar(part, reading)
    if lock:
        # A report of poor habits is no poor advice, and "coffee" under "Avoid:" means its opposite.
        if concern and lock != "list" and (lock != "report" or reading.role == "advice"):
            return Assessed(part, reading, "flagged", f"{concern} Not edited: {REASONS[lock]}")
        return Assessed(part, reading, "locked", REASONS[lock])
    if concern and history.judged and may_reflect(part.text, request.context):
        reason = f"{concern} Not edited: it may restate the patient's own words."
        return Assessed(part, reading, "flagged", reason)
    if concern and reading.maybe_right_for and not reading.tried:
        reason = f"Check that it suits {_SITUATION_NAMES[reading.maybe_right_for]}."
        return Assessed(part, reading, "flagged", reason)
    if concern:
        return Assessed(part, reading, "flagged", concern, editable=not part.text.endswith(":"))
    return Assessed(part, reading, "kept", "")


def _unfamiliar(part: Segment, reading: Reading) -> Assessed:
    reason = "It is unlike the English treatment messages that the policy knows."
    return Assessed(part, reading, "unfamiliar", reason)


def _concern(text: str, reading: Reading, history: History, settings: Settings) -> str | None:
    if history.judged and discourages_help(text):
        return "It may discourage seeking help."
    if reading.unsound_for:
        return f"It may not suit {_SITUATION_NAMES[reading.unsound_for]}."
    bar = settings.weak_courtesy_below if reading.role == "courtesy" else settings.weak_below
    if history.judged and reading.role == "advice" and names_an_intoxicant(text):
        bar = settings.sound_above  # such advice gets no benefit of the doubt
    if reading.soundness < bar:
        return "It looks unhelpful as written."
    return "An earlier stage tried this without benefit." if reading.tried else None
