import json
from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.metrics.ratings import Rating
from models.metrics.report import rating_report

score = st.none() | st.integers(1, 5)
sheets = st.dictionaries(
    st.tuples(st.sampled_from("1234"), st.sampled_from("AB"), st.sampled_from("xyz")),
    st.tuples(score, score),
    max_size=24,
).map(lambda sheet: [Rating(*key, scores) for key, scores in sheet.items()])


@pytest.mark.filterwarnings("error")
@settings(max_examples=60)
@given(sheets)
def test_the_report_is_the_definition_worked_by_hand(ratings):
    units = defaultdict(lambda: defaultdict(lambda: ([], [])))
    for rating in ratings:
        for question, value in enumerate(rating.scores):
            if value:
                units[rating.system][rating.item][question].append(value)

    report = rating_report(ratings, ["p", "q"])

    json.dumps(report, allow_nan=False)
    assert report["systems"].keys() == units.keys()
    for name, system in report["systems"].items():
        own = list(units[name].values())
        passed = [min(map(fmean, unit)) >= 4 for unit in own if all(unit)]
        means = [fmean(unit[0]) for unit in own if unit[0]]
        singles = [min(r.scores) >= 4 for r in ratings if r.system == name and all(r.scores)]
        assert system["n"] == len(own)
        assert system["success"] == (pytest.approx(fmean(passed)) if passed else None)
        assert system["single_success"] == (pytest.approx(fmean(singles)) if singles else None)
        assert system["means"]["p"] == (pytest.approx(fmean(means)) if means else None)
        assert ("success" in system["undefined"]) == (not passed)
        if interval := system["intervals"]["success"]:
            assert 0 <= interval[0] <= system["success"] + 1e-9 <= interval[1] + 2e-9
    assert rating_report(ratings[::-1], ["p", "q"]) == report


def crossed(scores, system="A", patient=lambda item: ""):
    """From a table of items by raters."""
    return [
        Rating(str(item), system, str(rater), (int(value),), patient(item))
        for (item, rater), value in np.ndenumerate(scores)
    ]


def width(ratings):
    low, high = rating_report(ratings, ["q"])["systems"]["A"]["intervals"]["means"]["q"]
    return high - low


def test_with_raters_who_agree_the_interval_is_the_textbook_one():
    scores = np.random.default_rng(0).integers(1, 6, (100, 1))

    textbook = 2 * 1.984 * scores.std(ddof=1) / 10
    assert width(crossed(scores.repeat(3, axis=1))) == pytest.approx(textbook, rel=0.1)


def test_many_items_of_a_few_patients_do_not_narrow_the_interval():
    scores = np.repeat([2, 3, 4, 2, 4, 3], 20)[:, None].repeat(3, axis=1)

    assert width(crossed(scores, patient=lambda item: f"p{item // 20}")) > 4 * width(
        crossed(scores)
    )


def test_raters_who_differ_in_leniency_widen_a_mean_but_not_a_paired_difference():
    base = np.random.default_rng(0).integers(2, 4, (60, 1))
    lenient = base + [-1, 0, 1]

    report = rating_report(crossed(lenient) + crossed(lenient[:40] + 1, "B"), ["q"])

    assert width(crossed(lenient)) > 4 * width(crossed(base + [0, 0, 0]))
    (pair,) = report["differences"]
    assert (pair["first"], pair["second"], pair["n"], pair["means"]["q"]) == ("A", "B", 40, -1)
    low, high = pair["intervals"]["means"]["q"]
    assert -1.3 < low < -1 < high < -0.5


def test_no_success_in_twenty_does_not_rule_success_out():
    system = rating_report(crossed(np.ones((20, 2))), ["q"])["systems"]["A"]

    assert system["intervals"]["success"] == pytest.approx((0, 0.18), abs=0.01)


def test_a_shared_text_is_credited_to_both_systems_and_counts_once_in_agreement():
    ratings = [
        Rating("1", system, rater, (5,), shared="A|B", unchanged=True)
        for system in "AB"
        for rater in "xy"
    ] + [Rating("2", "A", "x", (1,)), Rating("2", "A", "y", (2,))]

    report = rating_report(ratings, ["q"])

    system = report["systems"]["A"]
    assert (system["success"], report["systems"]["B"]["success"]) == (0.5, 1)
    assert (system["unchanged"]["success"], system["changed"]["success"]) == (1, 0)
    assert (report["agreement"]["q"]["units"], report["agreement"]["q"]["raw"]) == (2, 0.5)


def test_an_added_question_leaves_the_papers_rate_to_be_read():
    system = rating_report([Rating("1", "A", "x", (4, 1))], ["p", "q"], core=["p"])["systems"]["A"]

    assert (system["success"], system["core_success"]) == (0, 1)
