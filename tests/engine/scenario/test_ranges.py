import numpy as np
import pytest

from coordtui import InputError
from coordtui.engine.scenario import parse_sweep

GAME = """
parameters = { x = 1, y = 1 }
agents.a = { count = 2, actions.move = { from = 0, to = 3 } }
reward.all = "x + y"
"""


@pytest.fixture
def swept(scenario):
    """Returns the settings of each cell, as a tuple."""
    return lambda text="", **options: [tuple(c.settings.values()) for c in scenario(GAME + text, **options).cells]


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("from = 0.025, to = 0.1, count = 4", "0.025 0.05 0.075 0.1"),
        ("from = 0.1, to = 0.3, step = 0.1", "0.1 0.2 0.3"),
        ("from = 0.3, to = -0.1, count = 5", "0.3 0.2 0.1 0.0 -0.1"),
        ("from = 5, to = 12, step = 3", "5 8 11"),
        ("from = 3, to = 1, step = -1", "3 2 1"),
        ("from = 10, to = 40, count = 4", "10 20 30 40"),
        ("from = 0, to = 1, count = 3", "0.0 0.5 1.0"),
        ("from = 10, to = 100, count = 3, log = true", "10 32 100"),
        ("from = 1e-4, to = 1e-2, count = 3, log = true", "0.0001 0.001 0.01"),
        ("from = 1, to = 1000, step = 10, log = true", "1 10 100 1000"),
        ("from = 1.0, to = 0.25, step = 2, log = true", "1.0 0.5 0.25"),
    ],
)
def test_a_range_has_short_values_wherever_it_is_written(swept, written, printed):
    in_file = swept(f"sweep.x = {{ {written} }}")
    assert " ".join(str(x) for (x,) in in_file) == printed
    assert swept(sweep=parse_sweep([f"x={{{written}}}"], "--sweep")) == in_file


def test_a_range_from_python_or_among_other_values(swept):
    assert swept(sweep={"x": {"from": np.int64(1), "to": 3, "step": 2}}) == [(1,), (3,)]
    assert swept(sweep=parse_sweep(["x=0,{from=.5,to=1,count=2}"], "--sweep")) == [(0,), (0.5,), (1,)]


def test_dotted_keys_and_domains_are_not_ranges(swept):
    assert swept("sweep.agents.a.count = [2, 3]\nsweep.agents.a.actions.move.to = [4]") == [(4, 2), (4, 3)]
    domain = {"from": 0, "to": 4, "step": 2}
    assert swept(sweep={"agents.a.actions.move": [domain]}) == [(domain,)]
    assert swept("sweep.learner.alpha = { from = 0.1, to = 0.2, count = 2 }") == [(0.1,), (0.2,)]


def test_an_overlay_replaces_a_range_or_changes_its_spacing(swept):
    text = "sweep.x = { from = 1, to = 100, count = 3, log = true }\n"
    assert swept(text + "conditions.c.sweep.x = { from = 1, to = 3, step = 1 }") == [(1,), (2,), (3,)]
    assert swept(text + "conditions.c.sweep.x.step = 100") == [(1,), (100,)]
    assert swept(text, set={"sweep.x.count": 2}) == [(1,), (100,)]
    assert swept(text, set={"x": 7}) == [()]


def test_a_larger_random_search_keeps_the_earlier_points(swept):
    def points(size, seed=1):
        ends = {"from": [1, 1e-4], "to": [3, 1.0], "log": [False, True]}
        return swept(sweep={"x,y": {"random": size, "seed": seed, **ends}})

    many = points(150)
    assert len(set(many)) == 150
    assert points(5) == many[:5] != points(5, seed=2)
    whole, logarithmic = np.transpose(many)
    assert np.bincount(whole.astype(int))[1:] == pytest.approx([50, 50, 50], abs=15)
    assert np.mean(logarithmic < 1e-2) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("from = 0, to = 1, cont = 3", r':5:\d+: .*Did you mean "count"'),
        ("from = 0, to = 1", "just one of count, step and random"),
        ("random = 5", "needs from, to"),
        ("from = 0, to = 1, count = 3, log = true", "above 0"),
        ("from = 0, to = inf, count = 3", "finite"),
        ("from = 0, to = 1, step = 0", "other than 0"),
        ("from = 0, to = 1, step = -1", "leads away"),
        ("from = 0, to = 1, random = 20", "only 2 different values.*1.0"),
        ("from = 0, to = 1, step = 1e-300", "at most 100,000"),
        ("from = 1, to = 2, step = 1.0000000001, log = true", "at most 100,000"),
        ("from = 0.0, to = 1, random = 1000000000000", "at most 100,000"),
    ],
)
def test_a_wrong_range_is_refused(swept, written, message):
    with pytest.raises(InputError, match=message):
        swept(f"sweep.x = {{ {written} }}")
