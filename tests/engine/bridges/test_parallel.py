import copy
import pickle
import warnings

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo.test import parallel_api_test, parallel_seed_test

import coordtui
from coordtui.engine import InputError
from coordtui.engine.bridges.parallel import parallel_env
from coordtui.engine.scenario import files
from coordtui.engine.scenario.study import read_study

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
    smaller = {"experiment.max_steps": 6} | ({"size": 6} if name == "spatial-dilemma" else {})
    for cell in {cell.condition: cell for cell in read_study(name, settings=smaller).cells}.values():
        with warnings.catch_warnings(action="error"):
            parallel_api_test(parallel_env(cell), num_cycles=25)
            parallel_seed_test(lambda cell=cell: parallel_env(cell), num_cycles=1)
        env = parallel_env(cell)
        infos = env.reset(seed=0)[1]
        seen, *_ = env.step({a: env.action_space(a).sample(infos[a].get("action_mask")) for a in env.agents})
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
    assert (rewards["b_1"], infos["b_0"]["acts"], infos["b_1"]["acts"]) == (0, False, True)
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


def test_infos_are_flat_numbers_with_the_same_keys_for_every_agent_at_every_step(walk):
    steps = [walk.reset(seed=0)[1], *(walk.step(STILL | {"a": 3})[4] for _ in range(3)), walk.reset()[1]]
    keys = ["acts", "episodes", "metric_steps", "metric_return", "metric_truncated", "metric_far"]
    for info in (info for infos in steps for info in infos.values()):
        assert list(info) == keys
        assert {type(value) for value in info.values()} <= {bool, int, float}
    told = [(infos["a"]["acts"], infos["a"]["episodes"], infos["a"]["metric_far"]) for infos in steps]
    assert told == [(True, 0, 0), (True, 0, 0), (True, 0, 0), (False, 1, 3), (True, 1, 3)]
    assert walk.reset(seed=0)[1] == steps[0]


def test_the_metrics_can_be_looked_up_together_on_the_last_step_only(walk):
    first, _, last = (walk.step(STILL | {"a": 3})[4]["a"] for _ in range(3))
    assert "metrics" not in first and first.get("metrics") is None
    for info in (last, copy.deepcopy(last), pickle.loads(pickle.dumps(last))):
        assert "metrics" in info and info.get("metrics")["far"] == info["metrics"]["far"] == 3


@pytest.mark.parametrize(
    ("encoding", "space", "first", "second"),
    [
        ("multi-discrete", spaces.MultiDiscrete([4, 11]), [3, 0], [2, 1]),
        ("discrete", spaces.Discrete(4 * 11), 3 * 11 + 0, 2 * 11 + 1),
        ("one-hot", spaces.Box(0, 1, (4 + 11,)), [0, 0, 0, 1, 1] + [0] * 10, [0, 0, 1, 0, 0, 1] + [0] * 9),
    ],
)
def test_each_encoding_gives_the_same_observation(scenario, encoding, space, first, second):
    env = pickle.loads(pickle.dumps(parallel_env(scenario(WALK), observations=encoding)))
    assert env.observation_space("a") == space
    assert env.reset(seed=0)[0]["a"].tolist() == first
    seen = env.step(STILL | {"a": 1 * 3 + 2})[0]
    assert seen["a"].tolist() == second
    assert all(seen[agent] in env.observation_space(agent) for agent in env.possible_agents)
    parallel_api_test(env, num_cycles=5)


def test_an_encoding_that_is_unknown_or_too_large_is_refused():
    with pytest.raises(InputError, match='Did you mean "one-hot"'):
        parallel_env("dec-tiger", observations="onehot")
    with pytest.raises(InputError, match="agent_0 observes too much"):
        parallel_env("dec-tiger", set={"horizon": 20}, observations="discrete")


def test_scenery_is_not_an_agent(scenario):
    text = "agents = { walker.actions.go = [0, 1], tile.grid = [3, 3], judge = {} }\nreward = { walker = 1, judge = 3 }"
    env = parallel_env(scenario(f"{text}\ntransition.done = true"))
    assert sorted(env.reset(seed=0)[0]) == sorted(env.possible_agents) == ["judge", "walker"]
    _, rewards, _, _, infos = env.step({"walker": 0})
    assert (rewards, infos["walker"]["metric_return"]) == ({"walker": 1, "judge": 3}, 2)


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
    sent = pickle.loads(pickle.dumps(walk))
    sent.reset(seed=0)
    assert sent.step(STILL)[1] == walk.step(STILL)[1]


