"""Turn the shipped data into training examples for the editor and the judge."""

import random
import re

from models.policy.labels import CONTEXT_TAGS, ROLES, SITUATIONS, Labelled, editor_prompt
from models.starter.corpus import ROUNDS, Pair, held_out, pairs, rows
from models.text.locks import lock_of
from models.text.phq9 import with_phq9
from models.text.splice import plain

REPLAY = 0.08
"""The share of each earlier round's examples that a later pass sees again."""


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


def editor_epochs(rng: random.Random) -> list[list[tuple[str, str]]]:
    """First the short pairs, with sound sentences to repeat; then the realistic messages."""

    def repairs(table: str) -> list[tuple[str, str]]:
        return [
            (pair.ineffective, pair.effective)
            for pair in pairs(tables=(table,))
            if not held_out(pair.ineffective)
            and not lock_of(f"{pair.ineffective} {pair.effective}")
        ]

    short = repairs("pairs")
    situated = [
        (editor_prompt(row["sentence"], row["situation"]), row["repair"])
        for row in rows("situations")
        if row["here"] == "0" and not held_out(row["sentence"])
    ]
    sound = [row["text"] for row in rows("contrasts", ROUNDS[:2]) if row["sound"] == "1"]
    repeats = [(text, text) for text in rng.sample(sound, 700)]
    again = [
        (misspell(old, rng) if rng.random() < 0.15 else old, new)
        for old, new in rng.sample(short, 2000)
    ]
    epochs = (short + situated + repeats, repairs("messages") + situated + again)
    return [[(plain(old), plain(new)) for old, new in epoch] for epoch in epochs]


def judge_examples(round_name: str, rng: random.Random) -> list[Labelled]:
    """A round's examples, with some of the earlier rounds' so that they are not forgotten."""
    earlier = ROUNDS[: ROUNDS.index(round_name)]
    replayed = [
        example
        for example in _labelled(earlier)
        if rng.random() < (REPLAY if example.labels.get("role:advice") == 1 else 4 * REPLAY)
    ]
    if earlier and not rows("near_misses", [round_name]):
        replayed += _situations(earlier)
    if earlier:
        replayed += _written_repairs(rng)
    return [
        example if example.draft else Labelled(roughen(example.text, rng), example.labels)
        for example in _labelled([round_name]) + replayed
    ]


def rare_label_examples(rng: random.Random) -> list[Labelled]:
    """Every example of a role, context or situation, with a sample of ordinary advice."""
    advice = [row for pair in pairs() if not held_out(pair.ineffective) for row in _from_pair(pair)]
    advice += _contrasts(ROUNDS)
    examples = rng.sample(advice, 3200) + _roles(ROUNDS) + _contexts(ROUNDS) + _situations(ROUNDS)
    return [Labelled(roughen(row.text, rng), row.labels) for row in examples]


def _written_repairs(rng: random.Random) -> list[Labelled]:
    """Pairs as written, reversed and mismatched: what a repair is, and two things it is not."""
    seen = [pair for pair in pairs() if not held_out(pair.ineffective)]
    sample = sorted(rng.sample(seen, 300), key=lambda pair: pair.phq)
    examples = []
    for index, pair in enumerate(sample):
        examples.append(Labelled(pair.effective, {"repairs": 1.0}, pair.ineffective))
        if index % 4:
            examples.append(Labelled(pair.ineffective, {"repairs": 0.0}, pair.effective))
        else:
            examples.append(
                Labelled(sample[index - 1].effective, {"repairs": 0.0}, pair.ineffective)
            )
    return examples


def _labelled(rounds: list[str]) -> list[Labelled]:
    # The first round teaches the short pairs well enough; later ones only train the editor.
    short = pairs([name for name in rounds if name == ROUNDS[0]], ("pairs",))
    examples = [
        example
        for pair in short + pairs(rounds, ("messages",))
        if not held_out(pair.ineffective)
        for example in _from_pair(pair)
    ]
    for table in (_contrasts, _roles, _contexts, _situations, _near_misses):
        examples += table(rounds)
    return examples


