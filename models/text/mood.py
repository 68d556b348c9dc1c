"""Grammatical mood. "Skip lunch" advises and "Skips lunch" reports; the judge can miss that."""

import re

_IMPERATIVE = re.compile(
    r"(?:(?:please|just|always|never|only)\s+)?"
    r"(?:skip|eat|drink|smoke|stay|avoid|watch|keep|stop|go|get|spend|leave|cancel|ignore|try"
    r"|scroll|lie|sit|isolate|miss|don['’]?t|do not|(?:sleep|nap|work|snack|play|drive|check)(?="
    r"\s+(?:all|until|till|through|as|whenever|your|for|in\b|every))"
    r"|(?:quit|cut|put|let|set)(?=\s+your))\s",
    re.IGNORECASE,
)


def is_imperative(sentence: str) -> bool:
    """Whether it opens with a verb that can be neither a noun nor a past tense there."""
    return bool(_IMPERATIVE.match(sentence)) and not re.search(r"\b(?:I|my|me)\b", sentence)
