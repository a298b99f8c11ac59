"""Linear Q and value decomposition."""

import numpy as np
import pytest
from attrs import frozen
from pytest import approx

import coordtui
from coordtui.engine import InputError, Run, registry
from coordtui.plugins.learners.linear_q import LinearQ

ONE_STEP = """
agents.a.actions.go = [0]
states = { x = { from = 0, to = 2, start = 1 }, y = { from = 0, to = 1, start = 1 } }
observations.a.states = ["x", "y"]
transition.done = true
reward.all = 12
learner = { use = "linear-q", alpha = 0.5 }
experiment = { runs = 1, trials = 1 }
"""
HEAT = {"observations.a.sensors.heat": {"real": True, "at_start": True, "value": 2}}
# Sutton and Barto's (2018) w -> 2w, with features large enough to dwarf the bias.
DOUBLING = """
agents.a.actions.go = [0]
states.s = { values = [1, 2], start = 1 }
transition.s = 2
observations.a.sensors.x = { real = true, at_start = true, value = "10 * next.s" }
reward.all = 1
learner.use = "linear-q"
experiment = { runs = 1, trials = 300, max_steps = 1 }
"""
CREW = """
agents.crew = { count = 4, actions.go = [0, 1] }
transition.done = true
reward.all = "sum(c.go for c in crew)"
learner = { use = "vdn", epsilon = 0.3 }
experiment = { runs = 1, trials = 1 }
"""


@pytest.fixture
def learned(scenario):
    def finish(text, changes=None):
        run = Run(scenario(text, set=changes or {}).cells[0])
        run.run_until()
        return [learner.kept for learner in run.learners]

    return finish


def weights(kept):
    return kept[0]["weights"][0, :, 0].tolist()


def test_the_features_in_use_share_alpha_times_the_error(learned):
    assert weights(learned(ONE_STEP)) == [0, 3, 0, 0, 3]
    assert weights(learned(ONE_STEP, {"learner.features": "pairs"})) == [0, 2, 0, 0, 2, 0, 0, 0, 2, 0, 0]


def test_a_real_part_counts_as_it_is_and_every_value_starts_at_initial(learned):
    assert weights(learned(ONE_STEP, HEAT)) == [2, 0, 1, 0, 0, 1]
    assert weights(learned(ONE_STEP, HEAT | {"learner.initial": 24})) == [-2, 12, 11, 12, 12, 11]


def test_there_is_a_bias_if_no_part_is_one_hot(learned):
    assert weights(learned(ONE_STEP, HEAT | {"observations.a.states": []})) == approx([2.4, 1.2])


def test_it_finds_a_line_through_a_real_sensor(learned):
    changes = {"observations.a.states": [], "reward.a": "3 * me.heat - 1", "experiment.trials": 300}
    changes |= {"observations.a.sensors.heat": {"real": True, "at_start": True, "value": "normal(0, 1)"}}
    assert weights(learned(ONE_STEP, changes)) == approx([3, -1])


@frozen
class NeverATable(LinearQ):
    @property
    def tabular(self):
        return False


@pytest.mark.parametrize("exploration", [{"epsilon": 0.3}, {"epsilon": 0, "temperature": 2, "initial": 0.3}])
def test_with_one_feature_for_each_observation_it_is_q(monkeypatch, exploration):
    monkeypatch.setattr(registry, "_added", {})

    def outcome(use, table):
        changes = {"learner": {"use": use, **exploration}, "agents.second.legal": "me.pick == 'a' or chance(0.7)"}
        run = Run(coordtui.load("boutilier", conditions="independent", set=changes, trials=100).cells[0])
        run.run_until()
        return [learner.kept[table].tolist() for learner in run.learners], run.curves()["return"].tolist()

    through_weights = outcome(coordtui.register(NeverATable).name, "weights")
    assert outcome("q", "values") == outcome("linear-q", "values") == through_weights


@pytest.mark.parametrize("use", ["linear-q", "vdn"])
def test_values_that_grow_without_limit_stop_the_run(learned, use):
    with pytest.raises(InputError, match=f'"{use}" has diverged.*Lower gamma'):
        learned(DOUBLING, {"learner.use": use})
    assert weights(learned(DOUBLING, {"learner.use": use, "learner.gamma": 0.4}))[0] < 1


@pytest.mark.parametrize("use", ["linear-q", "vdn", "q-lambda"])
@pytest.mark.parametrize(
    "changes", [{"reward.all": "1e60 * (trial > 5) * choice([-1, 3])"}, {"learner.initial": 1e60, "learner.gamma": 1}]
)
def test_large_rewards_and_first_values_are_no_divergence(learned, use, changes):
    common = {"learner.use": use, "transition": {"done": False, "x": "choice(x.values)"}}
    kept = learned(ONE_STEP, common | changes | {"experiment": {"trials": 20, "max_steps": 5}})[0]
    assert 1e58 < np.abs(next(iter(kept.values()))).max() < 1e62


