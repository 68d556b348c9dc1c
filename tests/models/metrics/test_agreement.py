"""Published worked examples, and independent libraries on tables with gaps."""

from itertools import combinations

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import cohen_kappa_score

from models.metrics import agreement
from models.metrics.agreement import NO_OVERLAP, NO_VARIATION, Answers, Undefined
from models.metrics.icc import intraclass_correlation, of_the_mean, one_way_icc
from models.metrics.ratings import SCALE


def answers(units):
    """A word for each unit, with a digit for each rater and a dot where a rating is missing."""
    table = [[np.nan if mark == "." else int(mark) for mark in unit] for unit in units.split()]
    return Answers.from_table(table, SCALE)


# Fleiss (1971), Measuring nominal scale agreement among many raters.
DIAGNOSES = answers(
    "444444 222555 233335 555555 222444 113333 333355 113334 114444 555555 "
    "144444 124444 222333 144444 224445 333335 111455 111112 224444 133555 "
    "555555 244444 224555 114444 144445 222224 111155 224444 133333 555555 "
)
# Krippendorff (2011), Computing Krippendorff's alpha-reliability; and a second table with gaps.
FOUR_CODERS = answers("11.1 2232 3333 3333 2222 1234 4444 1121 2222 .555 ..11 .3..")
THREE_CODERS = answers(".1. ... .22 .11 .33 334 444 13. 2.2 1.1 1.1 3.3 3.3 ... 3.4")
# Shrout and Fleiss (1979), Intraclass correlations: uses in assessing rater reliability.
JUDGES = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)

tables = arrays(
    float,
    st.tuples(st.integers(1, 12), st.integers(1, 4)),
    elements=st.sampled_from([*SCALE, np.nan]),
    fill=st.nothing(),
)


def test_fleiss_kappa_of_the_diagnoses():
    assert agreement.fleiss_kappa(DIAGNOSES) == pytest.approx(0.4302445, abs=1e-7)
    assert agreement.fleiss_z(DIAGNOSES) == pytest.approx(17.65183, abs=1e-5)


@pytest.mark.parametrize(
    ("table", "level", "alpha", "places"),
    [
        (FOUR_CODERS, "nominal", 0.743, 3),
        (FOUR_CODERS, "ordinal", 0.815, 3),
        (FOUR_CODERS, "ratio", 0.797, 3),
        (THREE_CODERS, "nominal", 0.691358, 6),
        (THREE_CODERS, "interval", 0.810845, 6),
    ],
)
def test_krippendorffs_alpha_of_the_worked_examples(table, level, alpha, places):
    assert round(agreement.krippendorff_alpha(table, level), places) == alpha


@pytest.mark.parametrize(
    ("form", "one_judge", "four_judges"),
    [
        (1, (0.17, -0.13, 0.72), (0.44, -0.88, 0.91)),
        (2, (0.29, 0.02, 0.76), (0.62, 0.07, 0.93)),
        (3, (0.71, 0.34, 0.95), (0.91, 0.68, 0.99)),
    ],
)
def test_the_six_intraclass_correlations_and_their_intervals(form, one_judge, four_judges):
    icc = intraclass_correlation(JUDGES, form)

    assert tuple(round(x, 2) for x in (icc.value, *icc.interval)) == one_judge
    assert tuple(round(of_the_mean(x, 4), 2) for x in (icc.value, *icc.interval)) == four_judges


def test_the_icc_for_any_raters_is_form_one_on_a_full_table():
    found = one_way_icc(Answers.from_table(JUDGES, range(1, 11)))

    assert found == pytest.approx(intraclass_correlation(JUDGES, 1).value)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40)
@given(tables)
def test_libraries_agree_on_tables_with_gaps(table):
    given = Answers.from_table(table, SCALE)
    assume(not given.obstacle())
    pairs = [pair[~np.isnan(pair).any(axis=1)].T for pair in pairs_of(table)]
    pairs = [pair for pair in pairs if pair.shape[1] > 1]
    expected = {"pearson": [np.corrcoef(*pair)[0, 1] for pair in pairs]}
    for name in ("kappa", "kappa_linear", "kappa_quadratic"):
        weights = name.partition("_")[2] or None
        expected[name] = [cohen_kappa_score(*p, labels=SCALE, weights=weights) for p in pairs]

    for name, found in agreement.pairwise_agreement(given).items():
        found = np.nan if isinstance(found, Undefined) else found
        assert found == pytest.approx(np.nanmean(expected[name]), nan_ok=True)
    alpha = krippendorff.alpha(table.T, level_of_measurement="ordinal")
    assert agreement.krippendorff_alpha(given) == pytest.approx(alpha)


def pairs_of(table):
    return [table[:, pair] for pair in combinations(range(table.shape[1]), 2)]


def test_every_pair_is_found_among_more_raters_than_are_compared_at_once():
    table = np.random.default_rng(0).integers(1, 6, (30, 150)).astype(float)

    found = agreement.pairwise_agreement(Answers.from_table(table, SCALE))

    assert found["pearson"] == pytest.approx(np.corrcoef(table.T)[np.triu_indices(150, 1)].mean())


@pytest.mark.parametrize(("units", "why"), [("1. .2 3.", NO_OVERLAP), ("44 44 1.", NO_VARIATION)])
def test_an_undefined_statistic_says_why(units, why):
    given = answers(units)

    assert agreement.krippendorff_alpha(given) == agreement.fleiss_kappa(given) == why
    assert set(agreement.pairwise_agreement(given).values()) == {why}


def test_raw_agreement_counts_pairs_and_ignores_gaps():
    assert agreement.raw_agreement(answers("112 33. 4..")) == 2 / 4