def test_one_cell_must_be_chosen():
    with pytest.raises(InputError, match=r"cells \(full, base, .*condition="):
        parallel_env("block-pushing")
    assert parallel_env("block-pushing", condition="sound").action_space("leader").n == 10 * 11 * 2


def test_the_first_condition_is_taken_only_if_it_leaves_the_problem_as_it_is(scenario):
    learner, longer = 'conditions.one.agents.a.learner.use = "random"\n', "conditions.two.experiment.max_steps = 9\n"
    env = parallel_env(scenario(WALK + learner + longer))
    env.reset()
    assert [env.step(STILL)[3]["a"] for _ in range(3)] == [False, False, True]
    with pytest.raises(InputError, match=r"cells \(two, one\)"):
        parallel_env(scenario(WALK + longer + learner))


SHELF = """
agents.a = { actions.take = [0, 1, 2], legal = "shelf[0][me.take] != 5" }
agents.b.actions.go = [0, 1]
states.shelf = { shape = [1, 3], from = 5, to = 7, start = "[[5, 7, 6]]" }
observations.a.states = ["shelf"]
transition.shelf = { set = "(0, a.take, 5)" }
experiment = { max_steps = 2, until = "True" }
"""


@pytest.mark.parametrize(
    ("encoding", "space", "first", "second"),
    [
        ("multi-discrete", spaces.MultiDiscrete([3, 3, 3]), [0, 2, 1], [0, 0, 1]),
        ("discrete", spaces.Discrete(27), 2 * 3 + 1, 1),
        ("one-hot", spaces.Box(0, 1, (9,)), [1, 0, 0, 0, 0, 1, 0, 1, 0], [1, 0, 0, 1, 0, 0, 0, 1, 0]),
    ],
)
def test_an_array_is_observed_entry_by_entry(scenario, encoding, space, first, second):
    env = parallel_env(scenario(SHELF), observations=encoding)
    assert env.observation_space("a") == space
    assert env.reset(seed=0)[0]["a"].tolist() == first
    assert env.step({"a": 1, "b": 0})[0]["a"].tolist() == second
    assert env.state().tolist() == [0, 0, 1] and env.state() in env.state_space


def test_every_info_has_a_mask_and_an_illegal_action_takes_no_step(scenario):
    env = parallel_env(scenario(SHELF))
    steps = [env.reset(seed=0)[1]]
    with pytest.raises(InputError, match=r'action 0 is not legal for a now. Its info\'s "action_mask" allows 1, 2'):
        env.step({"a": 0, "b": 0})
    steps += [env.step({"a": take, "b": 0})[4] for take in (1, 2)]
    assert [infos["a"]["action_mask"].tolist() for infos in steps] == [[0, 1, 1], [0, 0, 1], [1, 1, 1]]
    assert [infos["b"]["action_mask"].tolist() for infos in steps] == [[1, 1]] * 3
    assert len({tuple(info) for infos in steps for info in infos.values()}) == 1
    assert env.action_space("a").sample(steps[1]["a"]["action_mask"]) == 2


def test_until_ends_nothing_and_measures_nothing(scenario):
    env = parallel_env(scenario(SHELF))
    for episode in (1, 2, 3):
        env.reset(seed=0 if episode == 1 else None)
        info = [env.step({"a": take, "b": 0}) for take in (1, 2)][-1][4]["a"]
        assert (info["episodes"], set(info["metrics"])) == (episode, {"steps", "return", "truncated"})


@pytest.mark.parametrize("paid", ["all", "d"])
def test_one_who_sits_out_neither_acts_nor_earns(scenario, paid):
    text = "agents.d = { count = 3, actions.side = [0, 1], match.pairs = 1 }\ntransition.done = true"
    env, sat_out = parallel_env(scenario(f"{text}\nreward.{paid} = 4")), set()
    env.reset(seed=0)
    for _ in range(20):
        infos = env.reset()[1]
        pair = [name for name in env.agents if infos[name]["acts"]]
        (odd,) = set(env.agents) - set(pair)
        assert env.state()[int(odd[-1])] == 3  # the position of "nothing yet"
        assert env.step(dict.fromkeys(pair, 1))[1] == dict.fromkeys(pair, 4) | {odd: 0}
        sat_out.add(odd)
    assert len(sat_out) == 3
