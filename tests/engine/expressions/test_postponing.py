"""A definition that has no value stops the run only where it is read."""

import pytest

import coordtui
from coordtui.engine import InputError

WORLD = """
[agents.crew]
count = 5
definitions.share = "12 / me.load"
definitions.part = "me.load / total_of_large"
[definitions]
large = "[c.load for c in crew if c.load > 3 + trial]"
picked = "choice(large)"
doubled = "2 * picked"
total_of_large = "max(large)"
entry = "sum([1, 2, 3, 4][c.load + j] for c in crew for j in range(5))"
[states]
load = { per = "crew", from = 0, to = 9, start = "me.index" }
[transition]
done = true
[experiment]
runs = 1
trials = 2
"""


def curve(scenario, expression, plain):
    study = scenario(WORLD, set={"metrics.m.last": expression})
    return coordtui.run(study, plain=plain, notify=pytest.fail).cells[0].curves("m")[0].tolist()


@pytest.fixture(params=[True, False], ids=["plain", "compiled"])
def plain(request, monkeypatch):
    monkeypatch.setenv("COORDTUI_COMPILE", "always")
    return request.param


def test_a_guard_where_it_is_read_is_enough(scenario, plain):
    guarded = "(doubled + crew[2].part if large else -1) + 100 * sum(c.share for c in crew if c.load)"
    assert curve(scenario, f"{guarded} + (entry if trial > 9 else 0)", plain) == [2508.5, 2499]


def test_reading_it_stops_the_run_at_its_own_line_with_its_own_value(scenario, plain):
    with pytest.raises(InputError, match=r"(?s)entry: the index 4 is outside.*trial 1"):
        curve(scenario, "entry if trial else 0", plain)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("doubled if trial < 9 else 0", r"picked: choice\(\) has no items"),
        ("sum(c.share for c in crew if c.load < 2)", "share: .*zero"),
    ],
)
def test_a_failure_reaches_whatever_reads_it(scenario, expression, message):
    with pytest.raises(InputError, match=message):
        curve(scenario, expression, True)
