"""Permuted blocks of random sizes, drawn a patient at a time, so there is no list to find."""

from collections.abc import Sequence
from random import Random


def block_sizes(arms: int) -> list[int]:
    return [arms * repeats for repeats in (2, 3, 4)]


def draw(
    remaining: Sequence[str], arms: list[str], sizes: list[int], chance: Random
) -> tuple[str, list[str]]:
    """One of the places left in a block, and the rest. An empty block is followed by a new one."""
    left = list(remaining) or arms * (chance.choice(sizes) // len(arms))
    return left.pop(chance.randrange(len(left))), left
