import pickle
import warnings

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import coordtui
from coordtui.engine import InputError
from coordtui.engine.bridges.parallel import parallel_env
from coordtui.engine.scenario import files
from coordtui.engine.scenario.study import read

WALK = """
agents.a.actions = { go = [0, 1], say = ["x", "y", "z"] }
agents.b = { count = 2, actions.go = [0, 1], acts = "step % 2 == me.index" }
states.at = { from = 10, to = 20, start = 10 }
observations.a = { states = ["at"], sensors.said = { values = ["x", "y", "z"], value = "a.say" } }
transition = { at = "at + a.go", done = "next.at == 13" }
reward = { all = "at", b = "me.go" }
experiment.max_steps = 3
metrics.far.sum = "a.go"
"""
STILL = {"a": 0, "b_0": 0, "b_1": 0}


@pytest.fixture
def walk(scenario):
    env = parallel_env(scenario(WALK))
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("name", files.built_in())
def test_pettingzoos_own_tests_pass_on_every_built_in_scenario(name):
    for cell in {cell.condition: cell for cell in read(name).cells}.values():
        with warnings.catch_warnings(action="error"):
            parallel_api_test(parallel_env(cell), num_cycles=25)
            parallel_seed_test(lambda cell=cell: parallel_env(cell), num_cycles=1)
        env = parallel_env(cell)
        env.reset(seed=0)
        seen, *_ = env.step({agent: env.action_space(agent).n - 1 for agent in env.agents})
        assert all(seen[agent] in env.observation_space(agent) for agent in env.possible_agents)
        assert env.state() in env.state_space


def test_observations_are_positions_and_the_last_part_of_an_action_varies_fastest(walk):
    assert walk.reset()[0]["a"].tolist() == [3, 0]  # nothing said yet
    seen, rewards, *_ = walk.step(STILL | {"a": 1 * 3 + 2, "b_0": 1})
    assert seen["a"].tolist() == [2, 1]
    assert seen["b_0"].tolist() == [0]
    assert rewards == {"a": 10, "b_0": 1, "b_1": 0}
    assert walk.state().tolist() == [1]


@pytest.mark.parametrize(("action", "terminated"), [(3, True), (0, False)])
def test_done_terminates_and_max_steps_truncates(walk, action, terminated):
    for _ in range(3):
        assert walk.agents
        _, _, terminations, truncations, _ = walk.step(STILL | {"a": action})
    assert (terminations["a"], truncations["a"], walk.agents) == (terminated, not terminated, [])
    with pytest.raises(InputError, match="reset"):
        walk.step(STILL)


def test_an_action_out_of_turn_is_ignored_and_the_last_one_stands(walk):
    _, rewards, _, _, infos = walk.step({"a": 0, "b_0": 1, "b_1": 1})
    assert (rewards["b_1"], infos["b_0"], infos["b_1"]) == (0, {"acts": False}, {"acts": True})
    assert walk.step({"a": 0, "b_1": 0})[1]["b_0"] == 1


@pytest.mark.parametrize("wrong", [{"a": 6}, {"a": -1}, {"a": 0.5}, {"a": [0, 1]}, {"a": None}, {"c": 0}])
def test_a_wrong_action_is_refused_and_takes_no_step(walk, wrong):
    with pytest.raises(InputError, match=r"a needs an action from 0 to 5|no agent 'c'"):
        walk.step(STILL | wrong)
    assert [walk.step(STILL)[3]["a"] for _ in range(3)] == [False, False, True]


def test_metrics_come_at_the_end_and_forget_an_abandoned_episode(walk):
    walk.step(STILL | {"a": 3})
    walk.reset()
    infos = [walk.step(STILL | {"a": np.int64(action)})[4] for action in (3, 0, 0)]
    assert infos[-1]["a"]["metrics"] == {"far": 1, "steps": 3, "truncated": 1, "return": pytest.approx(32 / 3)}


def test_episodes_have_the_draws_of_a_run_with_that_seed():
    fixed = {"learner": {"use": "fixed", "action": "'left'"}, "experiment.evaluate_every": False}
    expected = coordtui.run("dec-tiger", set=fixed, runs=1, trials=30, seed=7, plain=True).cells[0].curves("return")[0]
    env, returns = parallel_env("dec-tiger"), []
    for trial in range(30):
        env.reset(seed=None if trial else 7)
        returns.append(sum(env.step(dict.fromkeys(env.agents, 1))[1]["agent_0"] for _ in range(3)))
    assert returns == expected.tolist()
    assert len(set(returns)) > 1


def test_it_needs_no_learners_tables():
    with pytest.raises(InputError, match="GB"):
        coordtui.load("dec-tiger", set={"horizon": 20})
    assert len(parallel_env("dec-tiger", set={"horizon": 20}).reset()[0]["agent_0"]) == 2 * 19


def test_it_can_be_sent_to_another_process(walk):
    copy = pickle.loads(pickle.dumps(walk))
    copy.reset(seed=0)
    assert copy.step(STILL)[1] == walk.step(STILL)[1]


def test_one_cell_must_be_chosen():
    with pytest.raises(InputError, match=r"cells \(full, base, .*condition="):
        parallel_env("block-pushing")
    assert parallel_env("block-pushing", condition="sound").action_space("leader").n == 10 * 11 * 2
