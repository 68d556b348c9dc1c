"""What the words on either side say about a word. `before` and `after` are short excerpts."""

import re

import regex


def ending(pattern: str) -> regex.Pattern[str]:
    """Its `match` works backwards from the end of a text, instead of trying every start."""
    return regex.compile(pattern, regex.REVERSE)


_TITLES = r"dr|mr|mrs|ms|mx|prof|rev|sr|sra|mme|herr|frau"
_ROLES = r"professor|doctor|nurse|pastor|rabbi|imam|coach|sir|aunt|auntie|aunty|uncle"
_GREETINGS = (
    r"dear|hi|hello|hey|hiya|good[ ](?:morning|afternoon|evening)|thanks|thank[ ]you|well[ ]done"
)
_RELATIONS = (
    r"(?:step|grand|ex-?)?(?:wife|husband|partner|son|daughter|mother|father|mum|mom|dad|sister"
    r"|brother|child|kid|baby|twin|cousin|niece|nephew|(?:boy|girl)?friend|bf|gf|fianc[eé]e?|ex"
    r"|neighbou?r|(?:room|flat|house)mate|colleague|coworker|boss|manager|supervisor|sponsor|carer"
    r"|therapist|counsell?or|psychiatrist|interpreter|teacher|landlord|dog|cat|grandma|grandpa"
    r"|in-law)s?"
)
_SIGN_OFFS = r"regards|sincerely|wishes|best|warmly|take[ ]care|cheers|love"
CUE_WORDS = frozenset(f"{_TITLES}|{_ROLES}|miss".split("|"))

