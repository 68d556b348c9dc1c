"""The ways a postal address is written."""

_STREETS = (
    "street st road rd avenue ave lane ln boulevard blvd crescent cres terrace parkway pkwy "
    "highway hwy turnpike concourse quay wharf esplanade"
)
_ALSO_WORDS = (
    "drive dr way close court ct place pl square row walk grove gardens hill park circle trail "
    "mews green view rise loop parade"
)
"""These end a street's name only when written like one, unlike in "a 10 minute walk"."""
_ENDINGS = f"{_STREETS} {_ALSO_WORDS}"
_BEGINNINGS = "rue calle avenida carrera rua via viale piazza plaza chemin ulica ul jalan"
_STATES = (
    "AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ "
    "NM NY NC ND OH OK OR PA RI SC SD TN TX UT VT VA WA WV WI WY"
)
FLATS = "flat apt apartment unit suite ste"
LOWER_CASE_ENDINGS = "drive dr close court ct grove gardens mews way hill"
NUMBERED_SIGNS = f"{_STREETS} {_ALSO_WORDS.upper()} {_BEGINNINGS} {FLATS}"
CAPITAL_SIGNS = f"{_ENDINGS} {_BEGINNINGS}".title()


def any_of(words: str) -> str:
    return f"(?:{words.replace(' ', '|')})"


JOINED_ENDINGS = any_of(
    r"straße strasse str\. weg gasse platz allee straat laan gracht kade gatan vägen vej gade katu"
)
_CAPITAL = r"(?:[A-ZÀ-Þ][\w'’-]{0,30}\.?|\d{1,3}(?:st|nd|rd|th))"
_LAST = rf"{_CAPITAL}(?<!\.)"
_SMALL = r"(?!(?:the|a|an|on|in|to|of|and|or|down|up|your|per|at|for|lane)\b)[\w'’]{1,30}\.?"
_HOUSE = (
    r"\d{1,5}[A-Za-z]?(?:[-/]\d{1,4})?,?[ ]"
    r"(?!(?i:mins?|minutes?|hours?|miles?|km|times?|days?|weeks?|blocks?|am|pm)\b)"
)
_DOOR = r"#?\d{1,4}[A-Za-z]?\b"
_FLAT = rf"(?:(?i:{any_of(FLATS)})\.?[ ]|(?=#)){_DOOR}"
_BUILDINGS = "House Cottage Cottages Lodge Farm Barn Manor Rectory Vicarage Mill Court Tower"
_NAMED_HOUSE = rf"(?:{_HOUSE})?(?:{_LAST}[ ]){{1,3}}{any_of(_BUILDINGS)}"
_FORMS = (
    rf"{_HOUSE}(?:{_CAPITAL}[ ]){{1,3}}{any_of(f'{_ENDINGS.title()} {_ENDINGS.upper()}')}",
    rf"{_HOUSE}(?:{_SMALL}[ ]){{1,3}}(?i:{any_of(_STREETS)})",
    rf"{_HOUSE}(?:{_CAPITAL}[ ]){{0,2}}{_LAST}(?=,?[ ]{_FLAT})",
    rf"(?:{_NAMED_HOUSE},[ ])?(?!(?:The|A|On|In|At|Near|To|Your)\b)(?:{_LAST}[ ]){{1,2}}"
    rf"(?!St\b){any_of(f'{_STREETS} drive close'.title())}",
    rf"(?:{_HOUSE}(?i:{any_of(_BEGINNINGS)})|(?!Via\b(?![^\d\n]{{1,30}}\d))"
    rf"{any_of(_BEGINNINGS.title())})\.?[ ](?:(?:de|des|du|del|la|da|do|di)[ ]){{0,2}}"
    rf"{_LAST}(?:[ ]{_LAST})?(?:,?[ ]\d{{1,4}})?",
)

STREET = (
    r"\b(?=[\dA-ZÀ-Þ#]|[fasu]\w+\.?[ ]#?\d)"
    rf"(?:{_FLAT},?[ ])?(?:{'|'.join(_FORMS)})\b(?:[ ][NS][EW]\b)?(?:\.?,?[ ]{_FLAT})?"
)
LOWER_CASE = (
    r"(?:\b(?:at|is|to)|[:,])[ ]"
    rf"(?P<it>{_HOUSE}(?:{_SMALL}[ ]){{1,2}}{any_of(LOWER_CASE_ENDINGS)})\b"
)
BARE = (
    rf"\b{_FLAT},?[ ]{_HOUSE}{_LAST}|\b(?i:flat|apt\.?|apartment)[ ]{_DOOR}"
    r"|\b(?i:p\.?[ ]?o\.?[ ]box)[ ]\d+"
    rf"|(?:(?<=ives[ ]at[ ])|(?<=ddress[ ]is[ ])|(?<=ddress:[ ])){_HOUSE}{_LAST}"
)
"""With no word for the kind of street."""
JOINED = rf"\b\w{{2,30}}{JOINED_ENDINGS}[ ]\d+"
INSTITUTIONS = (
    "Hospital Infirmary Clinic Surgery Centre Center Ward School Academy Elementary College"
)
INSTITUTION = (
    r"\b(?:at|to|from|of|in|attends?)[ ](?:the[ ])?"
    rf"(?P<it>(?:(?:St\.|{_LAST})[ ]){{1,4}}{any_of(INSTITUTIONS)})\b"
)
"""Its name may be all ordinary words, and still say where the patient lives."""
POSTCODE = (
    r"\b(?=\d{5}|\w\w?,?[ ]?\d)"
    r"(?:(?i:[A-Z]{1,2}\d[A-Z\d]?[ ]?\d(?!am|pm|st|nd|rd|th|hr|mg)[A-Z]{2})"
    r"|[A-Z]\d[A-Z][ ]?\d[A-Z]\d|[A-Z]\d\d[ ][A-Z][\dA-Z]{3}"
    rf"|{any_of(_STATES)},?[ ]\d{{5}}(?:-\d{{4}})?(?![ ]steps)"
    r"|(?:(?<=(?i:zip|ode)[ :])|(?<=(?i:zip|ode):[ ]))\d{5})\b"
)
"""British, Canadian, Irish and American."""
