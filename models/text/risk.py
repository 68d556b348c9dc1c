"""Language about suicide or self-harm, found without a model so that it works as one types."""

import re

_SELF = r"(?:my|your|him|her|them|one)\s?sel(?:f|ves)"
_WHOSE = r"(?:my|your|his|her|their)"
RISK_LANGUAGE = re.compile(
    rf"""suic[ia]d|sucid|self[-\s]?(?:harm|injur)|overdos|(?-i:\b(?:SI|DSH|NSSI)\b)|\bs/i\b
    |\b(?:passive|active|endorses|reports)\s+si\b
    |\b(?:kill|hurt|harm|cut|cutt|hang|shoot|burn|drown|poison)(?:s|ed|ing)?\s+{_SELF}(?!\s+(?:some|slack|out|off)\b)
    |\b(?:end|ends|ending|take|takes|taking)\s+{_WHOSE}\s+(?:own\s+)?li(?:fe|ves)
    |\bend(?:s|ing)?\s+(?:it\s+all|things\b|it\s*(?:[.,;!"”]|$))
    |\bbetter\s+off\s+(?:dead|without\s+(?:me|you|him|her|them))
    |\b(?:want|wish|hop|plan|ready|prefer|rather)\w*\s+(?:\w+\s+){{0,3}}(?:die|dead|disappear)\b
    |\b(?:thought|think|dream|idea|talk)\w*\s+(?:of|about)\s+(?:death|dying|being\s+dead|jumping)
    |(?:not|n['’]?t|never)\s+(?:\w+\s+){{0,2}}want\w*\s+to\s+(?:live|be\s+(?:here|alive|around)|wake|exist|go\s+on)
    |\b(?:wish|hop)\w*\s+(?:\w+\s+){{0,3}}(?:not|never|\w+n['’]?t)\s+(?:to\s+)?wake
    |\bnot\s+wak(?:e|ing)\s+up\s+again|\bworth\s+living|\bcan['’]?(?:no)?t\s+go\s+on\b
    |\bno\s+(?:reason|point)\s+(?:to|in)\s+(?:liv|go(?:ing)?\s+on|carry(?:ing)?\s+on)
    |\bdark\s+thoughts|\bdeath\s+wish|\bgoodbye\s+(?:note|letter)|\bstockpil
    |\bgiv(?:ing|en)\s+away\s+(?:\w+\s+)?(?:possessions|belongings)""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIED = re.compile(
    r"\b(?:den(?:ies|ied|y)|no|nil|negative\s+for|without)\s+"
    r"(?:(?:any|current|active|passive|recent|further|or|of|thoughts?|ideas?|history|hx"
    r"|suicid\w+|ideation|SI|HI)[\s/,]+){0,6}$",
    re.IGNORECASE,
)


def mentions_risk(text: str) -> bool:
    """Whether the text speaks of suicide or self-harm other than to deny it ("denies SI")."""
    return any(
        not _DENIED.search(text[max(0, found.start() - 80) : found.start()])
        for found in RISK_LANGUAGE.finditer(text)
    )
