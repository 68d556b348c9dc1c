"""Against values worked by hand or by textbook formulas, and by simulation."""

from itertools import product
from math import ceil, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from benchmarks.trials import DESIGNS, simulate
from models.metrics import power
from models.metrics.effects import Analysis, Difference, Observed, rate_difference
from models.metrics.missing import Arm, Sensitivity


def two_arms(first, second):
    return [Observed(arm, y) for arm, ys in (("a", first), ("b", second)) for y in ys]


@pytest.mark.parametrize(
    ("effect", "wanted", "size"), [(0.2, 0.8, 394), (0.5, 0.8, 64), (0.8, 0.8, 26), (0.5, 0.9, 86)]
)
def test_sizes_for_means_are_the_textbook_ones(effect, wanted, size):
    assert power.size_for_means(6 * effect, 6, 0.05, wanted) == size


@pytest.mark.parametrize(
    ("a", "b", "alpha"), [(0.5, 0.7, 0.05), (0.5, 0.65, 0.05), (0.3, 0.2, 0.025), (0.8, 0.9, 0.01)]
)
def test_sizes_for_rates_follow_the_closed_formula(a, b, alpha):
    null, other = sqrt((a + b) * (1 - (a + b) / 2)), sqrt(a * (1 - a) + b * (1 - b))
    root = (stats.norm.isf(alpha / 2) * null + stats.norm.ppf(0.8) * other) / (a - b)

    assert power.size_for_rates(a, b, alpha, 0.8) == ceil(root**2)


def test_extreme_plans_give_the_bounds():
    assert power.size_for_means(27, 0.01, 0.05, 0.8) == power.FEWEST
    assert power.size_for_means(1e-9, 6, 0.05, 0.8) == power.MOST
    assert power.size_for_rates(0.5, 0.5001, 0.05, 0.8) == power.MOST


def test_with_nothing_to_adjust_for_the_error_is_welchs():
    # Variances 2.5 and 10, so the error is √(2.5/5 + 10/5), on 8 degrees of freedom.
    found = Analysis(two_arms([1, 2, 3, 4, 5], [2, 4, 6, 8, 10])).difference("b", "a", 0.05)

    half = 2.306004 * sqrt(2.5)
    assert (found.estimate, found.low, found.high) == approx((3, 3 - half, 3 + half))


def test_the_adjusted_difference_is_the_sandwich_worked_in_numpy():
    rng = np.random.default_rng(0)
    arm, stratum, baseline = rng.integers(3, size=90), rng.integers(3, size=90), rng.random(90) * 27
    y = 2 * arm + 3 * stratum + baseline / 2 + rng.normal(size=90) * (1 + arm)
    taken = rng.random(90) < 0.7
    rows = zip(arm, y, np.where(taken, baseline, None), stratum, strict=True)

    found = Analysis([Observed(str(a), *rest) for a, *rest in rows]).difference("2", "0", 0.025)

    x = np.c_[arm == 2, arm == 1, np.ones(90), baseline * taken, taken, stratum == 1, stratum == 2]
    weights = np.linalg.pinv(x)
    squares = (y - x @ weights @ y) ** 2 / (1 - np.diag(x @ weights))
    estimate, error = weights[0] @ y, sqrt(weights[0] ** 2 @ squares)
    residual = np.eye(90) - x @ weights
    spread = np.linalg.eigvalsh(residual * (weights[0] ** 2 / np.diag(residual)) @ residual)
    df = spread.sum() ** 2 / (spread**2).sum()
    assert found.estimate == approx(estimate)
    assert found.high == approx(estimate + stats.t.isf(0.0125, df) * error)
    assert found.p == approx(2 * stats.t.sf(estimate / error, df))


def test_newcombes_interval_is_the_one_built_from_wilsons():
    first, second = (
        stats.binomtest(k, n).proportion_ci(method="wilson") for k, n in [(56, 70), (48, 80)]
    )

    found = rate_difference(56, 70, 48, 80, 0.05)

    assert found.low == approx(0.2 - np.hypot(0.8 - first.low, second.high - 0.6))
    assert rate_difference(56, 70, 48, 80, found.p).low == approx(0, abs=1e-9)
    assert found.high == approx(0.2 + np.hypot(first.high - 0.8, 0.6 - second.low))


