"""Carry a rewrite back onto the clinician's own characters.

The editor's vocabulary lacks many characters, so it reads and writes a plain spelling of a
sentence. Wherever its words match that spelling, the original characters are used.
"""

import re
import unicodedata
from difflib import SequenceMatcher

_TOKEN = re.compile(r"\s*(?:[\w\u0300-\u036f]+|[^\w\s])")
_ASCII = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "⁄": "/", "ß": "ss", "ø": "o"}
)


def plain(text: str) -> str:
    """The text in characters that the editor knows, on one line."""
    folded = unicodedata.normalize("NFKD", text).translate(_ASCII)
    unaccented = re.sub(r"[\u0300-\u036f]", "", folded)
    return " ".join(re.sub(r"[^ -~]|[<{}\\^~`]", " ", unaccented).split())


def readable(text: str) -> str:
    """The text as models read it: on one line, with straight apostrophes, and not in capitals."""
    line = " ".join(text.split()).replace("’", "'")
    return line.capitalize() if _shouts(line) else line


def _shouts(text: str) -> bool:
    return text.isupper() and len(text) > 8


def as_typed(original: str, rewrite: str) -> str:
    """A plain `rewrite` in the style and the characters of `original`."""
    return _restore(original, _match_style(original, rewrite))


def _restore(original: str, rewrite: str) -> str:
    """`rewrite` of `plain(original)`, with every word that it kept spelled and spaced as typed."""
    old: list[str] = []
    keys: list[str] = []
    pending = ""
    for token in _TOKEN.findall(original):
        pending += token
        # A symbol the editor never saw travels with the next word; "½" is three tokens to it.
        for key in _TOKEN.findall(plain(token)):
            old.append(pending)
            keys.append(key.strip())
            pending = ""
    new: list[str] = _TOKEN.findall(plain(rewrite))
    spelling = {plain(word): word for word in re.findall(r"[^\W\d]{2,}", original)}
    curly = "’" in original

    parts: list[str] = []
    matcher = SequenceMatcher(None, keys, [token.strip() for token in new], autojunk=False)
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation == "equal":
            first, spaced = old[old_start], new[new_start][0].isspace()
            if (old_start, new_start) != (0, 0) and spaced != first[:1].isspace():
                first = " " * spaced + first.lstrip()
            parts += [first, *old[old_start + 1 : old_end]]
        else:
            for token in new[new_start:new_end]:
                word = token.strip()
                typed = "’" if curly and word == "'" else spelling.get(word, word)
                parts.append(token.replace(word, typed))
    return "".join(parts) + pending


def _match_style(original: str, rewrite: str) -> str:
    """Keep a bullet fragment a fragment: its first letter's case, and whether it ends in a stop."""
    if _shouts(original):
        rewrite = rewrite.upper()
    elif original[0].islower() and re.match(r"(?!I\b)[A-Z](?![A-Z])", rewrite):
        rewrite = rewrite[0].lower() + rewrite[1:]
    elif original[0].isupper():
        rewrite = rewrite[:1].upper() + rewrite[1:]
    if original[-1].isalnum():
        return rewrite.removesuffix(".")
    return rewrite + "." if original[-1] in ".!?" and rewrite[-1:].isalnum() else rewrite


def changed_span(old: str, new: str) -> tuple[int, int, str]:
    """The shortest run of whole words `old[start:end]`, and its replacement, that gives `new`."""
    before, after = (re.findall(r"[\w'’]+|[^\w'’]", text) for text in (old, new))
    head = tail = 0
    shorter = min(len(before), len(after))
    while head < shorter and before[head] == after[head]:
        head += 1
    while tail < shorter - head and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    start = len("".join(before[:head]))
    kept = len("".join(before[len(before) - tail :]))
    return start, len(old) - kept, new[start : len(new) - kept]
