"""The conformance kit on learners with arrays, features, trial hooks, a team pass and Python objects."""

import threading
from typing import ClassVar

import numpy as np
import pytest
from attrs import frozen

import coordtui
from coordtui.engine import Array, Learner, checks, legal_mask, one_hot, one_hot_size, random_action, registry
from coordtui.engine.authoring.conformance import short_runs
from coordtui.tui.cli import main


@pytest.fixture(autouse=True)
def small_and_apart(monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    monkeypatch.setattr(short_runs.short_run, "__defaults__", (None, 100))


@frozen
class Sound(Learner):
    sees_features: ClassVar[bool] = True
    sees_state: ClassVar[bool] = True

    def tables(self, task):
        return {
            "sums": Array(len(task.features) + 1),
            "steps": Array(per="member", kept=False),
            "trials": Array(1, per="population"),
        }

    def initialise(self, tables, turn):
        tables.sums[turn.owner, -1] = self.task.actions

    def begin_trial(self, tables, turn, rates):
        tables.steps[turn.member] = 0

    def act(self, tables, turn, rates):
        tables.steps[turn.member] += 1
        return random_action(tables, turn.key)

    def probability(self, tables, turn, rates, action):
        return legal_mask(tables)[action] / legal_mask(tables).sum()

    def contribute(self, tables, experience, rates):
        return tables.steps[experience.member]

    def learn(self, tables, experience, rates):
        tables.sums[experience.owner, :-1] += experience.features * experience.team_total

    def end_trial(self, tables, turn, rates, truncated):
        tables.trials[0] += 1


@frozen
class AlwaysTheFirst(Sound):
    def learn(self, tables, experience, rates):
        tables.sums[0, -1] += 1


@frozen
class FadesEveryone(Sound):
    def end_trial(self, tables, turn, rates, truncated):
        tables.sums *= 0.9


@frozen
class KeepsItsNotes(Sound):
    def tables(self, task):
        return super().tables(task) | {"steps": Array(per="member")}


@frozen
class LearnsAsItContributes(Sound):
    def contribute(self, tables, experience, rates):
        tables.sums[experience.owner, -1] += 1
        return 0.0


@frozen
class ContributesNothing(Sound):
    def contribute(self, tables, experience, rates):
        return np.nan


@frozen
class MemberForOwner(Sound):
    def learn(self, tables, experience, rates):
        tables.sums[experience.member, -1] += 1


@frozen
class OwnerForMember(Sound):
    def begin_trial(self, tables, turn, rates):
        tables.steps[turn.owner] = 0


@frozen
class OutlivesAReset(Sound):
    def tables(self, task):
        return super().tables(task) | {"trials": Array(task.members, per="population")}

    def end_trial(self, tables, turn, rates, truncated):
        tables.trials[turn.member] += 1


@frozen
class ExpectsPositions(Sound):
    def worth(self, tables, turn, rates):
        return float(len(turn.features) and turn.features[0] / int(self.task.features[0]) // 1)


class Weights:
    def __init__(self, inputs, actions):
        self.matrix = np.zeros((inputs, actions))

    def arrays(self):
        return {"matrix": self.matrix}

    def restore(self, arrays):
        self.matrix = arrays["matrix"]


@frozen
class InPython(Learner):
    compiled: ClassVar[bool] = False
    sees_features: ClassVar[bool] = True

    def tables(self, task):
        return {"weights": Array(dtype="object")}

    def initialise(self, tables, turn):
        tables.weights[turn.owner] = Weights(one_hot_size(self.task.features), self.task.actions)

    def act(self, tables, turn, rates):
        return random_action(tables, turn.key)

    def learn(self, tables, experience, rates):
        inputs = one_hot(experience.features, self.task.features)
        tables.weights[experience.owner].matrix[:, experience.action] += inputs * experience.reward


@frozen
class RestlessObject(InPython):
    def act(self, tables, turn, rates):
        tables.weights[turn.owner].matrix += 1
        return 0


@frozen
class UnseededObject(InPython):
    def learn(self, tables, experience, rates):
        tables.weights[experience.owner].matrix += np.random.default_rng().random()


@frozen
class RestoresNothing(InPython):
    def initialise(self, tables, turn):
        super().initialise(tables, turn)
        tables.weights[turn.owner].restore = lambda arrays: None


@frozen
class HoldsALock(InPython):
    def initialise(self, tables, turn):
        super().initialise(tables, turn)
        tables.weights[turn.owner].lock = threading.Lock()


def checks_of(plugin):
    return {check.name: check for check in checks(coordtui.register(plugin).name) if "compile" not in check.name}


@pytest.mark.parametrize("plugin", [Sound, InPython])
def test_a_sound_learner_passes_every_check_and_meets_real_observations(plugin):
    verdicts = {name: check.verdict() for name, check in checks_of(plugin).items()}
    assert {name: verdict.detail for name, verdict in verdicts.items() if verdict.status != "passed"} == {}
    assert verdicts["runs"].detail.endswith("illegal actions, a walk with real observations.")
    assert verdicts["shared"].detail == verdicts["reset"].detail == "In a noisy walk."


@pytest.mark.parametrize(
    ("plugin", "check", "reason"),
    [
        (AlwaysTheFirst, "own-entries", "owner 0 of tables.sums belongs to another member"),
        (FadesEveryone, "own-entries", "owner 1 of tables.sums belongs to another member"),
        (KeepsItsNotes, "still-when-evaluated", "changed tables.steps while turn.learning was false. Give working"),
        (LearnsAsItContributes, "still-when-evaluated", "frozen members contribute too"),
        (ContributesNothing, "numbers", "contribute() gave nan"),
        (MemberForOwner, "shared", "tables.sums has no owner 1"),
        (OwnerForMember, "shared", "member 0 of tables.steps belongs to another member"),
        (OutlivesAReset, "reset", "tables.trials of crew still depends"),
        (ExpectsPositions, "numbers", "in a walk with real observations"),
        (RestlessObject, "still-when-evaluated", 'act() changed tables.weights[0].arrays()["matrix"]'),
        (UnseededObject, "repeatable", "changed when the run was repeated"),
        (RestoresNothing, "objects", "is not the same after restore()"),
        (HoldsALock, "objects", "cannot be copied"),
    ],
)
def test_a_broken_learner_is_told_why(plugin, check, reason):
    verdict = checks_of(plugin)[check].verdict()
    assert verdict.status == "failed" and reason in verdict.detail


@frozen
class Greedy(InPython):
    def act(self, tables, turn, rates):
        values = one_hot(turn.features, self.task.features) @ tables.weights[turn.owner].matrix
        return np.argmax(values + np.random.default_rng(turn.key).normal(size=len(values)))


def test_a_learner_in_python_gives_one_digest_whatever_the_workers_and_resuming_and_can_be_replayed(scenario, tmp_path):
    text = """
    agents.crew = { count = 2, actions.go = [0, 1, 2] }
    states.x = { values = [0, 1, 2] }
    observations.crew.states = ["x"]
    reward.crew = "(me.go == x) - 0.4 + me.go / 100"
    learner.use = "greedy"
    experiment = { trials = 6, max_steps = 3 }
    phases = { one = {}, two = { after = "one", learner.reset = "trial == 2 and me.index == 0" } }
    """
    coordtui.register(Greedy)
    study, quietly = scenario(text, runs=3), {"notify": lambda _: None}
    whole = coordtui.run(study, workers=1, **quietly)
    coordtui.run(scenario(text, runs=1), out=tmp_path / "out", **quietly)
    assert coordtui.run(study, workers=2, out=tmp_path / "out", **quietly).digest == whole.digest
    assert coordtui.replay(study.cells[1], run=2, plain=True).earned == whole.cells[1].curves("return")[2, -1]


def test_one_hot_has_an_entry_for_each_value_and_one_for_a_real_part():
    assert one_hot(np.array([2, -0.5, 0]), (3, 0, 2)).tolist() == [0, 0, 1, -0.5, 1, 0]


def test_show_says_what_a_learner_asks_for(capsys):
    def shown(name):
        assert main(["plugins", "show", name]) == 0
        return capsys.readouterr().out

    assert "whole state.\nIt fills its new tables itself." in shown(coordtui.register(Sound).name)
    assert "never compiled" in shown(coordtui.register(InPython).name)
    assert "\nIt " not in shown("q")
