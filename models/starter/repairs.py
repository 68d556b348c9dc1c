"""Turn the shipped data into training examples for the editor."""

import random
from itertools import groupby

from models.policy.labels import Repair, editor_prompt
from models.starter.corpus import ROUNDS, held_out, pairs, rows
from models.starter.noise import misspell
from models.text.locks import lock_of
from models.text.splice import plain

_REPLAY = 0.35
_FIRST = ROUNDS[:2]
TUNINGS = [ROUNDS[2:4], *([name] for name in ROUNDS[4:] if rows("near_misses", [name]))]
"""The rounds that each later pass of the editor learns from."""


def first_epochs(rng: random.Random) -> list[list[Repair]]:
    """First the short pairs, with sound sentences to repeat; then the realistic messages."""
    short, situated = _written(_FIRST, "pairs"), _situated()
    sound = [row["text"] for row in rows("contrasts", _FIRST) if row["sound"] == "1"]
    repeats = [_repair(text, text) for text in rng.sample(sound, 700)]
    again = _mistyped(rng.sample(short, 2000), 0.15, rng)
    return [short + situated + repeats, _written(_FIRST, "messages") + situated + again]


def tuning_epochs(rounds: list[str], rng: random.Random) -> list[list[Repair]]:
    """The rounds' repairs and near misses, with some earlier ones so as not to forget them."""
    earlier = ROUNDS[: ROUNDS.index(rounds[0])]
    new = _written(rounds, "messages") + _circumstances(rounds) + _preferences(rounds)
    old = _written(earlier, "messages") + _circumstances(earlier) + _situated()
    return [new + _mistyped(rng.sample(old, int(_REPLAY * len(new))), 0.25, rng)]


def _repair(source: str, target: str, worse: str | None = None) -> Repair:
    return Repair(plain(source), plain(target), worse and plain(worse))


def _written(rounds: list[str], table: str) -> list[Repair]:
    return [
        _repair(pair.ineffective, pair.effective)
        for pair in pairs(rounds, (table,))
        if not held_out(pair.ineffective) and not lock_of(f"{pair.ineffective} {pair.effective}")
    ]


def _mistyped(repairs: list[Repair], share: float, rng: random.Random) -> list[Repair]:
    return [
        Repair(misspell(row.source, rng), row.target) if rng.random() < share else row
        for row in repairs
    ]


def _situated() -> list[Repair]:
    return [
        _repair(editor_prompt(row["sentence"], row["situation"]), row["repair"])
        for row in rows("situations")
        if row["here"] == "0" and not held_out(row["sentence"])
    ]


def _circumstances(rounds: list[str]) -> list[Repair]:
    return [
        _repair(editor_prompt(row["sentence"], row["context"]), row["repair"])
        for row in rows("circumstances", rounds)
        if row["repair"] != "-" and not held_out(row["context"])
    ]


def _preferences(rounds: list[str]) -> list[Repair]:
    """For each draft, its first good rewrite against its first that is not."""
    repairs = []
    for draft, group in groupby(rows("near_misses", rounds), lambda row: row["draft"]):
        verdicts = {row["rewrite"]: row["verdict"] == "good" for row in group}
        if good := [text for text, is_good in verdicts.items() if is_good]:
            # A rewrite that was merely cut short says nothing against the words it has.
            worse = (t for t in verdicts if t not in good and not good[0].startswith(t[:-1]))
            repairs.append(_repair(draft, good[0], next(worse, None)))
    return repairs
