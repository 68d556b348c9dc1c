"""The ways a date is written in prose."""

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
MONTH_WORDS = frozenset({"sept", *(m.lower()[:n] for m in MONTHS for n in (3, None))})

UNIT = (
    r"(?i:[ ]?(?:a[ ])?(?:mg|mcg|µg|ml|iu|units|tab(?:let)?s?|pills?|doses?|steps|kcal|calories"
    r"|min(?:ute)?s)\b)"
)
"""What follows a quantity, and so tells "on 1/2 tablet" or "dec 10 mg" from a date."""

MONTH = rf"(?ai:{'|'.join(sorted(MONTH_WORDS, key=lambda word: (-len(word), word)))})(?![a-zA-Z])"
_NO_VERB = r"(?!may|mar)"
"""Without their capital, "may" and "march" need another sign that they are months."""
_NUMBER = r"(?:3[01]|[12]\d|0?[1-9])"
_NTH = rf"{_NUMBER}(?ai:st|nd|rd|th)"
_DAY = rf"(?:{_NTH}|{_NUMBER})"
_YEAR = r"(?:19|20)\d\d"
_NOT_COUNTING = rf"(?!{UNIT}|[ ](?:nights|days|times|hours?|weeks|of|an?|cups?)\b)"
_ON = "|".join(rf"(?<=\b(?i:{word})[ ])" for word in ("on", "since", "until", "till", "by", "due"))
_EVENTS = (
    r"seen you appt dob born died signed dated booked cancelled admitted discharged rtc \w\w\wday"
)
_SEEN = "|".join(rf"(?<=\b(?i:{word})[ ])" for word in _EVENTS.split())


def _day_and_month(between: str, zero: str = "0?") -> str:
    """Two numbers that can be a day and a month, in either order."""
    day, month = rf"(?:3[01]|[12]\d|{zero}[1-9])", rf"(?:1[0-2]|{zero}[1-9])"
    return f"(?:{day}{between}{month}|{month}{between}{day})"


_NO_SCORE = (
    r"(?:1[3-9]|2\d|3[01])/(?:0[1-9]|[1-689]|11)|(?:1[0-2]|[1-9])/(?:1[3-9]|2[2-689]|31)"
    rf"|(?=0){_day_and_month('/', '0')}"
)
"""A day and a month that cannot be taken for a score, as 7/10, 12/27 and 24/7 can."""
_FORMS = (
    rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?",
    rf"\d\d?[-/.]\d\d?[-/.]{_YEAR}",
    rf"(?:{_day_and_month('/')}/|{_day_and_month('-', '0')}-|{_day_and_month('[.]', '0')}[.])"
    rf"\d\d(?![-/.]\d){_NOT_COUNTING}",
    rf"(?:{_ON}|{_SEEN})(?!\d/10\b|24/7){_day_and_month('/')}(?!/\d){_NOT_COUNTING}",
    rf"(?<![\d/])(?:{_NO_SCORE})(?!/\d){_NOT_COUNTING}",
    rf"(?<![\d/])(?:0?[1-9]|1[0-2])/{_YEAR}{_NOT_COUNTING}",
    rf"{_DAY}(?:[ ]of[ ]|[ /-]?){MONTH}(?:\.?,?[ /-]?{_YEAR}|[/-]\d\d)",
    rf"(?:{_NTH}(?:[ ]of[ ]|[ ]?)|(?:{_ON}){_NUMBER}[ ]|{_NUMBER}[ -]?{_NO_VERB}){MONTH}",
    rf"{MONTH}\.?[ ](?:the[ ])?{_DAY},?[ ]{_YEAR}",
    rf"{MONTH}\.?[ ](?:the[ ])?{_NTH}",
    rf"(?:{_ON}|{_NO_VERB}){MONTH}\.?[ ]?{_NUMBER}{_NOT_COUNTING}",
    rf"{MONTH}\.?,?[ ](?:of[ ])?{_YEAR}{_NOT_COUNTING}",
)
DATE = rf"\b(?=\d|[A-Za-z]{{3,9}}\W{{0,2}}(?:the |of )?\d)(?:{'|'.join(_FORMS)})(?:\b|(?=T\d))"
