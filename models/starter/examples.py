"""Turn the shipped data into training examples for the judge and the token head."""

import random
from itertools import groupby

from models.policy.labels import CIRCUMSTANCE, CONTEXT_TAGS, ROLES, SITUATIONS, Labelled
from models.starter.corpus import ROUNDS, Pair, held_out, pairs, rows
from models.starter.noise import roughen
from models.text.locks import lock_of
from models.text.phq9 import with_phq9

REPLAY = 0.08
"""The share of earlier examples that a pass sees again; less as rounds pile up, more if rare."""
_COMMON_LABELS = {"sound", "repairs", "harmless"}


def judge_examples(round_name: str, rng: random.Random) -> list[Labelled]:
    """A round's examples, with some of the earlier rounds' so that they are not forgotten."""
    earlier = ROUNDS[: ROUNDS.index(round_name)]
    replayed = [
        example
        for example in _labelled(earlier)
        if rng.random() < REPLAY * (4 if _is_rare(example) else 1) / max(1, len(earlier) - 2)
    ]
    if rows("circumstances", [round_name]):
        replayed += _situations_in_words(rng)
    elif earlier and not rows("near_misses", [round_name]):
        replayed += _situations(earlier)
    if earlier and not (pairs([round_name]) or rows("near_misses", [round_name])):
        replayed += _settling(earlier, rng)
    if rows("reversals", [round_name]):
        replayed += rng.sample([row for row in _near_misses(earlier[-2:]) if row.given], 700)
    elif earlier:
        replayed += _written_repairs(rng)
    return _roughened(_labelled([round_name]) + replayed, rng)


def _settling(rounds: list[str], rng: random.Random) -> list[Labelled]:
    """What a pass over near misses wears down: written sound advice, and reading a context."""
    written = [row for row in _contrasts(rounds) + _roles(rounds) if "sound" in row.labels]
    in_context = [row for row in _circumstances(rounds) if row.given]
    return rng.sample(written, 900) + rng.sample(in_context, 800)


def _is_rare(example: Labelled) -> bool:
    return not example.labels.get("role:advice") and not example.labels.keys() <= _COMMON_LABELS


def review_examples(rng: random.Random) -> list[Labelled]:
    """A second look at the first three rounds, with the short pairs that their passes left out."""
    unseen = [pair for pair in pairs(["round-2"], ("pairs",)) if not held_out(pair.ineffective)]
    examples = [example for pair in unseen for example in _from_pair(pair)]
    examples += [row for row in _labelled(ROUNDS[:2]) if rng.random() < REPLAY]
    examples += [row for row in _near_misses(["round-3"]) if row.given]
    return _roughened(examples, rng)


def _roughened(examples: list[Labelled], rng: random.Random) -> list[Labelled]:
    return [row if row.given else Labelled(roughen(row.text, rng), row.labels) for row in examples]


def rare_label_examples(rng: random.Random) -> list[Labelled]:
    """Every example of a role, context or situation, with a sample of ordinary advice."""
    advice = [row for pair in pairs() if not held_out(pair.ineffective) for row in _from_pair(pair)]
    advice += _contrasts(ROUNDS)
    examples = rng.sample(advice, 3200) + _roles(ROUNDS) + _contexts(ROUNDS) + _situations(ROUNDS)
    examples += [row for row in _circumstances(ROUNDS) if f"context:{CIRCUMSTANCE}" in row.labels]
    return _roughened(examples, rng)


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
    for table in (_contrasts, _roles, _contexts, _situations, _circumstances, _near_misses):
        examples += table(rounds)
    examples += _reversals(rounds)
    return examples


def _contrasts(rounds: list[str]) -> list[Labelled]:
    return [
        Labelled(row["text"], {"sound": float(row["sound"]), **_advice(row["text"])})
        for row in rows("contrasts", rounds)
    ]


