"""The outcome layer on made-up encodings: the kinds of advice and of patient are unit vectors."""

import random
from dataclasses import replace
from statistics import fmean

import pytest
import torch

from models.policy.outcomes import ACTION_WIDTH, BLOCKS, HISTORY_WIDTH, NETWORK
from models.policy.training.learner import Learner, as_drafted, blank
from models.policy.training.regime import Course
from models.policy.training.report import verdict_of
from models.policy.training.steps import Step
from models.policy.training.value import value

KINDS = ("light", "intensive", "poor")
PARTS = ["context", "last_advice"]


class Menu:
    """Stands in for a step's `Values` and `Choices`."""

    def __init__(self):
        self.actions = dict(zip(KINDS, torch.eye(ACTION_WIDTH), strict=False))
        for kind, action in self.actions.items():
            action[-1], action[NETWORK] = 1, -2 if kind == "poor" else 2

    def __call__(self, messages, slope):
        return [float((self.actions[message] @ slope).sigmoid()) for message in messages]

    def action(self, message):
        return self.actions[message]

    def recommended(self, slope):
        return max(KINDS[:2], key=lambda kind: self.actions[kind] @ slope)


MENU = Menu()


def step(severe, sent):
    history = torch.zeros(HISTORY_WIDTH)
    history[-1], history[BLOCKS["context"].start] = 1, severe
    if sent[:-1]:
        history[BLOCKS["last_advice"].start + KINDS.index(sent[-2])] = 1
    return Step(min(len(sent), 3) - 1, history, sent[-1], sent[-1], MENU, MENU)


def logs(count, chance, lengths=(2,), seed=0, recorded=lambda severe: 1):
    """Severe patients are sent intensive advice far more often."""
    rng, courses = random.Random(seed), []
    for number in range(count):
        severe = rng.random() < 0.5
        sent = rng.choices(KINDS, (2, 7, 1) if severe else (7, 2, 1), k=rng.choice(lengths))
        outcome = float(rng.random() < chance(severe, *sent))
        steps = [step(severe, sent[: t + 1]) for t in range(len(sent))]
        known = rng.random() < recorded(severe)
        courses.append(Course(steps, outcome if known else None, f"{seed} {number}"))
    return courses


def learned(courses):
    return Learner(blank(1), PARTS, as_drafted, 0)(courses)


def q(outcomes, severe, *sent):
    at = step(severe, sent)
    return MENU([at.final], at.history @ outcomes[at.group])[0]


def test_advice_that_helps_is_preferred_though_the_sicker_patients_got_it():
    courses = logs(1500, lambda severe, a: 0.7 - 0.5 * severe + 0.15 * (a == "intensive"), (1,))
    means = {k: fmean(c.outcome for c in courses if c.steps[0].final == k) for k in KINDS}
    assert means["intensive"] < means["light"]

    outcomes = learned(courses).outcomes

    for severe in (0, 1):
        assert q(outcomes, severe, "intensive") > q(outcomes, severe, "light") + 0.05


def test_a_first_stage_that_pays_only_through_a_rare_second_is_found_and_valued():
    def chance(severe, first, second):
        return {"light": 0.5, "intensive": 0.9 if second == "light" else 0.2, "poor": 0.1}[first]

    result = learned(logs(2000, chance))

    assert q(result.outcomes, 1, "intensive") > q(result.outcomes, 1, "light") + 0.15
    assert result.new.low < 0.9 and result.new.value > 0.65
    assert verdict_of(result)[0] == "better"


def test_missing_outcomes_are_weighted_for_and_never_read_as_failures():
    courses = logs(2500, lambda severe, *_: 0.9 - 0.6 * severe, (1, 2, 4), 1, lambda s: 1 - 0.7 * s)

    result = learned(courses)

    assert fmean(c.outcome for c in result.checked) > 0.7
    weighted = fmean([c.outcome for c in result.checked], [c.weight for c in result.checked])
    assert weighted == pytest.approx(0.6, abs=0.07)
    assert q(result.outcomes, 1, "intensive") == pytest.approx(0.3, abs=0.1)


def test_outcomes_that_are_noise_are_seldom_called_an_improvement():
    verdicts = [verdict_of(learned(logs(300, lambda *_: 0.4, seed=s)))[0] for s in range(20)]
    assert verdicts.count("better") <= 1


@pytest.mark.parametrize("seed", range(4))
def test_no_outcomes_can_make_the_networks_q_count_against_a_message(seed):
    result = learned(logs(50, lambda severe, *sent: float("poor" in sent), seed=seed))
    assert (result.outcomes[:, -1, NETWORK] > 0).all()


def test_with_few_patients_no_value_is_estimated_and_the_summary_says_what_is_needed():
    result = learned(logs(40, lambda *_: 0.5))
    verdict, summary = verdict_of(result)
    assert (result.difference, verdict) == (None, "no_evidence") and "needs 30" in summary


def test_held_out_patients_outcomes_change_nothing_that_is_learned():
    courses = logs(300, lambda severe, *_: 0.7 - 0.4 * severe)
    result = learned(courses)
    unseen = {course.patient for course in result.checked}

    flipped = [replace(c, outcome=1 - c.outcome) if c.patient in unseen else c for c in courses]

    assert unseen and torch.equal(learned(flipped).outcomes, result.outcomes)


def test_fifty_sessions_do_not_erase_what_the_base_had_learned():
    def chance(severe, kind):
        return 0.8 if (kind == "intensive") == severe else 0.3

    base = learned(logs(1500, chance, (1,))).outcomes
    after = Learner(base, PARTS, as_drafted, 0, others=1500)(
        logs(50, lambda *_: 0.5, (1,), seed=5)
    ).outcomes

    assert q(after, 1, "intensive") > q(after, 1, "light")
    assert q(after, 0, "light") > q(after, 0, "intensive")


def test_patients_who_leave_after_the_first_stage_are_weighted_for():
    rng, courses = random.Random(0), []
    for course in logs(2500, lambda severe, *_: 0.8 - 0.6 * severe):
        leaves = course.steps[0].history[BLOCKS["context"].start] and rng.random() < 0.7
        courses.append(replace(course, steps=course.steps[:1], outcome=None) if leaves else course)

    checked = learned(courses).checked

    mean = fmean([course.outcome for course in checked], [course.weight for course in checked])
    assert mean == pytest.approx(0.5, abs=0.07)


def test_luck_in_the_few_sessions_that_a_policy_would_change_is_no_evidence():
    claims = 0
    for seed in range(60):
        rng = random.Random(seed)
        steps = [step(0, ["poor" if number < 5 else "light"]) for number in range(100)]
        courses = [Course([s], float(rng.random() < 0.15), str(n)) for n, s in enumerate(steps)]
        new, old = (
            value(courses, blank(1), choose, seed) for choose in (Step.recommended, as_drafted)
        )
        claims += (new - old).estimate.low > 0
    assert claims <= 3
