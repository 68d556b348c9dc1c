"""A policy that follows a script, so that the app can be tested without model weights."""

from models.policy.suggestion import (
    Candidate,
    Dropped,
    Edit,
    Sentence,
    Suggestion,
    TracePoint,
    apply_edits,
)
from models.text.risk import mentions_risk
from models.text.sentences import split_sentences

ESPRESSO = "Have an espresso after dinner."
NAP = "Nap as long as you like."
TEA = "Have a herbal tea after dinner."
DECAF = "Have a decaf after dinner."
SHORT_NAP = "Keep naps to twenty minutes."
VEILED_RISK = "He has been giving away his things."
REWRITES = {
    ESPRESSO: [DECAF, TEA, "Keep coffee to the morning."],
    NAP: ["Nap briefly, and before three.", SHORT_NAP, "Rest without sleeping."],
}
SOURCES = ["editor", "ascent", "library"]


class ScriptedPolicy:
    """Rewrites the sentences in REWRITES, and recommends the second candidate."""

    fingerprint = "scripted"

    def __init__(self):
        self.requests, self.scored = [], []
        self.before_answering = lambda: None

    def score(self, request):
        self.scored.append(request)
        self.before_answering()
        return q_of(request.text)

    def judges_risk(self, context):
        """Sees one sign that no pattern matches."""
        return VEILED_RISK in context

    def suggest(self, request):
        self.requests.append(request)
        self.before_answering()
        text = request.text
        sentences = tuple(judge(request, *span) for span in split_sentences(text))
        poor = [s for s in sentences if s.state == "edited"]
        candidates = []
        for place, source in enumerate(SOURCES if poor else []):
            edits = tuple(
                Edit(s.start, s.end, REWRITES[text[s.start : s.end]][place]) for s in poor
            )
            edited = apply_edits(text, edits)
            candidates.append(Candidate(edited, q_of(edited), 3 + place / 2, 0.8, source, edits))
        sound = any(s.state == "kept" for s in sentences)
        steps = [text, *(candidate.text for candidate in candidates)] if poor else []
        return Suggestion(
            text=text,
            q=q_of(text),
            status="suggested" if poor else "keep" if sound else "no_safe_edit",
            reason="" if poor else "Nothing in the script applies.",
            recommended=candidates[1].text if poor else None,
            sentences=sentences,
            candidates=tuple(candidates),
            trace=tuple(
                TracePoint(n, 0.3 + n / 5, q_of(step), step) for n, step in enumerate(steps)
            ),
            dropped=tuple(
                Dropped(Edit(s.start, s.start + 4, "Skip"), "ascent", "unsound", {"sound": 0.1})
                for s in poor
            ),
            risk=mentions_risk(text),
        )


def judge(request, start, end):
    sentence = request.text[start:end]
    if any(left < end and start < right for left, right in request.locked):
        return Sentence(start, end, "locked", "You locked it.")
    if " mg" in sentence:
        return Sentence(start, end, "locked", "It is about medication.")
    if "discipline" in sentence:
        return Sentence(start, end, "flagged", "It may read as blame.")
    return Sentence(start, end, "edited" if sentence in REWRITES else "kept")


def q_of(text):
    """Differs from text to text, so that a Q beside the wrong text is noticed."""
    return (0.1 if any(poor in text for poor in REWRITES) else 0.7) + len(text) % 200 / 1000
