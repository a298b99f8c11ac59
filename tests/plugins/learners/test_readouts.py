"""`probability` and `set_initial` of every built-in learner, and what freezing, resets and read-outs make of each."""

import math

import numpy as np
import pytest
from attrs import frozen
from pytest import approx

import coordtui
from coordtui import QLearning
from coordtui.engine import InputError, Run, Table, registry
from coordtui.plugins.learners.distributed import Distributed
from coordtui.plugins.learners.lenient import Lenient
from coordtui.plugins.learners.random import Random
from coordtui.plugins.learners.roth_erev import RothErev
from coordtui.plugins.learners.sarsa import Sarsa
from coordtui.plugins.learners.wolf_phc import WolfPhc

LEARNING = [plugin.name for plugin in registry.plugins("learner") if plugin.name not in ("fixed", "random")]
WITHOUT_UNCHANGED = {"actor-critic", "linear-q", "q-lambda", "vdn"}
EXPLORING = {"lenient": {}, "roth-erev": {}, "bush-mosteller": {}, "actor-critic": {}}
ARMS = """
[agents.a]
count = 2
actions.arm = [0, 1, 2]
[transition]
done = "step == 3"
[reward]
all = "sum(each.arm for each in a)"
[experiment]
runs = 1
trials = 10
"""
E = math.e


@pytest.fixture(autouse=True)
def registry_of_its_own(monkeypatch):
    monkeypatch.setattr(registry, "_added", {})


def exploring(use, **settings):
    return {"use": use, **EXPLORING.get(use, {"epsilon": 0.5}), **settings}


def curves(scenario, changes, plain=True, **expressions):
    metrics = {f"metrics.{name}.mean": expression for name, expression in expressions.items()}
    cell = coordtui.run(scenario(ARMS, set=changes | metrics), plain=plain).cells[0]
    return {name: cell.curves(name)[0].tolist() for name in expressions}


def tables_of_a(run):
    (learner,) = (learner for learner in run.learners if "a" in learner.group.agents)
    return {name: table.tolist() for name, table in learner.kept.items()}


def chances(member, learning=True):
    """Returns what `probability` says, having checked that `act` does just that."""
    turn = member.turn(learning=learning)
    found = [member.learner.probability(member.tables, turn, member.rates, action) for action in range(member.actions)]
    assert found == member.shares(learning=learning)
    return found


@pytest.mark.parametrize(
    ("learner", "legal", "learning", "evaluated"),
    [
        (QLearning(), None, [0, 0.5, 0.5], [0, 0.5, 0.5]),
        (QLearning(epsilon=0.3), None, [0.1, 0.45, 0.45], [0, 0.5, 0.5]),
        (QLearning(epsilon=0.3), [0, 2], [0.15, 0, 0.85], [0, 0, 1]),
        (Sarsa(epsilon=0.3), None, [0.1, 0.45, 0.45], [0, 0.5, 0.5]),
        (Distributed(epsilon=0.3), None, [0.1, 0.45, 0.45], [0, 0.5, 0.5]),
        (QLearning(temperature=1), None, np.array([1, E, E]) / (1 + 2 * E), [0, 0.5, 0.5]),
        (QLearning(temperature=0.1, floor=1), [0, 1], [1 / (1 + E), E / (1 + E), 0], [0, 1, 0]),
        (QLearning(temperature=1, epsilon=0.6), None, 0.2 + 0.4 * np.array([1, E, E]) / (1 + 2 * E), [0, 0.5, 0.5]),
        (QLearning(temperature=1, greedy_below=2), None, [0, 0.5, 0.5], [0, 0.5, 0.5]),
        (Lenient(max_temperature=4, omega=0.25), [0, 1], [1 / (1 + E), E / (1 + E), 0], [0, 1, 0]),
        (Lenient(max_temperature=1), None, [0, 0.5, 0.5], [0, 0.5, 0.5]),
        (RothErev(), None, [0.2, 0.4, 0.4], [0, 0.5, 0.5]),
        (RothErev(), [0, 2], [1 / 3, 0, 2 / 3], [0, 0, 1]),
    ],
)
def test_the_chance_of_each_action_when_the_values_are_1_2_2(pupil, learner, legal, learning, evaluated):
    member = pupil(learner, legal=legal)
    for action, value in enumerate([1.0, 2.0, 2.0]):
        learner.set_initial(member.tables, 0, 0, action, value)
    assert chances(member) == approx(learning)
    assert chances(member, learning=False) == approx(evaluated)