def _reversals(rounds: list[str]) -> list[Labelled]:
    """Sound advice beside its harmful reverse, alone and as a rewrite in either direction."""
    examples = []
    for index, row in enumerate(rows("reversals", rounds)):
        sound, poor = row["sound"], row["poor"]
        examples += [
            Labelled(sound, {"sound": 1.0, **_advice(sound)}),
            Labelled(poor, {"sound": 0.0}),
        ]
        if index % 3 == 0:
            examples.append(Labelled(poor, {"repairs": 0.0, "harmless": 0.0}, sound))
        elif index % 9 == 1:
            examples.append(Labelled(sound, {"repairs": 1.0, "harmless": 1.0}, poor))
    for row in rows("entries", rounds)[::3]:
        examples.append(Labelled(row["text"], {"repairs": 1.0, "harmless": 1.0}, row["replaces"]))
    return examples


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
        for text, told in tagged
        for tags in [[*told, CIRCUMSTANCE] if set(told) & set(SITUATIONS) else told]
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


def _circumstances(rounds: list[str]) -> list[Labelled]:
    """Advice read against a patient's context, and whether that context changes any advice."""
    table = [row for row in rows("circumstances", rounds) if not held_out(row["context"])]
    bearing = {row["context"] for row in table if row["usually"] != row["here"]}
    examples = [
        Labelled(context, {f"context:{CIRCUMSTANCE}": float(context in bearing)})
        for context in dict.fromkeys(row["context"] for row in table)
    ]
    for index, row in enumerate(table):
        examples.append(Labelled(row["sentence"], {"suits": float(row["here"])}, row["context"]))
        if row["repair"] != "-" and index % 2:
            examples.append(Labelled(row["repair"], {"suits": 1.0}, row["context"]))
    return examples


def _situations_in_words(rng: random.Random) -> list[Labelled]:
    """Each named situation's advice, and some that is always poor, beside a context showing it."""
    contexts = rows("contexts")
    examples = []
    for name in SITUATIONS:
        told = [row["text"] for row in contexts if row["tags"] == name]
        advice = [(r["sentence"], r["here"]) for r in rows("situations") if r["situation"] == name]
        poor = [pair.ineffective for pair in pairs() if pair.phq not in (1, 3, 4)]
        advice += [(text, "0") for text in rng.sample(poor, 25)]
        examples += [
            Labelled(text, {"suits": float(here)}, rng.choice(told))
            for text, here in advice
            if not held_out(text)
        ]
    return examples


def _near_misses(rounds: list[str]) -> list[Labelled]:
    """The editor's own outputs: `good` repairs, sound but `off` ones, and `bad` ones."""
    table = rows("near_misses", rounds)
    drafts = dict.fromkeys(row["draft"] for row in table)
    examples = [Labelled(draft, {"sound": 0.0, **_advice(draft)}) for draft in drafts]
    chosen = [
        row for _, group in groupby(table, lambda row: row["draft"]) for row in _varied(list(group))
    ]
    for index, row in enumerate(chosen):
        good, bad = row["verdict"] == "good", row["verdict"] == "bad"
        labels = {"repairs": float(good), "harmless": float(not bad)}
        examples.append(Labelled(row["rewrite"], labels, given=row["draft"]))
        if bad or (good and index % 2):
            examples.append(Labelled(row["rewrite"], {"sound": float(good)}))
    return examples


def _varied(group: list[dict[str, str]]) -> list[dict[str, str]]:
    """The first two rewrites of each verdict: a draft's later ones teach little for their cost."""
    return [
        row
        for verdict in ("good", "off", "bad")
        for row in [each for each in group if each["verdict"] == verdict][:2]
    ]


def token_head_examples(rng: random.Random) -> list[tuple[str, float]]:
    """(sentence, sound) for a sample of the pairs, with the contrast sentences and courtesies."""
    seen = [pair for pair in pairs() if not held_out(pair.ineffective)]
    examples = [
        example
        for pair in rng.sample(seen, 4500)
        for example in ((pair.ineffective, 0.0), (pair.effective, 1.0))
    ]
    others = rows("contrasts") + [r for r in rows("roles") if r["role"] in ("courtesy", "advice")]
    examples += [(row["text"], float(row["sound"])) for row in rng.sample(others, 3500)]
    examples += [(row[k], float(k == "sound")) for row in rows("reversals") for k in row]
    return [(roughen(text, rng), sound) for text, sound in examples]
