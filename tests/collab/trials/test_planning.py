import json

import pytest

from collab.access import COMMAND_LINE
from collab.errors import Forbidden, Refused
from collab.library import add_entry
from collab.policies.promotion import suspend_policy
from collab.policies.registry import find_policy
from collab.tasks import Definition, define_task
from collab.trials.planning import plan_trial
from collab.trials.protocol import Plan
from collab.trials.running import close_trial, list_trials, stop_enrolling
from tests import made_up_policies


def plan(site, **choices):
    return plan_trial(
        site, COMMAND_LINE, Plan(**{"policies": ["starter", "none"], "difference": 0.2} | choices)
    )


def test_the_size_allows_for_missing_outcomes_and_for_each_further_arm(site):
    made_up_policies.add(site, "march")

    two, three = plan(site), plan(site, policies=["MARCH", " starter", "None"])

    assert (two.outcomes_per_arm, two.patients) == (93, 2 * 117)
    assert (three.alpha_each, three.outcomes_per_arm, three.patients) == (0.025, 113, 3 * 142)
    assert three.plan.policies == ["none", "march", "starter"]
    assert plan(site, outcome="phq9", difference=3, sd=6, missing=0.2).patients == 2 * 80


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"policies": ["starter"]}, "two or more"),
        ({"policies": ["starter", "Starter", "none"]}, "different arms"),
        ({"policies": ["none", "april"]}, "no policy april"),
        ({"policies": list("abcd")}, "3 policies at most"),
        ({"difference": 20}, "between 0 and 1"),
        ({"difference": -0.2}, "above 0"),
        ({"difference": float("nan")}, "above 0"),
        ({"difference": 0.0001}, "larger difference"),
        ({"power": 80}, "power must be"),
        ({"follow_up_days": 0}, "Follow patients"),
        ({"sd": 6}, "yes or no"),
        ({"outcome": "phq9"}, "standard deviation"),
        ({"outcome": "phq9", "sd": 6, "difference": float("inf")}, "range"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused_with_the_reason(site, choices, message):
    with pytest.raises(Refused, match=message):
        plan(site, **choices)


def test_a_policy_that_may_not_serve_patients_cannot_be_an_arm(site, clinic):
    made_up_policies.add(site, "unsafe", safety=made_up_policies.UNSAFE)
    made_up_policies.add(site, "elsewhere", task="reviews")
    suspend_policy(site, COMMAND_LINE, "starter")

    for name, why in (("unsafe", "safety suite"), ("elsewhere", "task"), ("starter", "suspended")):
        with pytest.raises(Refused, match=why):
            clinic.start(policies=["none", name])
    assert list_trials(site, COMMAND_LINE) == []


def test_starting_freezes_the_policies_and_the_library(site, clinic):
    made_up_policies.add(site, "march")
    add_entry(site, COMMAND_LINE, "Water the plants each morning.")
    frozen = clinic.start(policies=["march", "starter"])

    add_entry(site, COMMAND_LINE, "Feed the birds each morning.")

    assert clinic.report()["protocol"] == frozen.model_dump()
    assert frozen.library_version == 1 == clinic.admit().library_version
    assert frozen.arms[0].fingerprint == find_policy(site, "march").fingerprint
    assert frozen.arms[0].settings["beams"] == 8


def test_a_trials_task_is_fixed_even_before_its_first_session(site, clinic):
    define_task(site, COMMAND_LINE, Definition(name="letters"))
    clinic.start(task="letters", difference=0.2)

    with pytest.raises(Refused, match="in use"):
        define_task(site, COMMAND_LINE, Definition(name="letters", higher_is_better=False))


def test_one_trial_enrols_at_a_time_and_each_has_its_own_name(site, clinic, clinician):
    clinic.start()
    with pytest.raises(Refused, match="Spring is enrolling"):
        clinic.start("Summer")
    with pytest.raises(Refused, match="still enrolling"):
        close_trial(site, COMMAND_LINE, "Spring")
    with pytest.raises(Forbidden):
        stop_enrolling(site, clinician, "Spring")

    stop_enrolling(site, COMMAND_LINE, "spring")

    with pytest.raises(Refused, match="has that name"):
        clinic.start("SPRING")
    clinic.start("Summer")
    assert [t["status"] for t in list_trials(site, COMMAND_LINE)] == ["enrolling", "following up"]


def test_a_trial_runs_from_the_command_line(clinic, run):
    options = ["--arm", "none", "--arm", "starter", "--difference", "0.2"]
    assert json.loads(run("trials", "plan", *options, "--json")[1])["patients"] == 234
    assert "trial name" in run("trials", "start", *options)[0]
    assert run("trials", "list") == (0, "")

    assert "234 patients" in run("trials", "start", "Spring", *options)[1]
    clinic.record(clinic.admit(), 1)

    assert "Differences between the arms" not in run("trials", "report", "Spring")[1]
    assert json.loads(run("trials", "report", "Spring", "--json")[1])["early_looks"] == 0
    assert "Warning: This is a look before" in run("trials", "report", "Spring", "--early")[1]
    report = json.loads(run("trials", "report", "Spring", "--json")[1])
    assert (report["randomised"], report["conclusion"]["verdicts"]) == (1, {"starter": "too_early"})
    assert run("trials", "stop", "Spring", "--yes")[0] == 0
    assert run("trials", "close", "Spring", "--yes")[0] == 0
    assert run("trials", "list")[1] == "Spring\tintervention\tclosed\t1/234\tnone, starter\n"
    assert "no trial of that name" in run("trials", "report", "Autumn")[0]