TITLE = ending(rf"\b(?:(?i:{_TITLES})\b\.?[ ]?|(?:Miss|{_ROLES.title()})[ ])(?:[A-Z]\.[ ]?)*")
COMMON_NOUN = ending(r"(?i:\b(?:your|his|her|their|my|the|a)[ ](?:dr|ms)\.[ ]?)")
"""Here a full stop may end the sentence: "See your Dr. Avoid caffeine"."""
INTRODUCTION = ending(rf"(?i:\b(?:{_GREETINGS}|{_RELATIONS}|{_ROLES}|named|name[ ]is|name:)[ ]+)")
LOOSE_INTRODUCTION = ending(
    rf"(?i:\b(?:(?:{_GREETINGS}|{_SIGN_OFFS}),\s+|{_RELATIONS}(?:,[ ]|[ ]\()"
    r"|(?:patient|pt|cc):[ ]+))"
)
LEADS_TO_PERSON = ending(
    r"(?i:\b(?:with|to|from|and|or|for|about|at|that|if|when|think|tell|told|ask(?:ed)?|call(?:ed)?"
    r"|text(?:ed)?|ring|rang|phoned?|see|saw|met|meet|visit(?:ed)?|invited?|miss(?:es)?|thank|let"
    r"|could|can|would|did|does|is|has|said|because|but|w)[ ])"
)
SURELY_PERSON = ending(
    r"(?i:\b(?:tell|told|ask(?:ed)?|texted|rang|phoned|met|invited?|remind(?:ed)?"
    r"|(?:spoke|speak|talk(?:ed)?)[ ](?:to|with)"
    r"|(?:lives?|argued|coffee|lunch|dinner|stay(?:s|ed|ing)?)[ ]with)[ ])"
)
LEADS_TO_PLACE = ending(
    r"\b(?:in|near|(?:mov\w+|relocated|dr[io]ve|fl[ye]w?|trip)[ ]to"
    r"|(?i:street|st|road|rd|avenue|ave|lane|drive|close|blvd)\.?,)[ ]"
)
LEADS_TO_MONTH = ending(
    r"(?i:\b(?:in|since|until|till|by|of|last|next|this|early|late|mid|before|after|from|during"
    r"|through|for)[ -])"
)
ACTS = re.compile(
    r"['’]s\b|,[ ](?:you|please|I)\b|[ ](?:is|was|has|had|does|did|will|would|can|could|should|and"
    r"|from|who|came|went|took|got|left|made|gave|felt|slept|found|thought|saw|said|told|rang|lost"
    r"|forgot|kept|met|won|never|still|always|also|just|\w{2,}ed|\w{2,}[^s\W]s)(?:n['’]t)?\b"
)
SPEAKS = re.compile(
    r"[ ](?:said|says|told|tells|asked|asks|thinks|wants|called|phoned|rang|texted|visits|visited"
    r"|reports|attended|offered|agreed|lives|and[ ](?:I|i|you|her|his)\b|(?:is|was)[ ]worried)\b"
)
TAKES_OBJECT = re.compile(
    r"[ ](?:you|your|yourself|I|we|he|she|it|they|the|an?|this|that|these|those|each|every|all|to"
    r"|my|his|her|them|up|off|down|out|things|there|be|not|one|two|any|some|what|how|when|where)\b"
)
"""After this, the word is a verb: "Hope you slept", "Mark the day"."""
DETERMINER = ending(
    r"(?i:\b(?:an?|the|your|my|his|her|their|our|some|any|no|one|this|of|\d+|\w+['’]s)[ ]"
    r"(?:\w+[ ])?|\b(?:be|being|at|before|until)[ ])"
)
SIGNATURE_DASH = ending(r"(?:[.!?\n][ ]*|[ ])[-–—~]{1,2}[ ]?")
CAPITAL_BEFORE = re.compile(r"\b[A-Z][a-z]+[ ]\Z")
TOWN_ENDINGS = frozenset(
    """bay beach bridge city creek falls forest green grove harbor harbour heath heights hill hills
    island lake park point rapids ridge rock springs valley wells
    """.split()  # noqa: SIM905
)
ENDS = re.compile(r"[ ]*(?:[,.!?:;)\n-]|\Z)")
DOSED = re.compile(r"(?:[ ](?:XR|XL|SR|ER))?[ ]\(?\d[\d.]*[ ]?(?i:mg|mcg|µg|iu|ml|units)\b")
GIVEN_TO = ending(r"(?i:\b(?:g[ai]ves?|giving|given|offered)[ ])")
PRESCRIBED = ending(r"(?i:\b(?:prescribed|started[ ]on|doses?[ ]of|mg(?:[ ]of)?)[ ])")
ABOUT_DRUGS = ending(
    r"(?i:\b(?:on|takes|taking|tried|try|stopp?(?:ed)?|start(?:ed)?|continue|increase|reduce"
    r"|switch(?:ed)?[ ](?:to|from))[ ](?:\w+(?:,|[ ]and|[ ]or)[ ]){0,3})"
)
PUBLIC = re.compile(
    r"(?i:st\.?[ ]john['’]?s[ ]wort|trevor[ ]project|beyond[ ]blue|veterans[ ]crisis"
    r"|jo@samaritans\.(?:org|ie)|pat@papyrus-uk\.org|rescue[ ]remedy"
    r"|(?:beck|hamilton|columbia|edinburgh|pittsburgh|montgomery\S*|young)[ ](?:depression|anxiety"
    r"|rating|scale|inventory|suicide|postnatal|sleep|mania)|(?:graves|addison|cushing|huntington"
    r"|bell|down)(?:['’]s?)?[ ](?:disease|syndrome|palsy)|dr\.?[ ]pepper|new[ ]year|black[ ]dog)"
)
"""Names of remedies, helplines, scales and diseases."""
PUBLIC_WORDS = frozenset(re.findall(r"[a-z]+", PUBLIC.pattern)) | {"johns", "asberg", "åsberg"}
PARTICLES = re.compile(r"(?:\b(?:van|von|de|der|den|del|da|di|dos|la|al|el|bin|ibn)[ -])+\Z")
INITIALS = re.compile(r"(?<![\w.])(?:[A-Z]\.[ ]?){1,3}\Z")
