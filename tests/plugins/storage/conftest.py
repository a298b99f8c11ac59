import pytest

import coordtui
from coordtui.engine.running.threads import Threads

GAME = """
title = "Noisy match"

[parameters]
prize = 2
noise = 0.5

[agents.first]
actions.pick = [0, 1]

[agents.second]
actions.pick = [0, 1]

[transition]
done = true

[reward]
all = "prize * (first.pick == second.pick) + normal(0, noise)"

[learner]
alpha = 0.1
epsilon = 0.2

[experiment]
runs = 6
trials = 10

[conditions.calm]

[conditions.eager]
learner.alpha = 0.5

[metrics]
agree = { mean = "first.pick == second.pick" }
"""

PHASES = """
[phases.train]
trials = 12

[phases.test]
after = "train"
trials = 3
learner.learns = false

[phases.swap]
after = "train"
like = "test"
agents.second.from_run = "next"

[phases.cross]
after = "train"
like = "test"
agents.second.from_run = "others"

[phases.again]
after = "cross"
trials = 4

[phases.reversal]
after = "test"
trials = 7
parameters.prize = -2
"""

RULE = '''
from attrs import frozen
from coordtui.engine import Learner, below

CHOICES = 2


def draw(key):
    return below(key, CHOICES)


@frozen
class Coin(Learner):
    """Picks at random."""

    def act(self, tables, turn, rates):
        return draw(turn.key)
'''


@pytest.fixture
def game():
    return GAME


@pytest.fixture
def branching():
    """The game, with three runs of phases that branch and change partners."""
    return GAME.replace("runs = 6", "runs = 3") + PHASES


@pytest.fixture
def rule():
    """The text of a plugin file that offers the learner `coin`."""
    return RULE


@pytest.fixture(autouse=True)
def registry_of_its_own(monkeypatch):
    monkeypatch.setattr("coordtui.engine.registry._added", {})


@pytest.fixture
def play():
    """Runs the game, or another text, plainly."""
    return lambda text=GAME, **options: coordtui.run("game.toml", text=text, **{"plain": True} | options)


@pytest.fixture
def contents():
    """Every file in a folder, with its bytes."""
    return lambda folder: {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def computed(monkeypatch):
    """The cell and number of each run that is really run."""
    seen, work = [], Threads.compute

    def counting(self, batch, kernel):
        seen.extend((batch.cell.label, run) for run in batch.runs)
        return work(self, batch, kernel)

    monkeypatch.setattr(Threads, "compute", counting)
    return seen
