import json
from datetime import date

import numpy as np
import pytest
from pytest import approx

from collab import sharing, stages
from collab.access import COMMAND_LINE
from collab.privacy.adverse_events import adverse_events_by_arm, log_adverse_event
from collab.privacy.withdrawal import withdraw_patient
from collab.tasks import Definition, define_task
from collab.trials.participants import ENDS
from collab.trials.running import close_trial, stop_enrolling
from collab.trials.taking_part import leave_trial
from tests import made_up_policies
from tests.trial_clinic import SMALL


def fill_up(clinic, outcome, kind="helped", **more):
    """`outcome` is given each patient's policy and number, and may answer None."""
    admitted = [clinic.admit(**more) for _ in range(clinic.report(False)["planned"])]
    for number, session in enumerate(admitted):
        if (value := outcome(session.policy, number)) is not None:
            clinic.record(session, value, kind)
    return admitted


def test_the_estimate_is_least_squares_on_the_arm_baseline_and_enrolling_clinician(
    site, clinic, clinician, colleague
):
    clinic.start(outcome="phq9", difference=8, sd=5, missing=0.5)
    rng, rows = np.random.default_rng(0), []
    for by in [clinician, colleague] * 20:
        session, baseline = clinic.admit(by=by), int(rng.integers(14, 25))
        treated = session.policy == "starter"
        outcome = baseline - 8 * treated - 3 * (by == colleague) + int(rng.integers(-2, 3))
        clinic.send(session, baseline)
        clinic.send(session, outcome, number=2)
        clinic.record(session, outcome, "phq9")
        rows.append([treated, 1, baseline, by == colleague, outcome])
    clinic.do(sharing.hand_over_patient, session, clinician.name)

    report = clinic.report()

    table = np.array(rows, dtype=float)
    [comparison] = report["comparisons"]
    expected = np.linalg.lstsq(table[:, :-1], table[:, -1])[0][0]
    assert comparison["difference"]["estimate"] == approx(expected)
    assert report["adjusted_for"] == {"baseline": True, "clinician": True}
    assert report["conclusion"]["verdicts"] == {"starter": "better"}
    assert report["conclusion"]["warnings"] == []
    assert "No missing outcome could overturn this" in report["conclusion"]["statement"][0]


def test_a_patient_has_one_outcome_the_last_observed_in_time_as_corrected(clinic):
    clinic.start(outcome="phq9", difference=3, sd=6, follow_up_days=30)
    first = clinic.admit_to("starter")
    second = clinic.again(first)
    third = clinic.again(second)
    clinic.let_pass(40)

    clinic.record(second, 20, "phq9", days_ago=10)
    clinic.record(second, 7, "phq9", days_ago=10)
    clinic.record(first, 12, "phq9", days_ago=25)
    clinic.record(third, 2, "phq9", days_ago=9)
    assert clinic.arm("starter")["outcome"] == {"n": 1, "mean": 7, "sd": None}

    clinic.record(second, None, "phq9")
    assert clinic.arm("starter")["outcome"]["mean"] == 12
    clinic.record(first, None, "phq9")
    flow = clinic.arm("starter")["flow"]
    assert (flow["analysed"], flow["lost"], flow["outcome_too_late"]) == (0, 1, 1)


def test_an_observation_after_the_window_does_not_displace_the_one_within_it(clinic):
    clinic.start(outcome="phq9", difference=3, sd=6, follow_up_days=30)
    session = clinic.admit_to("starter")
    clinic.let_pass(60)

    for value, days_ago in ((15, 45), (9, 31), (4, 1)):
        clinic.record(session, value, "phq9", days_ago)

    arm = clinic.arm("starter")
    assert (arm["outcome"]["mean"], arm["flow"]["outcome_too_late"]) == (9, 0)
    clinic.record(session, None, "phq9")
    assert [clinic.arm("starter")["flow"][n] for n in ("lost", "outcome_too_late")] == [1, 0]


def test_a_baseline_is_a_phq9_from_before_any_message_was_sent(clinic):
    clinic.start()
    late, unsent = clinic.admit_to("starter"), clinic.admit_to("starter")
    clinic.send(late)
    clinic.send(late, 3, number=2)
    clinic.do(stages.save_stage, unsent, 1, stages.Work(phq9={"total": 18}), 0, 1, "tab")

    assert clinic.arm("starter")["baseline"] == {"n": 1, "mean": 18, "sd": None}


