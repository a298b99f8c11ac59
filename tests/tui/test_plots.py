"""What the figures show, whoever draws them."""

import numpy as np
import pytest

import coordtui
from coordtui.tui.plots.cross_play import cross_play, is_cross_play
from coordtui.tui.plots.curves import along_steps, along_trials
from coordtui.tui.plots.heat_maps import SweptAxis, grids, heat_map, two_way
from coordtui.tui.plots.timelines import Span, branches, end_to_end
from coordtui.tui.plots.traces import is_trace, trace_of

# Each run gives its two agents a number of their own, which they keep.
PAIRS = """
parameters = { a = 1, b = 1 }
agents = { first.actions.x = [0, 1], second.actions.x = [0, 1] }
states.mine = { per = "first", from = 0, to = 999, keep = true }
states.yours = { per = "second", from = 0, to = 999, keep = true }
transition.done = "step == 2"
experiment.runs = 3
[metrics]
mine.last = "first.mine"
yours.last = "second.yours"
both.last = "1000 * first.mine + second.yours"
[phases]
train.trials = 4
changed = { after = "train", trials = 2, learner.learns = false, parameters.a = 2 }
test = { after = "train", trials = 2, learner.learns = false }
cross = { after = "train", like = "test", trials = 1, agents.second.from_run = "others" }
probe = { after = "test", trials = 1, metrics.path = { use = "trace", of = ["step", "10 * step"] } }
"""
COUNTER = """
parameters = { a = 1, b = 1, c = 0 }
agents.one.actions.x = [0, 1]
transition.done = "step == trial"
metrics = { count.last = "trial", product.last = "a * b + c" }
experiment = { runs = 2, trials = 4 }
"""


@pytest.fixture(scope="module")
def phases():
    return {cell.phase: cell for cell in coordtui.run(coordtui.load("pairs.toml", text=PAIRS), plain=True)}


@pytest.fixture
def cells(scenario):
    return lambda text, **options: coordtui.run(scenario(text, **options), plain=True).cells


def test_each_branch_is_a_line_from_the_first_phase(phases):
    def names(cells):
        return [[cell.phase for cell in line] for line in branches(cells)]

    assert names(list(phases.values())) == [["train", "changed"], ["train", "cross"], ["train", "test", "probe"]]
    assert names([phases["train"], phases["probe"]]) == [["train", "probe"]]


def test_conditions_share_the_boundaries_of_the_longest():
    lengths = [("train", 30), ("test", 5), ("train", 70), ("test", 5)]
    assert end_to_end(lengths) == [Span("train", 0, 70), Span("test", 70, 5)]


def test_a_curve_stops_with_the_longest_run(cells):
    (cell,) = cells(COUNTER, set={"experiment.until": "trial == 2"}, trials=1000)
    points, trials = along_trials(cell, "count", 100)
    assert (points[0].tolist(), trials.tolist()) == ([0, 1, 2], [1, 2, 3])
    points, steps = along_steps(cell, "count", 100)
    assert (points[0].tolist(), steps.tolist()) == ([0, 1, 1, 2, 2, 2], [1, 2, 3, 4, 5, 6])


def test_along_steps_each_step_has_the_value_of_its_trial(cells):
    points, steps = along_steps(cells(COUNTER)[0], "count", 2)  # the steps are of trials 0 1 1 2 2, 2 3 3 3 3
    assert steps.tolist() == [5, 10]
    assert points[0] == pytest.approx([6 / 5, 14 / 5])


def test_the_steps_of_unreported_trials_must_have_been_counted(cells):
    with pytest.raises(coordtui.InputError, match='last = "total_steps"'):
        along_steps(cells(COUNTER, set={"experiment.evaluate_every": 2})[0], "count", 2)
    (cell,) = cells(COUNTER, set={"experiment.evaluate_every": 2, "metrics.taken.last": "total_steps"})
    assert along_steps(cell, "count", 2)[1].tolist() == [2, 4]  # the learning trials have 1 and 3 steps


def test_a_trace_stops_at_the_last_step_that_was_reached(phases):
    trace = trace_of(phases["probe"], "path")
    assert (trace.streams, trace.middle.tolist()) == (["step", "10 * step"], [[0, 1, 2], [0, 10, 20]])
    assert np.isnan(trace.low).all()  # three runs that agree give no interval
    assert [is_trace(phases[name], "path") for name in ("probe", "test")] == [True, False]


def test_cross_play_has_a_row_for_each_run_and_a_column_for_its_partner(phases):
    mine, yours = phases["train"].final("mine"), phases["train"].final("yours")
    found = cross_play(phases["cross"], "both", list(phases.values()))
    np.testing.assert_array_equal(found.values, 1000 * mine[:, None] + yours)
    assert (found.partners, found.self_play.phase) == (["second"], "test")
    assert [name for name, cell in phases.items() if is_cross_play(cell)] == ["cross"]


def test_a_phase_in_another_world_gives_no_diagonal(phases):
    found = cross_play(phases["cross"], "both", [phases[name] for name in ("train", "changed", "cross")])
    np.testing.assert_array_equal(np.isnan(found.values), np.eye(3, dtype=bool))


def test_a_heat_map_for_each_value_of_a_third_key(cells):
    found = cells(COUNTER, sweep={"c": [0, 100], "a": [4, 1, 2], "b": [1, 2, 3]}, runs=1)
    assert two_way(found) == ("a", "b")
    first, second = (heat_map(grid, "product", "a", "b") for grid in grids(found, "a", "b"))
    assert first.values.tolist() == (second.values - 100).tolist() == [[1, 2, 4], [2, 4, 8], [3, 6, 12]]
    assert (first.x.logarithmic, first.y.logarithmic) == (True, False)


def test_keys_that_move_together_are_one_way_of_a_sweep(cells):
    assert two_way(cells(COUNTER, sweep={"a,b": [[1, 2], [3, 4]]}, runs=1)) is None
    found = cells(COUNTER, sweep={"a,c": [[1, 2], [3, 4]], "b": [1, 2]}, runs=1)
    assert len(grids(found, *two_way(found))) == 1


@pytest.mark.parametrize(
    ("values", "logarithmic"),
    [([1e-6, 3.16e-6, 1e-5], True), ([1e-9, 2e-9, 3e-9], False), ([100, 101, 102], False), ([0, 1, 10], False)],
)
def test_a_logarithmic_axis_is_known_by_its_values(values, logarithmic):
    assert SweptAxis.of("beta", values).logarithmic == logarithmic