def test_a_kept_action_takes_the_whole_tie_while_it_is_legal(pupil):
    member = pupil(Distributed(epsilon=0.3), legal=[0, 1, 2])
    for action in (2, 0, 1):
        member.learn(action, 1.0)
    assert chances(member) == approx([0.1, 0.1, 0.8])
    member.allow([0, 1])
    assert chances(member) == approx([0.5, 0.5, 0])


def test_wolf_phc_mixes_its_policy_with_epsilon_and_falls_back_on_its_values(pupil):
    member = pupil(WolfPhc(epsilon=0.3), legal=[0, 1, 2])
    member.tables.policy[0, :, 0] = [0.75, 0.25, 0]
    assert chances(member) == approx([0.625, 0.275, 0.1])
    assert chances(member, learning=False) == [1, 0, 0]
    member.tables.policy[0, :, 0] = [1, 0, 0]
    member.learner.set_initial(member.tables, 0, 0, 2, 1.0)
    member.allow([1, 2])
    assert chances(member) == approx([0, 0.15, 0.85])


def test_random_is_uniform_over_the_legal_actions_even_while_evaluated(pupil):
    assert chances(pupil(Random(), legal=[0, 2]), learning=False) == [0.5, 0, 0.5]


def test_fixed_is_certain_unless_its_rule_draws(scenario):
    changes = {"learner": {"use": "fixed", "action": "trial % 3"}}
    assert curves(scenario, changes, p="a[0].probability(arm=1)")["p"] == [0, 1, 0] * 3 + [0]
    with pytest.raises(InputError, match="its action is drawn at random"):
        curves(scenario, {"learner": {"use": "fixed", "action": "choice([0, 1])"}}, p="a[0].probability(arm=1)")


def test_a_member_of_a_team_has_the_total_chance_of_the_joint_actions_with_its_own(scenario):
    changes = {"learner": {"use": "centralised", "epsilon": 0.9, "alpha": 1, "gamma": 0}, "experiment.trials": 40}
    found = curves(scenario, changes, p="a[1].probability(arm=2)", greedy="a[0].greedy + a[1].greedy")
    assert (found["p"][-1], found["greedy"][-1]) == approx((0.1 + 0.9 / 3, 4))


@pytest.mark.parametrize(
    "use", sorted(set(LEARNING) - {"centralised", "wolf-phc", "bush-mosteller"} - WITHOUT_UNCHANGED)
)
@pytest.mark.parametrize("acts", [False, "step % 2 == 0"])
def test_greedy_is_the_best_first_value_however_it_explores(scenario, use, acts):
    """Each arm earns what it starts from, so that the best stays the best. Nobody's greedy action ever changes."""
    changes = {
        "learner": exploring(use, initial="1000 if me.arm == 1 else 1", gamma=0),
        "agents.a.acts": acts,
    }
    changes |= {"reward.a": "1000 if me.arm == 1 else 1"}
    found = curves(scenario, changes, greedy="a[0].greedy == 1", unchanged="a[0].unchanged - total_steps")
    assert found == {"greedy": [1] * 10, "unchanged": [0] * 10}


@pytest.mark.parametrize("use", LEARNING)
def test_a_reset_leaves_nothing_of_what_was_learned(scenario, use):
    cell = scenario(ARMS, set={"learner": exploring(use, reset="trial == 5")}).cells[0]
    new, used = Run(cell), Run(cell)
    used.run_until(5)
    assert tables_of_a(used) != tables_of_a(new)
    used.start_trial()
    assert tables_of_a(used) == tables_of_a(new)


@pytest.mark.parametrize("use", LEARNING)
def test_frozen_beside_one_that_learns_it_is_greedy_and_changes_no_table(scenario, use):
    changes = {"agents.a.learner": exploring(use, learns=False), "agents.b.actions.arm": [0, 1]}
    assert curves(scenario, changes, same="a[1].arm == a[1].greedy")["same"] == [1] * 10
    new, used = (Run(scenario(ARMS, set=changes).cells[0]) for _ in range(2))
    used.run_until()
    assert tables_of_a(used) == tables_of_a(new)


