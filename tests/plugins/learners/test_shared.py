"""Members that share tables keep to themselves what concerns only their own next step."""

from pathlib import Path

import numpy as np
import pytest

import coordtui
from coordtui.engine import Run, registry

CREW = """
agents.crew = { count = 5, actions.go = [0, 1, 2] }
reward.crew = "me.go"
learner.shared = true
experiment = { runs = 1, trials = 1, max_steps = 2 }
"""


TABULAR = [
    plugin.name for plugin in registry.plugins("learner") if plugin.name not in ("fixed", "random", "actor-critic")
]


@pytest.mark.parametrize("use", TABULAR)
def test_members_that_share_find_the_best_action(scenario, use):
    changes = {"learner.use": use, "experiment": {"trials": 60, "evaluate_every": 60}, "learner.gamma": 0}
    if use not in ("lenient", "roth-erev", "bush-mosteller"):
        changes |= {"learner.epsilon": 1}
    if use in ("vdn", "centralised"):
        changes |= {"agents.crew.count": 2, "learner.alpha": 0.5}
    run = Run(scenario(CREW, set=changes).cells[0])
    run.run_until()
    assert set(run.evaluate("[c.go for c in crew]")) == {2}


def test_each_sarsa_member_takes_the_action_that_it_counted_on(scenario):
    """Action 0 is best as all look ahead, and their updates then make it the worst."""
    changes = {"learner": {"use": "sarsa", "alpha": 1, "initial": "me.go == 0"}, "reward.crew": -9}
    run = Run(scenario(CREW, set=changes).cells[0])
    run.run_until()
    assert run.evaluate("[c.go for c in crew]") == [0] * 5


def test_each_lenient_member_looks_ahead_through_its_own_mask(scenario):
    changes = {"agents.crew": {"count": 2, "legal": "me.go == me.index"}}
    changes |= {"learner": {"use": "lenient", "tau": 1, "delta": "0.5 ** me.index", "max_temperature": 8}}
    run = Run(scenario(CREW, set=changes).cells[0])
    run.run_until()
    assert run.learners[0].tables["temperatures"].ravel().tolist() == [8, 2, 8]


def test_a_file_that_holds_the_promises_of_sarsa_starts_a_run():
    path = Path(__file__).with_name("sarsa_with_promises.npz")
    changes = {"learner.use": "sarsa", "experiment.start_from": str(path)}
    run = Run(coordtui.load("boutilier", conditions="independent", set=changes).cells[0])
    with np.load(path) as saved:
        assert saved["0/first/promise"].shape == (1, 6, 2)
        assert run.learners[0].tables["values"].tolist() == saved["0/first/values"].tolist()
