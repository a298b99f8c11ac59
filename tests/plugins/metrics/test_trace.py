from math import isnan

import numpy as np
import pytest

import coordtui
from coordtui.engine import Window
from coordtui.plugins.metrics.trace import Trace

FIRMS = """
agents.firm = { count = 2, actions.price = [1, 2, 3], actions.mood = ["glad", "sad"] }
reward.all = 0
learner = { use = "fixed", action = { price = "2 + me.index", mood = "'glad'" } }
experiment = { runs = 1, max_steps = 3 }
phases.train.trials = 4
[phases.cut]
after = "train"
trials = 1
agents.firm.forced = { when = "step == 1 and me.index == 0", price = "1" }
"""


@pytest.mark.parametrize("plain", [True, False])
def test_a_phase_of_one_trial_gives_each_stream_at_each_step(scenario, plain):
    text = FIRMS + 'metrics.prices = { use = "trace", of = "[f.price for f in firm]", steps = 4 }'
    cut = coordtui.run(scenario(text), plain=plain).cells[1]
    found = [[cut.final(f"prices.{firm}.{step}")[0] for step in range(4)] for firm in range(2)]
    np.testing.assert_array_equal(found, [[2, 1, 2, np.nan], [3, 3, 3, np.nan]])


def test_a_step_is_averaged_over_the_trials_that_reached_it():
    window = Window({"of": np.array([[1.0], [3], [10], [7], [8], [20]])}, np.array([1, 3, 3, 3, 4, 4]), 0)
    assert Trace("x", steps=2).measure(window) == {"0.0": 4, "0.1": 15}
    longer = Trace("x", steps=4).measure(window)
    assert longer["0.2"] == 7
    assert isnan(longer["0.3"])


@pytest.mark.parametrize(
    ("settings", "reason"),
    [('of = "firm[0].mood"', "words, which have no mean"), ("of = []", "at least one"), ('of = "1", steps = 0', "1")],
)
def test_what_cannot_be_traced_is_refused(scenario, settings, reason):
    with pytest.raises(coordtui.InputError, match=reason):
        coordtui.run(scenario(f'{FIRMS}metrics.m = {{ use = "trace", {settings} }}'), plain=True)
