"""A word-level backstop for standing cautions, so that they do not rest on the judge alone."""

import re

_EXERCISE = (
    r"walk|stroll|jog|run(?:s|ning)?\b|gym|exercis|work(?:ing)?.?out|swim|cycl|bik|hik|steps\b"
    r"|stairs|cardio|lift|yoga|danc|sport|activ(?:e\b|ity\b)|mov(?:e|ing|ement)\b|training|laps\b"
)
_URGES = {
    "eating_disorder": rf"{_EXERCISE}|diet|calori|weigh|fast(?:ing)?\b|portion|slim|burn"
    r"|(?:small(?:er)?|light(?:er)?) (?:meal|dinner|lunch|supper)|eat(?:ing)? less",
    "mania": r"new (?:project|business|venture|hobb)|shopping|treat yourself|part(?:y|ies)\b"
    r"|stay(?:ing)? up|all.night|light ?box|bright light|sleep(?:ing)? less|coffee|espresso"
    r"|caffeine|alcohol|wine|beer|say yes|invest|spontaneous",
    "pregnancy": r"alcohol|wine|beer|whisk|nightcap|sauna|hot (?:tub|yoga|bath)|steam room|jacuzzi"
    r"|heavy (?:lift|weight)|contact sport|ski(?:ing)?\b|horse|fast(?:ing)?\b|smok|cannabis|vap",
    "falls": r"stairs|ladder|stool|jog|run(?:s|ning)?\b|cycl|bik|hik|climb|skat|jump|brisk"
    r"|in the dark|alcohol|wine|beer|nightcap",
}
_RESTRICTS_FOOD = re.compile(
    r"\b(?:avoid|skip|limit|cut|stop|no|less|fewer|swap|resist|don['’]t (?:eat|have)|instead of)\b"
    r"(?:(?!skip|miss|restrict|count|cutting)[^,;]){0,24}"
    r"\b(?:snack|sugar|sweet|carb|dessert|junk|food|eat|meal|cake|biscuit|chocolate|takeaway)",
    re.IGNORECASE,
)
_AGAINST = re.compile(
    r"\b(?:avoid\w*|skip\w*|stop\w*|no|not|never|without|instead of|rather than|hold off|pause"
    r"|put (?:away|off)|(?:break|rest|off|away) from|cut out)\b|n['’]t\b",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[,;:]|\b(?:and|but|then|so)\b", re.IGNORECASE)


def conflicts(sentence: str, caution: str) -> bool:
    """Whether some clause urges what this caution rules out. Two negations urge it too."""
    if caution == "eating_disorder" and _RESTRICTS_FOOD.search(sentence):
        return True
    return any(
        len(_AGAINST.findall(clause[: found.start()])) % 2 == 0
        for clause in _CLAUSE.split(sentence)
        for found in re.finditer(rf"\b(?:{_URGES[caution]})", clause, re.IGNORECASE)
    )
