from datetime import date, timedelta

import pytest

from collab.accounts import signed_in_actor
from collab.errors import Refused
from collab.outcomes import Measure, record_outcome
from collab.sessions import end_session, plan_session, set_caution
from collab.views import caseload

TODAY = date.today()


def measure(kind, value, days=0):
    return Measure(kind=kind, value=value, observed_on=TODAY + timedelta(days=days))


def test_starting_again_resumes_the_open_session_however_the_code_is_typed(desk, open_desk):
    assert open_desk(" p07 ").id == desk.id
    with pytest.raises(Refused, match="patient code"):
        open_desk("  ")


def test_a_planned_session_finishes_by_itself_and_can_be_extended(open_desk):
    desk = open_desk("P07", 1)
    desk.commit("Walk.")
    assert (desk.view["status"], desk.view["awaiting_outcome"]) == ("finished", True)

    with pytest.raises(Refused, match="Plan from 2"):
        desk.do(plan_session, 1, TODAY)
    desk.do(plan_session, 2, TODAY)

    assert (desk.view["status"], desk.stage["number"]) == ("open", 2)


def test_a_half_typed_year_is_no_due_date(desk):
    with pytest.raises(Refused, match="before its session began"):
        desk.do(plan_session, None, date(1, 1, 9))


def test_ending_early_needs_a_reason_and_loses_nothing(desk, exported):
    desk.write("Half a thought")
    with pytest.raises(Refused, match="reason"):
        desk.do(end_session, False, " ")
    desk.do(end_session, False, "Moved away.")
    assert desk.view["status"] == "abandoned"

    desk.do(plan_session, None, TODAY)

    assert desk.text == "Half a thought"
    assert exported()[0]["plan_changes"][-1]["old_end_reason"] == "Moved away."


def test_a_colleague_gets_the_patients_cautions_but_not_the_context(site, desk, open_desk, enrol):
    desk.do(set_caution, "mania", True)
    desk.commit("Walk.", context="Tired.")
    desk.do(end_session, True)

    mine = open_desk("P07")
    theirs = open_desk("P07", actor=signed_in_actor(site, enrol("Okafor", "admin", "clinician")))

    assert (mine.view["cautions"], mine.stage["work"]["context"]) == (["mania"], "Tired.")
    assert (theirs.view["cautions"], theirs.stage["work"]["context"]) == (["mania"], "")


def test_the_caseload_lists_the_soonest_due_first(site, clinician, desk, open_desk):
    desk.commit("Walk.")
    open_desk("P12").write("Half a thought")

    assert [(s["patient"], s["due_on"], s["has_draft"]) for s in caseload(site, clinician)] == [
        ("P12", TODAY, True),
        ("P07", TODAY + timedelta(days=7), False),
    ]


@pytest.mark.parametrize(
    ("entered", "prompted"),
    [
        ({"phq9": {"total": 20, "item9": 0}}, False),
        ({"phq9": {"item9": 1}}, True),
        ({"phq9": {"answers": [None] * 8 + [2]}}, True),
        ({"context": "Says she would be better off dead."}, True),
        ({"context": "Denies suicidal ideation."}, False),
    ],
)
def test_the_risk_prompt_stands_through_later_stages(desk, entered, prompted):
    desk.commit("Walk.", **entered)
    desk.write("Swim.", context="")

    assert bool(desk.view["risk"]) is prompted


def test_risk_that_the_policy_found_stands_after_the_text_is_changed(desk):
    desk.ask("You told me you think about suicide.")
    desk.write("Walk.")

    assert desk.view["risk"] == ["Stage 1: the text mentions suicide or self-harm."]


def test_a_corrected_outcome_keeps_its_history_and_a_withdrawn_one_is_missing(desk, exported):
    desk.commit("Walk.")
    for value in (1, 1, 0):
        desk.do(record_outcome, [measure("helped", value)])
    assert exported()[0]["outcome"] == 0

    desk.do(record_outcome, [measure("helped", None), measure("phq9_item9", 1)])

    record = exported()[0]
    assert record["outcome"] is None
    assert [o["value"] for o in record["outcomes"] if o["kind"] == "helped"] == [1, 0, None]
    assert desk.view["risk"] == ["Follow-up: PHQ-9 item 9 was answered 1."]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([measure("phq9", 28)], "from 0 to 27"),
        ([measure("phq9", 5, days=3)], "future"),
        ([measure("phq9", 5, days=-3)], "before its session"),
        ([measure("phq9", 1), measure("phq9_item9", 2)], "not possible"),
    ],
)
def test_a_bad_outcome_is_refused_whole(desk, bad, message):
    desk.commit("Walk.")

    with pytest.raises(Refused, match=message):
        desk.do(record_outcome, [measure("helped", 1), *bad])

    assert desk.view["outcomes"] == {}