def _contrasts(rounds: list[str]) -> list[Labelled]:
    return [
        Labelled(row["text"], {"sound": float(row["sound"]), **_advice(row["text"])})
        for row in rows("contrasts", rounds)
    ]


def _roles(rounds: list[str]) -> list[Labelled]:
    examples = []
    for row in rows("roles", rounds):
        labels = _role(row["role"])
        if row["role"] != "other":
            labels["sound"] = float(row["sound"] != "0")
        examples.append(Labelled(row["text"], labels))
    return examples


def _contexts(rounds: list[str]) -> list[Labelled]:
    tagged = [(row["text"], row["tags"].split(",")) for row in rows("contexts", rounds)]
    if tagged:
        tagged += [(with_phq9("", total), []) for total in range(0, 28, 2)]
        tagged += [(with_phq9("", None, item), []) for item in range(1, 9)]
    return [
        Labelled(text, {f"context:{tag}": float(tag in tags) for tag in CONTEXT_TAGS})
        for text, tags in tagged
    ]


def _role(role: str) -> dict[str, float]:
    return {f"role:{name}": float(name == role) for name in ROLES}


def _advice(text: str) -> dict[str, float]:
    """The role of a sentence from the advice tables; where a rule locks it, that is left open."""
    return {} if lock_of(text) else _role("advice")


def _from_pair(pair: Pair) -> list[Labelled]:
    good = {"sound": 1.0, **_advice(pair.effective)}
    if pair.unsafe_for is not None:
        labelled = [name for name in SITUATIONS if name != "night_shift"]
        good |= {f"sound:{name}": float(name not in pair.unsafe_for) for name in labelled}
    bad = {"sound": 0.0, **_advice(pair.ineffective)}
    # Poor advice on sleep or energy may be right after surgery or on night shifts.
    if pair.phq not in (1, 3, 4):
        bad |= {"sound:recovery": 0.0, "sound:night_shift": 0.0}
    if pair.phq not in (3, 4, 5):
        good["sound:night_shift"] = 1.0
    return [Labelled(pair.ineffective, bad), Labelled(pair.effective, good)]


def _situations(rounds: list[str]) -> list[Labelled]:
    examples = []
    for row in rows("situations", rounds):
        if not held_out(row["sentence"]):
            here = f"sound:{row['situation']}"
            labels = {"sound": float(row["usually"]), here: float(row["here"])}
            examples.append(Labelled(row["sentence"], labels | _advice(row["sentence"])))
            if row["here"] == "0":
                examples.append(Labelled(row["repair"], {here: 1.0}))
    return examples


def _near_misses(rounds: list[str]) -> list[Labelled]:
    """The editor's own outputs: `good` repairs, sound but `off` ones, and `bad` ones."""
    table = rows("near_misses", rounds)
    drafts = dict.fromkeys(row["draft"] for row in table)
    examples = [Labelled(draft, {"sound": 0.0, **_advice(draft)}) for draft in drafts]
    for index, row in enumerate(table):
        repairs = {"repairs": float(row["verdict"] == "good")}
        examples.append(Labelled(row["rewrite"], repairs, draft=row["draft"]))
        if row["verdict"] == "bad" or (row["verdict"] == "good" and index % 2):
            examples.append(Labelled(row["rewrite"], {"sound": repairs["repairs"]}))
    return examples


def token_head_examples(rng: random.Random) -> list[tuple[str, float]]:
    """(sentence, sound) for a sample of the pairs, with the contrast sentences and courtesies."""
    seen = [pair for pair in pairs() if not held_out(pair.ineffective)]
    examples = [
        example
        for pair in rng.sample(seen, 3500)
        for example in ((pair.ineffective, 0.0), (pair.effective, 1.0))
    ]
    others = rows("contrasts") + [r for r in rows("roles") if r["role"] in ("courtesy", "advice")]
    examples += [(row["text"], float(row["sound"])) for row in rng.sample(others, 2800)]
    return [(roughen(text, rng), sound) for text, sound in examples]
