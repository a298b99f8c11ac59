"""Runs that end early, and metrics that are taken seldom."""

import pytest

import coordtui
from coordtui.engine.replaying import outlier

COUNTING = """
[agents.a]
[transition]
done = "step == 1"
[experiment]
runs = 1
trials = 10
final = 4
[metrics]
t = { last = "trial" }
"""


def cell_of(scenario, plain=True, **changes):
    return coordtui.run(scenario(COUNTING, set=changes), plain=plain).cells[0]


@pytest.mark.parametrize("plain", [True, False])
def test_a_curve_keeps_its_last_value_once_until_holds(scenario, plain):
    cell = cell_of(scenario, plain, **{"experiment.until": "trial == 7"})
    assert cell.curves("t").tolist() == [[0, 1, 2, 3, 4, 5, 6, 7, 7, 7]]
    assert cell.curves("ended").tolist() == [[0] * 7 + [1] * 3]
    assert [cell.final(name)[0] for name in ("t", "ended", "trials_played")] == [(6 + 7 * 3) / 4, 1, 8]


def test_a_point_that_the_end_falls_in_is_filled_up(scenario):
    cell = cell_of(scenario, **{"experiment.until": "trial == 4", "experiment.record": 3})
    assert cell.curves("t")[0].tolist() == pytest.approx([1, 11 / 3, 4, 4])


def test_a_run_that_never_ends_says_so(scenario):
    cell = cell_of(scenario, **{"experiment.until": "trial > 99"})
    assert [cell.final(name)[0] for name in ("ended", "trials_played")] == [0, 10]


def test_an_outlier_can_be_chosen_by_when_it_ended(scenario):
    study = scenario(COUNTING, set={"experiment.until": "chance(0.3)", "experiment.runs": 8})
    _, cell, run = outlier(study, "trials_played", highest=True, plain=True)
    assert cell.final("trials_played")[run] == max(cell.final("trials_played")) > min(cell.final("trials_played"))


def test_until_is_judged_in_reported_trials(scenario):
    cell = cell_of(scenario, **{"experiment.until": "trial >= 3", "experiment.evaluate_every": 3})
    assert cell.curves("t").tolist() == [[2, 5, 5]]


def test_the_last_window_is_whole_and_is_kept(scenario):
    shares = {"use": "shares", "of": "trial % 3 == 0", "values": [1], "window": 2}
    cell = cell_of(scenario, **{"experiment.until": "trial == 4", "metrics.s": shares})
    assert cell.curves("s.1").tolist() == [[0.5, 0.5, 0.5, 0.5, 0.5]]


def test_a_last_metric_is_evaluated_only_at_the_end(scenario):
    assert cell_of(scenario, **{"metrics.m.last": "1 / step"}).final("m") == [1]


def test_a_metric_holds_its_value_between_the_trials_in_which_it_is_taken(scenario):
    changes = {"metrics.t.every": 4, "metrics.s": {"sum": "trial / (trial % 4 != 2)", "every": 4}}
    cell = cell_of(scenario, **changes)
    assert cell.curves("t").tolist() == [[0, 0, 0, 0, 4, 4, 4, 4, 8, 9]]
    assert cell.curves("s").tolist() == [[0, 0, 0, 0, 8, 8, 8, 8, 16, 18]]
    assert cell_of(scenario, **changes, **{"experiment.until": "trial == 5"}).final("t") == [5]


def test_a_window_holds_only_the_trials_that_are_taken(scenario):
    shares = {"use": "shares", "of": "trial % 2", "values": [0], "window": 5, "every": 2}
    assert cell_of(scenario, **{"metrics.s": shares}).curves("s.0").tolist() == [[1, 1]]