def test_an_expression_cannot_start_a_sum_of_features(learned):
    with pytest.raises(InputError, match="Give initial one number"):
        learned(ONE_STEP, {"learner.initial": "x"})


def test_agents_with_different_spaces_share_one_error(learned):
    other = {"actions": {"say": [0, 1, 2]}, "forced": {"say": 2}, "learner": {"initial": 4}}
    changes = {"learner.use": "vdn", "agents.a.learner.features": "parts", "agents.b": other}
    a, b = kept = learned(ONE_STEP, changes)
    assert (weights(kept), b["values"].ravel().tolist()) == ([0, 1, 0, 0, 1], [4, 4, 6])
    assert "values" not in a


def test_each_matched_pair_has_an_error_of_its_own(scenario):
    changes = {"agents.crew": {"match": {"pairs": 2}, "forced": {"go": 1}}, "reward.crew": "2 ** me.index"}
    run = Run(scenario(CREW, set=changes | {"learner.alpha": 1}).cells[0])
    run.run_until()
    partners = run.evaluate("[c.partner.index for c in crew]")
    assert run.learners[0].tables["values"][:, 0, 1].tolist() == [(2**m + 2 ** partners[m]) / 4 for m in range(4)]


@pytest.mark.parametrize("shared", [False, True])
def test_the_sum_of_a_large_team_moves_by_alpha_times_the_error(learned, shared):
    changes = {"agents.crew": {"count": 100, "forced": {"go": 1}}, "learner.shared": shared, "experiment.trials": 2}
    assert 100 * learned(CREW, changes)[0]["values"][:, 0, 1].mean() == approx(19)


def test_each_member_learns_its_own_part_of_a_reward_that_is_a_sum(learned):
    values = learned(CREW, {"experiment.trials": 600, "learner.alpha": 0.5})[0]["values"][:, 0]
    assert values[:, 1] - values[:, 0] == approx(1, abs=0.01)


def test_vdn_refuses_turns(learned):
    with pytest.raises(InputError, match=r'"vdn" does not suit crew: .* takes turns'):
        learned(CREW, {"agents.crew.acts": "me.index == step"})


def test_vdn_on_foraging_takes_pairs_of_parts():
    run = Run(coordtui.load("foraging", conditions="random", set={"learner.use": "vdn"}).cells[0])
    assert run.learners[0].arrays["weights"].shape == (2, 12 * 9 + 66 * 81, 6)


@pytest.mark.parametrize(
    ("condition", "start", "stage_b", "greedy"),
    [
        ("independent", [6.93, 4.455], [0.5, 4.5], 7),
        ("vdn", [6.93, 6.435], [-1.5, 2.5, 2.5, 6.5], 7),
        ("centralised", [6.93, 7.92], [0, 1, 1, 8], 8),
    ],
)
def test_two_step_gives_the_values_that_uniform_play_implies(condition, start, stage_b, greedy):
    run = Run(coordtui.load("two-step", conditions=condition, trials=3000).cells[0])
    run.run_until()
    values = [learner.tables["values"][0] for learner in run.learners]
    table = values[0][:, :, None] + values[1][:, None, :] if condition == "vdn" else values[0]
    assert table[0].reshape(2, -1).mean(axis=1) == approx(start, abs=0.3)
    assert table[1] == approx(7, abs=0.01)
    assert table[2].ravel() == approx(stage_b, abs=0.3)
    assert run.curves()["return"][-1] == greedy


def test_compiled_features_and_traces_give_the_plain_numbers(scenario):
    text = """
    states = { x = { from = 0, to = 2 }, y = { from = 0, to = 1 } }
    transition = { x = "choice(x.values)", done = "chance(0.2)" }
    learner = { epsilon = 0.2 }
    experiment = { runs = 1, trials = 40, evaluate_every = 3 }
    agents.a = { count = 2, actions.go = [0, 1, 2], acts = "step % 2 == me.index", learner.use = "q-lambda" }
    agents.b = { count = 2, actions.go = [0, 1, 2], legal = "me.go != x", learner = { use = "vdn", shared = true } }
    reward.all = "sum(m.go == x for m in a) + sum(m.go == y for m in b)"
    """
    seen = {"states": ["x", "y"], "sensors": {"heat": {"real": True, "at_start": True, "value": "normal(next.x, 1)"}}}
    study = scenario(text, set={"observations": {"a": {"states": ["x"]}, "b": seen}})
    assert coordtui.run(study, notify=pytest.fail).digest == coordtui.run(study, plain=True).digest