@pytest.mark.parametrize("use", LEARNING)
def test_reading_a_learner_changes_nothing_that_it_does(scenario, use):
    changes, played = {"learner": exploring(use)}, "a[0].arm + 3 * a[1].arm"
    unchanged = "0" if use in WITHOUT_UNCHANGED else "a[0].unchanged"
    read = curves(scenario, changes, played=played, read=f"a[0].greedy + {unchanged} + a[0].probability(arm=0)")
    assert read["played"] == curves(scenario, changes, played=played)["played"]


def test_compiled_they_all_give_the_same(scenario, monkeypatch):
    monkeypatch.setenv("COORDTUI_COMPILE", "always")
    names = {
        use: use.replace("-", "_") + "_agent" for use in ("sarsa", "recursive-fmq", "lenient", "wolf-phc", "roth-erev")
    }
    changes = {"learner.reset": "trial == 5", "learner.initial": "1 + me.arm % 2", "agents.a.learner.use": "random"}
    changes |= {
        f"agents.{name}": {"actions": {"arm": [0, 1, 2]}, "learner": exploring(use)} for use, name in names.items()
    }
    read = {name: f"{name}.greedy + 3 * {name}.unchanged + {name}.probability(arm=1)" for name in names.values()}
    assert curves(scenario, changes, plain=False, **read) == curves(scenario, changes, **read)


def test_roth_erev_refuses_a_first_weight_that_is_not_positive(scenario):
    with pytest.raises(InputError, match="initial must be above 0"):
        curves(scenario, {"learner": {"use": "roth-erev", "initial": "me.arm"}})


@frozen
class OwnAct(QLearning):
    def act(self, tables, turn, rates):
        return 0


@frozen
class OwnFavourite(QLearning):
    def favourite(self, tables, turn):
        return 0


@frozen
class Grandchild(OwnFavourite):
    pass


@frozen
class OtherMeaning(QLearning):
    def probability(self, value):
        return value


@frozen
class SettingOfThatName(QLearning):
    probability: float = 0.5


@pytest.mark.parametrize(
    ("cls", "reason"),
    [
        (OwnAct, r"OwnAct.act\(\) changes how it chooses, so OwnAct needs a probability"),
        (Grandchild, r"OwnFavourite.favourite\(\) changes how it chooses"),
        (OtherMeaning, r"has no method probability\(self, tables, turn, rates, action\)"),
        (SettingOfThatName, "has no method probability"),
    ],
)
def test_a_subclass_runs_but_is_not_asked_for_a_probability_that_may_not_fit(scenario, cls, reason):
    changes = {"learner.use": coordtui.register(cls).name}
    assert len(curves(scenario, changes, greedy="a[0].greedy")["greedy"]) == 10
    with pytest.raises(InputError, match=reason):
        curves(scenario, changes, p="a[0].probability(arm=0)")


@frozen
class OwnUpdate(QLearning):
    @staticmethod
    def update(value, target, rates):
        return value


def test_a_new_update_rule_inherits_both_methods(scenario):
    changes = {"learner": {"use": coordtui.register(OwnUpdate).name, "initial": "me.arm", "epsilon": 0.3}}
    assert curves(scenario, changes, p="a[0].probability(arm=2)")["p"] == approx([0.8] * 10)


@frozen
class OwnTable(QLearning):
    def tables(self, task):
        return super().tables(task) | {name: Table(task.actions, self.initial) for name in ("slow", "fast")}


@frozen
class Forgetful(QLearning):
    def worth(self, tables, turn, rates):
        return self.initial


@pytest.mark.parametrize(("cls", "method"), [(OwnTable, "tables"), (Forgetful, "worth")])
def test_a_subclass_that_reads_initial_takes_only_a_number(scenario, cls, method):
    with pytest.raises(InputError, match=rf"takes only a number here: {cls.__name__}.{method}\(\) reads initial"):
        curves(scenario, {"learner": {"use": coordtui.register(cls).name, "initial": "me.arm"}})