@pytest.mark.parametrize(("size", "other_size", "rate"), [(20, 5, 0.3), (24, 12, 0.15)])
def test_a_small_or_depleted_arm_gives_no_more_false_findings(size, other_size, rate):
    false_findings = 0
    for k, j in product(range(size + 1), range(other_size + 1)):
        patients = two_arms([1] * k + [0] * (size - k), [1] * j + [0] * (other_size - j))
        if (chance := stats.binom.pmf([k, j], [size, other_size], rate).prod()) > 1e-4:
            false_findings += chance * (Analysis(patients).difference("a", "b", 0.05).p < 0.05)

    assert 0.01 < false_findings < 0.05


def test_outcomes_that_do_not_vary_never_give_an_interval_of_no_width():
    apart = Analysis(two_arms([0] * 10, [1] * 10)).difference("b", "a", 0.05)
    alike = Analysis(two_arms([1] * 10, [1] * 10)).difference("b", "a", 0.05)

    assert (apart.estimate, apart.adjusted) == (1, False) and 0.5 < apart.low < 0.7
    assert alike.low < -0.2 < 0.2 < alike.high
    assert Analysis(two_arms([7] * 10, [9] * 10)).difference("b", "a", 0.05) is None
    assert Analysis(two_arms([1, 2, 3, 4], range(10))).difference("b", "a", 0.05) is None


PATIENT = st.builds(
    Observed,
    st.sampled_from("abc"),
    st.sampled_from([0, 1]) | st.integers(0, 27),
    st.none() | st.integers(9, 11),
    st.integers(0, 5),
)


@given(st.lists(PATIENT, min_size=15, max_size=40))
def test_any_patients_give_a_proper_interval_or_none_in_any_order(patients):
    found = Analysis(patients).difference("a", "b", 0.05)
    mirrored = Analysis(patients[::-1]).difference("b", "a", 0.05)

    if found is None:
        assert mirrored is None
    else:
        assert found.low + 1e-6 < found.high and 0 <= found.p <= 1
        assert (found.low, found.high) == approx((-mirrored.high, -mirrored.low), abs=1e-6)


def test_the_extreme_shift_is_filling_in_the_ends_of_the_scale():
    # 60 of 80 helped against 36 of 90, of 100 randomised to each.
    found = Difference(0.35, 0.21, 0.49, 0.0)
    check = Sensitivity(found, Arm(100, 80, 0.75), Arm(100, 90, 0.4), 0, 1, 0.05)

    assert check.shifted(0) == approx((0.35, 0.21, 0.49))
    assert check.shifted(-1)[0] == approx(60 / 100 - 46 / 100)
    assert check.shifted(1)[0] == approx(80 / 100 - 36 / 100)
    added = 1.959964**2 * 0.5**2 * (0.2 * 0.8 + 0.1 * 0.9) / 100
    assert check.shifted(-0.5)[1] == approx(0.35 - 0.15 - sqrt(0.14**2 + added))
    assert check.shifted(-check.tipping_point())[1] == approx(0, abs=1e-9)


def test_a_finding_with_nothing_missing_has_no_tipping_point():
    whole = (Arm(50, 50, 8), Arm(50, 50, 12), 0, 27, 0.05)

    assert Sensitivity(Difference(-4, -6, -2, 0.0), *whole).tipping_point() is None
    assert Sensitivity(Difference(-4, -9, 1, 0.1), *whole).tipping_point() == 0


@pytest.mark.parametrize("design", [DESIGNS[0], DESIGNS[-1]], ids=lambda design: design.name)
def test_simulated_trials_have_their_coverage_and_power(design):
    figures = simulate(design, trials=300)

    assert 0.92 <= figures["coverage"] <= 0.985
    assert figures["power"] >= 0.75
    assert figures["false_findings"] <= 0.08
