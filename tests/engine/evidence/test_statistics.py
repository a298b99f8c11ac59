import math

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from coordtui.engine.evidence import curves
from coordtui.engine.evidence.statistics import holm, median_of, paired_differences
from coordtui.engine.results.estimates import share_of
from coordtui.engine.results.summary import mean_of
from coordtui.engine.running.runs import Runs
from coordtui.tui.report.thresholds import Threshold, reached

# Student's own example (1908): the hours of sleep that ten patients gained from each of two drugs.
FIRST = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
SECOND = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
samples = st.lists(st.integers(-1000, 1000), min_size=7, max_size=40, unique=True).map(lambda x: np.array(x) / 8)


def test_a_paired_difference_gives_the_published_figures_for_students_sleep_data(made):
    (found,) = paired_differences(made(first=FIRST, second=SECOND), "x")
    assert (found.first, found.second, found.runs) == ("second", "first", 10)
    assert (found.mean, found.low, found.high) == pytest.approx((1.58, 0.7001142, 2.4598858))
    assert found.p == pytest.approx(0.002833, rel=1e-3)
    assert found.effect == pytest.approx(4.0621 / math.sqrt(10), rel=1e-4)


def test_three_conditions_get_wider_intervals_and_larger_p_values(made):
    values = dict(zip("abc", np.random.default_rng(0).normal([[0], [0.5], [2]], 1, (3, 12)), strict=True))
    found = paired_differences(made(**values), "x")
    tests = [stats.ttest_rel(values[each.first], values[each.second]) for each in found]
    assert len(found) == 3
    for each, test in zip(found, tests, strict=True):
        assert (each.low, each.high) == pytest.approx(test.confidence_interval(1 - 0.05 / 3))
    assert sorted(each.p for each in found) == pytest.approx(np.sort([test.pvalue for test in tests]) * [3, 2, 1])


def test_false_alarms_among_equal_conditions_stay_under_one_in_twenty(made):
    noise = np.random.default_rng(1).normal(size=(300, 5, 8))
    tables = [paired_differences(made(**dict(zip("abcde", each, strict=True))), "x") for each in noise]
    assert 0 < np.mean([any(each.p < 0.05 for each in table) for table in tables]) < 0.07  # uncorrected: 0.3


def test_conditions_are_compared_only_at_the_same_settings(made):
    results = made(*[(name, {"size": size}, FIRST) for name in "ab" for size in (1, 2)])
    pairs = [(each.first, each.second) for each in paired_differences(results, "x")]
    assert pairs == [("b size=1", "a size=1"), ("b size=2", "a size=2")]


def test_a_long_sweep_is_compared_with_its_first_cell(made):
    found = paired_differences(made(*[(None, {"size": size}, FIRST) for size in range(20)]), "x")
    assert [each.second for each in found] == ["size=0"] * 19


def test_runs_that_only_one_cell_has_or_that_are_not_numbers_are_left_out(made):
    (found,) = paired_differences(made(a=[1, math.nan, 3, 4, 100], b=[2, 2, 5, 7]), "x")
    assert (found.runs, found.mean) == (3, 2)


def test_differences_without_spread_are_judged_by_the_sign_test(made):
    same, one_more, _ = paired_differences(made(a=[1] * 10, b=[1] * 10, c=[2] * 10), "x")
    assert (same.low, same.high, same.p) == (0, 0, 1)
    assert one_more.p == 3 * stats.binomtest(10, 10).pvalue


def test_holm_steps_down_and_never_reorders():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1, 1]


@given(samples)
def test_the_interval_of_a_mean_is_scipys(values):
    found = mean_of(values)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=1e-9)


@given(samples)
def test_the_interval_of_a_median_is_scipys(values):
    found = median_of(values)
    assert (found.low, found.high) == stats.quantile_test(values).confidence_interval()


def test_of_100_runs_the_median_lies_between_the_40th_and_the_61st():
    found = median_of(np.arange(1.0, 101))
    assert (found.value, found.low, found.high) == (50.5, 40, 61)


@pytest.mark.parametrize(("runs", "low"), [(0, -math.inf), (1, -math.inf), (5, -math.inf), (6, 7)])
def test_runs_that_agree_give_an_interval_only_from_six_on(runs, low):
    assert mean_of(np.full(runs, 7.0)).low == low


@pytest.mark.parametrize("happened", [0, 3, 20])
def test_the_interval_of_a_share_is_scipys(happened):
    found = share_of(1.0 * (np.arange(20) < happened))
    assert (found.low, found.high) == pytest.approx(stats.binomtest(happened, 20).proportion_ci())


def test_a_thinned_curve_has_the_mean_of_each_stretch_at_its_last_trial():
    curve, trials = np.array([[1, 2, 6, 4, math.nan, 8]]), np.arange(10.0, 70, 10)
    assert [each.tolist() for each in curves.thinned(curve, trials, most=2)] == [[[3, 6]], [30, 60]]
    assert curves.thinned(curve, trials, most=100)[1].tolist() == trials.tolist()
    assert curves.thinned(np.ones((1, 100)), np.arange(1.0, 101), most=3, log=True)[1].tolist() == [1, 10, 100]


def test_runs_that_never_reach_a_threshold_count_as_the_slowest(made):
    runs = [[9] * (when - 1) + [1] * (11 - when) for when in (2, 3, 4, 5, 6, 11, 11)]
    found = reached(made(a=runs).cells[0], Threshold("x", 1, falling=True))
    assert (found.share.value, found.median.value, found.median.low, found.median.high) == (5 / 7, 5, 2, math.inf)
    assert reached(made(a=runs[3:]).cells[0], Threshold("x", 1, True)).median.value == math.inf


def test_one_lucky_trial_does_not_reach_a_threshold():
    run = np.r_[np.zeros(700), np.ones(300)]
    run[5] = 1
    assert curves.times_to_reach(run[None], np.arange(1.0, 1001), 0.9, falling=False) == [720]


def test_noise_alone_makes_no_dip_and_a_real_dip_is_found():
    noise, trials = np.random.default_rng(3).normal(size=(100, 20, 50)), np.arange(1.0, 51)
    assert np.mean([curves.at_extreme(each, trials, lowest=True) for each in noise]) == pytest.approx(0, abs=0.07)
    assert curves.at_extreme(noise[0] - 9 * (trials == 30), trials, lowest=True) == pytest.approx(noise[0][:, 29] - 9)


def test_runs_are_paired_by_number_when_some_are_lost(made):
    results = made(a=[10, 20, 30, 40], b=[11, 22, 33, 44])
    results.cells[1] = attrs.evolve(results.cells[1], finished=Runs.joined(results.cells[1].finished.parts[2:]))
    assert paired_differences(results, "x")[0].mean == 3.5
