import itertools
import random
from collections import defaultdict
from statistics import fmean

import pytest

from benchmarks.known_answers import linear_q_learning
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


def test_a_session_without_an_outcome_is_no_failure_and_still_teaches_its_earlier_stage():
    data = sessions({"aa": 1.0, "ab": 0.0, "ba": 0.5, "bb": 0.5}) + sessions({"aa": None})
    seen = []

    q = backward_induction(
        data, lambda layers: fit_table(seen.append(layers) or layers), best_value
    )

    assert (q["", "a", "a"], q["", "a"]) == (1.0, 1.0)
    assert [len(layer) for layer in seen[-1]] == [4, 5]


def test_a_linear_q_recovers_the_coefficients_that_made_the_outcomes():
    rng = random.Random(0)
    patients = []
    for _ in range(40):
        row = {name: rng.choice([0.0, 1.0]) for name in ("gender", "race")}
        row |= {name: rng.choice([-1.0, 1.0]) for name in ("A1", "A2")}
        row |= {"parent_BMI": rng.uniform(25, 35), "baseline_BMI": rng.uniform(30, 40)}
        row["month4_BMI"] = row["baseline_BMI"] - 2 * row["A1"]
        fall = 30 - 0.5 * row["month4_BMI"] + 3 * row["A2"]
        patients.append(row | {"month12_BMI": row["baseline_BMI"] * (1 - fall / 100)})

    first = linear_q_learning(patients)[1]

    expected = dict.fromkeys(first, 0) | {"intercept": 33, "baseline_BMI": -0.5, "A1": 1}
    assert first == pytest.approx(expected, abs=1e-6)