def test_the_flow_adds_up_and_harm_still_counts_after_leaving_and_erasure(site, clinic, clinician):
    clinic.start()
    lost = clinic.admit_to("starter")
    clinic.let_pass(200)
    analysed, left, erased, _awaited = (clinic.admit_to("starter") for _ in range(4))
    clinic.send(lost)
    clinic.record(analysed, 1)
    clinic.record(erased, 0)
    clinic.do(leave_trial, left)
    clinic.record(left, 1)
    for session in (left, clinic.again(left), erased):
        log_adverse_event(site, clinician, session.code, "self-harm", date.today(), True)

    withdraw_patient(site, COMMAND_LINE, erased.code)

    control, arm = clinic.report()["arms"]
    assert [arm["flow"][end] for end in ENDS] == [1] * 5
    assert [arm["flow"][n] for n in ("randomised", "sent_message", "no_message")] == [5, 1, 3]
    assert sum(control["flow"][end] for end in ENDS) == control["flow"]["randomised"]
    events = arm["adverse_events"]
    assert (events["patients"], events["patients_with_events"], events["serious"]) == (5, 2, 3)
    assert control["adverse_events"]["events"] == 0
    assert "against any benefit: 3" in " ".join(clinic.report()["conclusion"]["warnings"])
    assert sum(row["events"] for row in adverse_events_by_arm(site, COMMAND_LINE)) == 3


def test_an_early_look_concludes_nothing_and_is_remembered(site, clinic):
    clinic.start()
    for session in [clinic.admit() for _ in range(16)]:
        clinic.record(session, session.policy == "starter")

    unseen = clinic.report(look_early=False)
    assert "comparisons" not in unseen and "outcome" not in unseen["arms"][0]
    assert (unseen["early_looks"], unseen["conclusion"]["warnings"]) == (0, [])

    seen = clinic.report()
    assert seen["comparisons"][0]["difference"]["low"] > 0
    assert seen["conclusion"]["verdicts"] == {"starter": "too_early"}
    assert "before the planned size" in seen["conclusion"]["warnings"][0]

    stop_enrolling(site, COMMAND_LINE, "Spring")
    close_trial(site, COMMAND_LINE, "Spring")
    closed = clinic.report()
    assert closed["early_looks"] == 1
    assert "supports no conclusion" in closed["conclusion"]["statement"][0]


def test_the_close_locks_the_report_and_counts_what_was_due_as_missing(site, clinic):
    clinic.start(**SMALL)
    admitted = fill_up(clinic, lambda policy, n: None if n < 2 else policy == "none")
    assert clinic.report(False)["information"] == "early"

    close_trial(site, COMMAND_LINE, "Spring")
    locked = clinic.report()
    clinic.record(admitted[0], 1)
    withdraw_patient(site, COMMAND_LINE, admitted[5].code)

    assert clinic.report() == locked
    assert locked["conclusion"]["verdicts"] == {"starter": "worse"}
    assert "count as missing: 2" in locked["conclusion"]["warnings"][0]
    scenarios = locked["comparisons"][0]["sensitivity"]["scenarios"]
    assert scenarios["worst"]["estimate"] == -1 < scenarios["best"]["estimate"]
    assert admitted[5].code not in json.dumps(locked, allow_nan=False).split('"')


@pytest.mark.parametrize(("higher_is_better", "verdict"), [(True, "better"), (False, "worse")])
def test_the_verdict_follows_the_tasks_direction(site, clinic, higher_is_better, verdict):
    scale = {"outcome_type": "score", "lowest": 0, "highest": 100}
    define_task(
        site, COMMAND_LINE, Definition(name="t", higher_is_better=higher_is_better, **scale)
    )
    clinic.start(task="t", difference=40, sd=5, missing=0.2)

    fill_up(
        clinic, lambda p, n: 30 + 40 * (p != "none") + n % 5 if n else None, "outcome", task="t"
    )

    report = clinic.report()
    assert (report["information"], report["conclusion"]["verdicts"]) == (
        "provisional",
        {"starter": verdict},
    )
    scenarios = report["comparisons"][0]["sensitivity"]["scenarios"]
    assert (scenarios["worst"]["estimate"] < scenarios["best"]["estimate"]) == higher_is_better


def test_several_arms_share_the_significance_level(site, clinic):
    made_up_policies.add(site, "march")
    clinic.start(policies=["starter", "march", "none"], **SMALL)
    fill_up(clinic, lambda policy, n: policy == "march")

    report = clinic.report()

    assert [(c["policy"], c["against"], c["level"]) for c in report["comparisons"]] == [
        ("starter", "none", 0.975),
        ("march", "none", 0.975),
        ("march", "starter", 0.95),
    ]
    assert report["conclusion"]["verdicts"] == {"starter": "no_evidence", "march": "better"}
    assert "does not show them to be equal" in report["conclusion"]["statement"][0]
