import itertools
from collections import defaultdict
from statistics import fmean

import pytest

from models.policy.training.induction import Trajectory, backward_induction


def fit_table(layers):
    targets = defaultdict(list)
    for step, target in itertools.chain(*layers):
        targets[step].append(target)
    return {step: fmean(values) for step, values in targets.items()}


def best_value(q, steps):
    return [max(q[(*step[:-1], action)] for action in "ab") for step in steps]


def sessions(outcomes, label=""):
    return [
        Trajectory([(label, *actions[: t + 1]) for t in range(len(actions))], outcome)
        for actions, outcome in outcomes.items()
    ]


def test_a_first_stage_that_pays_off_only_through_the_second_is_preferred():
    outcomes = {"aa": 0.6, "ab": 0.6, "ba": 0.0, "bb": 1.0}

    q = backward_induction(sessions(outcomes), fit_table, best_value)

    assert (q["", "a"], q["", "b"]) == (0.6, 1.0)  # the logged means are 0.6 and 0.5


def test_sessions_of_mixed_lengths_each_get_their_optimal_values():
    data = []
    for length in (1, 2, 5):
        plans = map("".join, itertools.product("ab", repeat=length))
        data += sessions({plan: plan.count("a") / length for plan in plans}, label=length)

    q = backward_induction(data, fit_table, best_value)

    assert [q[length, "b"] for length in (1, 2, 5)] == pytest.approx([0, 1 / 2, 4 / 5])
    assert q[5, "b", "a", "b"] == pytest.approx(3 / 5)
