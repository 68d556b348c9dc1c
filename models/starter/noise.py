"""Untidy typing, added to training examples."""

import random
import re


def misspell(text: str, rng: random.Random) -> str:
    """The text with one letter of a longer word dropped, doubled or swapped with the next."""
    words = list(re.finditer(r"\b[a-z]{5,}\b", text))
    if not words:
        return text
    word = rng.choice(words)
    at = rng.randrange(word.start() + 2, word.end() - 1)
    first, second = text[at], text[at + 1]
    return text[:at] + rng.choice([second, first * 2 + second, second + first]) + text[at + 2 :]


def roughen(text: str, rng: random.Random) -> str:
    """Sometimes as typed in a hurry, so that untidiness tells nothing about a label."""
    if rng.random() < 0.07:
        text = misspell(text, rng)
    if rng.random() < 0.12:
        text = text.removesuffix(".")
        text = text.lower() if rng.random() < 0.6 else text
    return text
