"""Forms of sentence that the judge can miss: "Skip lunch" advises, and "Well done" praises."""

import re

_IMPERATIVE = re.compile(
    r"(?:(?:please|just|always|never|only)\s+)?"
    r"(?:skip|eat|drink|smoke|stay|avoid|watch|keep|stop|go|get|spend|leave|cancel|ignore|try"
    r"|scroll|lie|sit|isolate|miss|don['’]?t|do not|(?:sleep|nap|work|snack|play|drive|check)(?="
    r"\s+(?:all|until|till|through|as|whenever|your|for|in\b|every))"
    r"|(?:quit|cut|put|let|set)(?=\s+your))\s",
    re.IGNORECASE,
)
_PRAISE = re.compile(
    r"(?:\w+(?: \w+)?, )?(?:well done|fair play|congratulations|good (?:on|for) you|thank(?:s| you)"
    r"|(?:good|great|nice) (?:job|work)|i(?:['’]m| am) (?:so )?(?:glad|proud|pleased|delighted))\b"
    r"(?:(?!\b(?:but|so|now|just|finally|nothing)\b)[^,;:–—])*$",
    re.IGNORECASE,
)


def is_praise(sentence: str) -> bool:
    """Whether it only thanks or praises, with no advice attached."""
    return bool(_PRAISE.match(sentence))


def is_imperative(sentence: str) -> bool:
    """Whether it opens with a verb that can be neither a noun nor a past tense there."""
    return bool(_IMPERATIVE.match(sentence)) and not re.search(r"\b(?:I|my|me)\b", sentence)
