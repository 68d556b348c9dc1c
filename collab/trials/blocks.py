"""Permuted blocks of random sizes, drawn a patient at a time, so there is no list to find."""

from collections.abc import Sequence
from random import Random


def draw(remaining: Sequence[str], arms: list[str], chance: Random) -> tuple[str, list[str]]:
    """One of the places left in a block, and the rest. An empty block is followed by a new one."""
    left = list(remaining) or arms * _repeats(chance)
    return left.pop(chance.randrange(len(left))), left


def _repeats(chance: Random) -> int:
    """2 in half of the blocks, 3 in a quarter, and so on.

    With a largest size, a clinician who kept count would sometimes know the next arm.
    """
    repeats = 2
    while chance.random() < 0.5:
        repeats += 1
    return repeats
