from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from collab.errors import Refused, Stale
from collab.http_api.reports import report_outcomes
from collab.outcomes import Measure, record_outcome


def phq9(value, day=0):
    return Measure(kind="phq9", value=value, observed_on=date.today() + timedelta(days=day))


def standing(desk):
    view = desk.view
    return view["outcomes"].get("phq9", {}).get("value"), view["outcomes_revision"]


@pytest.fixture
def desk(desk):
    desk.commit("Walk at nine.")
    return desk


def test_a_report_sent_several_times_at_once_is_recorded_once(desk):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: desk.do(report_outcomes, [phq9(9)]), range(4)))

    assert standing(desk) == (9, 1)


@pytest.mark.parametrize("correction", [phq9(12), phq9(12, day=-1), phq9(None)])
def test_a_late_retry_does_not_undo_the_clinicians_correction(desk, correction):
    desk.do(report_outcomes, [phq9(9)])
    desk.do(record_outcome, [correction])

    with pytest.raises(Stale, match="corrects"):
        desk.do(report_outcomes, [phq9(9)])
    assert standing(desk) == (correction.value, 2)


def test_a_correction_names_what_it_saw_and_can_be_repeated(desk):
    desk.do(report_outcomes, [phq9(9)])
    for _ in range(2):
        desk.do(report_outcomes, [phq9(8)], corrects=1)
    assert standing(desk) == (8, 2)

    desk.do(report_outcomes, [phq9(None)], corrects=2)
    with pytest.raises(Stale):
        desk.do(report_outcomes, [phq9(8)], corrects=1)
    assert standing(desk) == (None, 3)


def test_one_bad_measure_records_none(desk):
    helped = Measure(kind="helped", value=1, observed_on=date.today())
    for measures in ([helped, phq9(28)], [helped, phq9(3), phq9(4)]):
        with pytest.raises(Refused):
            desk.do(report_outcomes, measures)

    assert desk.view["outcomes_revision"] == 0


CODES = count()


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(days=st.lists(st.integers(0, 2), min_size=1, max_size=6))
def test_in_any_order_and_with_any_repeats_the_latest_observation_stands(open_desk, days):
    desk = open_desk(f"P{next(CODES)}")
    desk.commit("Walk at nine.")
    for day in days:
        try:
            desk.do(report_outcomes, [phq9(10 + day, day - 1)])
        except Stale:
            assert standing(desk)[0] > 10 + day

    value, entries = standing(desk)
    assert value == 10 + max(days)
    assert entries <= len(set(days))
