"""Which runs are computed, and in which order."""

import pytest

from coordtui.engine.running.plan import gaps
from coordtui.engine.running.scheduler import Stopped, schedule
from coordtui.engine.running.threads import Threads

PRIZE = """
parameters.prize = 1
agents.one = {}
transition.done = true
reward.all = "prize"
experiment = { runs = 30, trials = 1 }
"""


@pytest.fixture
def cells(scenario):
    return scenario(PRIZE, sweep={"prize": [1, 2]}).cells


@pytest.fixture
def threads():
    with Threads(plain=True) as threads:
        yield threads


def runs_in(batches):
    """Yields each run as its return, which tells its cell, and its number."""
    for cell, runs in batches:
        assert set(runs.final["return"]) == {cell.settings["prize"]}
        yield from ((cell.settings["prize"], number) for number in runs.numbers.tolist())


def test_only_the_wanted_runs_are_computed_one_cell_after_another(cells, threads):
    wanted = [(cells[0], range(2)), (cells[0], range(5, 7)), (cells[1], range(0)), (cells[1], range(3, 5))]
    assert list(runs_in(schedule(threads, wanted))) == [(1, 0), (1, 1), (1, 5), (1, 6), (2, 3), (2, 4)]


def test_cells_that_are_ready_take_turns(cells, threads):
    found = list(runs_in(schedule(threads, [(cell, range(30)) for cell in cells], ready=lambda cell: True)))
    assert found[:2] == [(1, 0), (2, 0)]
    for prize in (1, 2):
        assert [number for its, number in found if its == prize] == list(range(30))


def test_a_cell_waits_until_it_is_ready(cells, threads):
    found = []

    def ready(cell):
        return cell is cells[1] or len(found) >= 30

    for run in runs_in(schedule(threads, [(cell, range(30)) for cell in cells], ready)):
        found.append(run)
    assert found == [(prize, number) for prize in (2, 1) for number in range(30)]


def test_waiting_for_a_cell_can_be_called_off(cells, threads):
    threads.stop.set()
    with pytest.raises(Stopped):
        next(schedule(threads, [(cells[0], range(3))], ready=lambda cell: False))


def test_gaps_are_the_runs_that_are_not_done():
    assert list(gaps([range(2, 4), range(4, 5), range(7, 8)], 10)) == [range(2), range(5, 7), range(8, 10)]
    assert list(gaps([range(12)], 10)) == []
