"""What is remembered, or left out, only to save time must never change a number."""

import math

import numpy as np
import pytest

import coordtui
from coordtui.engine.codegen import remembering
from coordtui.engine.running.run import Run

BANDIT = """
parameters.k = 0.5
agents.one.actions.go = [0]
reward.all = 1
learner = { use = "q", gamma = 0 }
experiment = { runs = 1, trials = 8, max_steps = 2 }
"""


@pytest.mark.parametrize(
    ("counter", "counts"),
    [("total_steps", range(16)), ("trial", [step // 2 for step in range(16)]), ("visits", range(1, 17))],
)
def test_a_schedule_is_right_in_later_runs_in_other_cells_and_past_its_table(scenario, monkeypatch, counter, counts):
    monkeypatch.setattr(remembering, "MOST_COUNTS", 5)
    alpha = f"0.3 * exp(-k * {counter}) * ({counter} != 2)"
    study = scenario(BANDIT, set={"learner.alpha": alpha}, sweep={"k": [0.5, 0.1]})
    run = Run(study.cells[0])
    assert "known_alpha" in run.program.source
    for cell, k in zip(study.cells, [0.5, 0.1], strict=True):
        run.change_cell(cell)
        for number in range(2):
            run.restart(number)
            run.run_until()
            unlearned = math.prod(1 - 0.3 * math.exp(-k * count) * (count != 2) for count in counts)
            assert run.learners[0].tables["values"].item() == pytest.approx(1 - unlearned, rel=1e-12)


def test_a_remembered_schedule_that_leaves_its_limits_stops_the_run(scenario):
    with pytest.raises(coordtui.InputError, match=r"(?s)epsilon: must be from 0 to 1.*step 1 of trial 2"):
        coordtui.run(scenario(BANDIT, set={"learner.epsilon": "0.1 * exp(k * total_steps)"}), plain=True)


def test_the_table_of_a_schedule_is_not_counted_as_memory_that_a_run_needs(scenario):
    (cell,) = scenario(BANDIT, set={"learner.epsilon": "exp(-total_steps)"}).cells
    assert Run(cell).program.bytes(cell.scenario) < 10_000


def test_tables_that_are_replaced_forget_the_runner_up_of_the_old_ones(scenario):
    changes = {"agents.one.actions.go": list(range(9)), "reward.all": -1, "learner.alpha": 0.5}
    run = Run(scenario(BANDIT, set=changes | {"experiment.trials": 20}).cells[0])
    run.run_until(10)
    (learner,) = run.learners
    assert set(learner.tables) == {"values", "best", "ties"}
    run.inherit_tables(learner, {"values": np.array([9.0, 8, 0, 0, 0, 0, 0, 0, 0]), "best": 9.0, "ties": 1})
    run.run_until(11)
    assert learner.tables["values"][0, 0, :2].tolist() == [4, 3.5]


CROWD = """
parameters.weights = [3, 0, 2, 0, 0, 1]
agents.crowd = { count = 40, actions.go = [0] }
states.x = { from = 0, to = 7, start = 0 }
transition.x = "x + 1"
reward.all = 0
learner.use = "random"
experiment = { runs = 1, trials = 2, max_steps = 5 }
"""


def measured(scenario, expression, **changes):
    """Returns the expression's value for each x from 0 to 4. The second trial looks up what the first worked out."""
    trace = {"use": "trace", "of": expression, "steps": 5}
    (cell,) = coordtui.run(scenario(CROWD, set={"metrics.m": trace, **changes}), plain=True).cells
    return [cell.final(f"m.0.{step}")[0] for step in range(5)]


def test_a_filter_that_indexes_a_list_is_remembered_and_still_fails_past_its_end(scenario):
    total = "sum(1 for c in crowd if weights[c.index % 2 + x] > 0)"
    assert measured(scenario, total) == [20, 20, 20, 0, 20]
    with pytest.raises(coordtui.InputError, match="step 5 of trial 0"):
        measured(scenario, total, **{"experiment.max_steps": 6})


def test_any_does_not_reach_a_filter_that_would_fail_after_its_answer(scenario):
    assert measured(scenario, "any(c.index >= 0 for c in crowd if weights[c.index + x] > 0)") == [1] * 5


def test_a_function_of_a_count_is_looked_up_by_the_count(scenario):
    found = measured(scenario, "exp(sum(c.go + c.index < x for c in crowd) - 2)")
    assert found == pytest.approx([math.exp(x - 2) for x in range(5)])


@pytest.mark.parametrize("offset", [-9, -8, -3, 0, 5, 8, 9])
def test_a_remainder_is_pythons_within_a_lap_and_beyond_it(scenario, offset):
    assert measured(scenario, f"(x + {offset}) % 8") == [(x + offset) % 8 for x in range(5)]
