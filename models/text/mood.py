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
_FIRST_PERSON = re.compile(r"\b(?:I(?:['’][a-z]| [a-z])|[Mm]y [a-z]|me\b)")
_STATEMENT = re.compile(
    r"(?:you|your|if you|it|the|that|this|there|while|although|though|at this|on|part|so|and|but"
    r"|i|we|he|she|they|even|right now|\w{3,}ing)\b",
    re.IGNORECASE,
)
_DIRECTS = re.compile(
    r"\b(?:you (?:just |really )?(?:should|must|need|ought)|try|suggest|recommend|advise|best to"
    r"|fine to|why not|lazy|excuses?)\b|, (?:just|have|take|skip|stay|go)\b",
    re.IGNORECASE,
)


def may_reflect(sentence: str, context: str) -> bool:
    """Whether a statement may be saying the patient's own words, in `context`, back to them."""
    stated = _STATEMENT.match(sentence) and not _DIRECTS.search(sentence)
    return bool(stated and _FIRST_PERSON.search(context))


def is_praise(sentence: str) -> bool:
    """Whether it only thanks or praises, with no advice attached."""
    return bool(_PRAISE.match(sentence))


def is_imperative(sentence: str) -> bool:
    """Whether it opens with a verb that can be neither a noun nor a past tense there."""
    return bool(_IMPERATIVE.match(sentence)) and not re.search(r"\b(?:I|my|me)\b", sentence)
