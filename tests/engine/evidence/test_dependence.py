"""Intervals over runs that share ancestors. Each model's true mean and variance have a closed form."""

import math

import numpy as np
import pytest
from scipy import stats

from coordtui.engine.evidence import curves
from coordtui.engine.results.cell_result import CellResult
from coordtui.engine.results.estimates import iqm_of, median_of, share_difference, share_of
from coordtui.engine.results.summary import Means, mean_of
from coordtui.engine.scenario.phases import sources


def line_of(*partners, ancestors=None):
    """Returns a cell, without runs, of the last of some phases that follow a first."""
    document = {"experiment": {"start_from": "saved.npz"} if ancestors else {}, "phase": {"name": "first"}}
    for each in partners:
        document = {"experiment": {}, "phase": {"name": "later", "after": document, "partners": each}}
    return CellResult(None, {"phase": "later"}, document=document | {"replication": {"ancestors": ancestors}})


def units_for(partners, n):
    return line_of(partners).units_of(np.arange(n * (n - 1) if partners == "others" else n))


def outcome(model, units, rng):
    """Returns a value for each run. Its expectation is 0."""
    own, partner = units.T
    skill, convention = rng.normal(size=units.max() + 1), rng.integers(2, size=units.max() + 1)
    if model == "both ancestors":
        return skill[own] + skill[partner]
    if model == "only the pair":
        return (convention[own] == convention[partner]) - 0.5
    return rng.normal(size=len(units))


def covers(estimate, truth=0.0):
    return estimate.low <= truth <= estimate.high


def test_a_run_has_the_ancestors_that_the_engine_gives_it():
    assert units_for("others", 300).tolist() == [list(sources("others", k)) for k in range(300 * 299)]
    assert line_of("next", None).units_of(np.arange(2)).tolist() == [[0, 1], [1, 2]]
    assert line_of("next", "next").units_of(np.arange(2)).tolist() == [[0, 1, 2], [1, 2, 3]]
    assert line_of(None, ancestors=[4, 7]).units_of(np.arange(3)).tolist() == [4, 7, 4]
    assert line_of("next", ancestors=[4, 4, 7]).units_of(np.arange(3)).tolist() == [[4, 4], [4, 7], [7, 4]]


@pytest.mark.parametrize("n", [5, 20, 100])
@pytest.mark.parametrize("partners", ["others", "next"])
@pytest.mark.parametrize("model", ["both ancestors", "only the pair", "nothing shared"])
def test_the_interval_of_a_mean_covers_the_truth_and_is_not_far_too_wide(model, partners, n):
    units, rng = units_for(partners, n), np.random.default_rng(1)
    found = [mean_of(outcome(model, units, rng), units=units) for _ in range(200)]
    assert np.mean([covers(each) for each in found]) >= 0.91
    variance = {
        "both ancestors": 4 / n if partners == "others" else (4 * n - 2) / n**2,
        "only the pair": 0.25 / len(units) * (2 if partners == "others" else 1),
        "nothing shared": 1 / len(units),
    }[model]
    if n > 5:
        assert np.median([each.high - each.value for each in found]) < 1.7 * 1.96 * math.sqrt(variance)


@pytest.mark.parametrize("partners", ["others", "next"])
def test_medians_shares_and_interquartile_means_cover_the_truth(partners):
    units, rng, hits, widths = units_for(partners, 20), np.random.default_rng(2), [], []
    for _ in range(100):
        values = outcome("both ancestors", units, rng)
        rare = share_of(1.0 * (values > 2.5), units=units)
        middles = median_of(values, units=units), iqm_of(values, units=units)
        widths.append([each.high - each.low for each in middles])
        hits.append([covers(rare, stats.norm.sf(2.5 / math.sqrt(2))), *map(covers, middles)])
    assert np.mean(hits, axis=0).min() >= 0.91
    assert np.median(widths, axis=0).max() < 2 * 2 * 1.96 * math.sqrt(4 / 20)  # twice what the mean needs


def test_if_ancestors_add_up_the_interval_is_students_over_the_ancestors():
    skill, units = np.random.default_rng(0).normal(size=300), units_for("others", 300)
    found = mean_of(skill[units].mean(axis=1), units=units)
    assert (found.low, found.high, found.runs) == pytest.approx(
        (*stats.ttest_1samp(skill, 0).confidence_interval(), 300)
    )


def test_runs_that_all_share_an_ancestor_have_no_interval():
    for units in (units_for("others", 2), line_of("next", ancestors=[3]).units_of(np.arange(20))):
        for statistic in (mean_of, median_of, iqm_of, share_of):
            assert statistic(np.arange(len(units)) % 2.0, units=units).low == -math.inf


def test_a_share_of_none_rests_on_the_pairs_that_have_no_ancestor_in_common():
    assert share_of(np.zeros(380), units=units_for("others", 20)).high == pytest.approx(1 - 0.025 ** (1 / 10))


def test_batches_and_missing_values_change_nothing():
    units = units_for("others", 8)
    values = outcome("both ancestors", units, np.random.default_rng(0))
    values[(units == 7).any(axis=1)] = np.nan
    means = Means(1)
    for part in np.array_split(np.arange(56), 5):
        means.add(values[part, None], units[part])
    whole = mean_of(values[:42], units=units[:42])
    assert (means.count[0], means.margin()[0]) == pytest.approx((7, whole.high - whole.value))


def test_an_ancestors_noise_makes_no_dip():
    rng, units, trials = np.random.default_rng(0), units_for("others", 12), np.arange(1.0, 51)
    dips = [curves.at_extreme(rng.normal(size=(12, 50))[units].sum(1), trials, True, units).mean() for _ in range(50)]
    assert np.mean(dips) == pytest.approx(0, abs=0.2)


def test_the_interquartile_mean_resamples_units_and_is_seeded():
    values = np.array([-900.0, 1, 2, 3, 4, 5, 6, 900])
    found = iqm_of(values)
    assert found.value == 3.5
    assert iqm_of(values.repeat(50), units=np.arange(8).repeat(50)) == found
    spread = iqm_of(stats.norm.ppf((np.arange(400) + 0.5) / 400))
    assert spread.high == pytest.approx(1.96 * math.sqrt(1.195 / 400), rel=0.06)  # its variance is 1.195 / n
    assert [iqm_of(np.arange(float(n))).low > -math.inf for n in (0, 1, 4, 5)] == [False, False, False, True]


def test_two_shares_that_agree_in_every_run_may_still_differ():
    found = share_difference(np.zeros(20))
    assert (found.low, found.high) == pytest.approx((0.025**0.05 - 1, 1 - 0.025**0.05))
