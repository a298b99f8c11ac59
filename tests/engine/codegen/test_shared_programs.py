"""Cells that differ only in values share one program, and each still gives its own numbers."""

from itertools import count

import pytest

import coordtui
from coordtui.engine.codegen import program
from coordtui.engine.codegen.program import program_of
from coordtui.engine.running.run import Run

ONE_CHOICE = """
parameters = { prize = 1, bonus = [0, 0], n = 2, mood = "calm" }
agents.one.actions.go = [1]
transition.done = true
reward.all = "prize + bonus[one.go]"
learner = { use = "q", alpha = 1, initial = 0 }
experiment = { runs = 1, trials = 2 }
metrics.luck.last = "normal(0, 1)"
"""
_fresh = count()


@pytest.fixture
def generated(monkeypatch):
    """Returns a list that gains an entry whenever source is generated."""
    calls, generate = [], program.generate
    monkeypatch.setattr(program, "generate", lambda *given, **named: calls.append(1) or generate(*given, **named))
    return calls


@pytest.fixture
def unseen(scenario):
    """Loads the scenario with a metric of a new name, so that no earlier test has generated its program."""
    return lambda **options: scenario(ONE_CHOICE + f'metrics.m{next(_fresh)}.last = "1"', **options)


def finished(cell):
    run = Run(cell)
    run.run_until()
    return run


def test_a_sweep_of_1000_cells_generates_its_source_once(unseen, generated):
    sweep = {
        "prize": [-3, 0, 0.5, 1, 40],
        "bonus": [[0, 0], [9, 1], [0, 2.5], [1, -7], [0.5, 10**6]],
        "learner.alpha": [0, 0.25, 0.5, 1],
        "learner.initial": [0, -2, 0.5, 8, 100],
        "experiment.seed": [0, 1],
    }
    cells = unseen(sweep=sweep).cells
    assert len(cells) == 1000
    luck = {0: set(), 1: set()}
    for cell in cells:
        prize, bonus, alpha, initial, seed = (cell.settings[key] for key in sweep)
        run, reward = finished(cell), prize + bonus[1]
        assert run.curves()["return"].tolist() == [reward, reward]
        assert run.learners[0].tables["values"].item() == pytest.approx(reward + (1 - alpha) ** 2 * (initial - reward))
        luck[seed].add(run.finals()["luck"])
    assert len(luck[0]) == len(luck[1]) == 1 and luck[0] != luck[1]
    assert len(generated) == 1


def test_compiled_cells_that_share_a_program_keep_their_own_values(scenario):
    study = scenario(ONE_CHOICE, sweep={"prize": [1, 2.5], "bonus": [[0, 10], [0, 20]]})
    results = coordtui.run(study, notify=pytest.fail)
    assert [cell.final("return")[0] for cell in results.cells] == [11, 12.5, 21, 22.5]


@pytest.mark.parametrize(
    ("changes", "swept", "returns"),
    [
        ({"agents.one.actions.go": {"from": "n", "to": "n"}, "reward.all": "prize * one.go"}, {"n": [2, 3]}, [2, 3]),
        ({"reward.all": "prize * sum(k for k in range(n))"}, {"n": [3, 5]}, [3, 10]),
        ({"agents.one.count": "n", "reward.all": "prize * sum(c.go for c in one)"}, {"n": [2, 7]}, [2, 7]),
        ({"reward.all": "prize * (4 if mood == 'calm' else 6)"}, {"mood": ["calm", "wild"]}, [4, 6]),
        ({"reward.all": "prize * sum(bonus)"}, {"bonus": [[1, 2], [1, 2, 3]]}, [3, 6]),
    ],
    ids=["a domain", "a range", "a population", "a word", "the length of a list"],
)
def test_a_value_that_sizes_something_has_its_own_program(unseen, generated, changes, swept, returns):
    cells = unseen(set=changes, sweep={"prize": [1, 10]} | swept).cells
    cells = sorted(cells, key=lambda cell: cell.settings["prize"])
    assert [finished(cell).finals()["return"] for cell in cells] == [*returns, *(10 * x for x in returns)]
    programs = [program_of(cell) for cell in cells]
    assert programs[0] is programs[2] and programs[1] is programs[3]
    assert len(generated) == 2
