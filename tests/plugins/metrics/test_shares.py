from math import isnan

import numpy as np
import pytest

import coordtui
from coordtui.engine import Window
from coordtui.plugins.metrics.participation import Participation
from coordtui.plugins.metrics.shares import Shares

# Each member of a 2x3 grid says "up" until the step that is its column, and "down" from then on.
GRID = """
agents.cell = { grid = [2, 3], actions.push = ["up", "down", "still"] }
reward.all = 0
learner = { use = "fixed", action = "'down' if step >= me.col else 'up'" }
experiment = { runs = 1, trials = 2, max_steps = 4 }
[metrics]
"""
PUSHES = 'use = "shares", of = "[c.push for c in cell]"'


@pytest.fixture
def measure(scenario):
    def measure(settings):
        (cell,) = coordtui.run(scenario(f"{GRID}m = {{ {settings} }}"), plain=True).cells
        return {name[2:]: cell.final(name)[0] for name in cell.metrics if name.startswith("m.")}

    return measure


def test_an_action_that_nobody_takes_has_a_share_of_zero(measure):
    assert measure(PUSHES) == {"up": 0.25, "down": 0.75, "still": 0}


def test_categories_may_be_words_or_named_numbers(measure):
    words = measure(f"""{PUSHES}, by = "['first' if c.col == 0 else 'rest' for c in cell]" """)
    numbers = measure(f'{PUSHES}, by = "[c.col > 0 for c in cell]", categories = ["first", "rest", "none"]')
    assert (words["first.down"], words["rest.down"], words["rest.up"]) == (1, 5 / 8, 3 / 8)
    assert words.items() <= numbers.items()
    assert isnan(numbers["none.up"])


def test_numbers_that_are_not_listed_still_count_in_the_whole(measure):
    assert measure('use = "shares", of = "step / 2", values = [0.5, 9]') == {"0.5": 0.25, "9": 0}


def test_a_sensor_that_has_read_nothing_yet_has_a_share_for_that(scenario):
    text = 'observations.cell.sensors.echo = { values = ["up", "down", "still"], value = "me.push" }' + GRID
    (cell,) = coordtui.run(scenario(text + 'm = { shares = "cell[0, 0].echo" }'), plain=True).cells
    assert (cell.final("m.nothing yet")[0], cell.final("m.down")[0]) == (0.25, 0.75)


def test_a_long_trial_counts_no_more_than_a_short_one():
    window = Window({"of": np.array([[1.0], [0], [0], [0]])}, np.array([1, 3, 3, 3]), 0)
    assert Shares("x", values=[1]).measure(window) == {"1": 0.5}
    assert Participation("x", along=2).measure(window) == {"0": 0.5, "step0.0": 0.5, "step1.0": 0}


def test_columns_with_different_words_are_counted_by_word():
    window = Window({"of": np.array([[0.0, 0], [1, 0]])}, np.array([0, 0]), 0, {"of": [("a", "b"), ("b", "c")]})
    assert Shares(["x", "y"]).measure(window) == {"a": 0.25, "b": 0.75, "c": 0}


def test_participation_over_a_trial_and_along_it(measure):
    found = measure("""use = "participation", of = "[c.push == 'down' for c in cell]", cols = 3, along = 5""")
    assert [found[f"1.{col}"] for col in range(3)] == [1, 0.75, 0.5]
    assert [found[f"step{step}.0.2"] for step in range(4)] == [0, 0, 1, 1]
    assert isnan(found["step4.0.2"])


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ('use = "shares", of = "step"', "list those to report"),
        ('use = "shares", of = [], values = [1]', "at least one"),
        ('use = "shares", of = ["step", "cell[0].push"]', "all words or all numbers"),
        (f'{PUSHES}, by = "step"', "its own name"),
        (f'{PUSHES}, by = "step", categories = ["a", "b"]', "by gave 2"),
        (f'{PUSHES}, by = ["0", "1"], categories = ["a", "b"]', "as many or one"),
        ('use = "participation", of = "[1 for c in cell]", cols = 4', "rows of 4"),
        ('use = "participation", of = "[c.push for c in cell]"', "words"),
    ],
)
def test_settings_that_do_not_fit_the_streams_are_refused(measure, settings, reason):
    with pytest.raises(coordtui.InputError, match=reason):
        measure(settings)
