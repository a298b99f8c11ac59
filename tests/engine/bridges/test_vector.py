import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from attrs import evolve
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from coordtui import InputError, parallel_env, vector_env
from coordtui.engine import Run
from coordtui.engine.bridges import parallel
from coordtui.engine.bridges.problems import without_learners
from coordtui.engine.scenario.study import read_study

WALK = """
agents.a = { actions.go = [0, 1, 2], legal = "me.go <= at + 1" }
agents.b = { count = 2, actions.go = [0, 1], acts = "step % 2 == me.index" }
states.at = { from = 0, to = 9, start = 0 }
states.luck = { from = 0, to = 99, keep = true }
observations.a = { states = ["at"], sensors.half = { real = true, value = "next.at / 2 - 1", start = -1 } }
transition = { at = "at + a.go", done = "next.at == 3" }
reward = { all = "1 / (4 - next.at)", b = "me.go" }
experiment.max_steps = 3
metrics.far.sum = "a.go"
"""
PAIRS = """
states.score = { per = "p", from = 0, to = 99, start = 0, keep = true }
observations.p = { states = ["score"], sensors.friends = { from = 0, to = 6, value = "len(me.neighbours)" } }
transition = { score = "min(me.score + (me.say == me.partner.say), 99)", done = "chance(0.5)" }
reward.all = "normal(0, 1)"
[agents.p]
count = 7
actions.say = [0, 1]
network = { use = "watts_strogatz", k = 2, p = 0.5 }
match.pairs = 2
"""


def moves(*go):
    return {"a": list(go), "b": np.zeros((len(go), 2), int)}


@pytest.fixture(scope="module")
def scenario():
    """Reads a scenario without making its learners, whose tables could not hold a real observation."""
    return cache(lambda text: read_study("test.toml", text=text))


@pytest.fixture(params=["plain", "compiled"])
def walk(request, scenario):
    env = vector_env(scenario(WALK), copies=3, state=True, plain=request.param == "plain")
    env.reset(seed=0)
    return env


def observed(run, agent):
    """Returns what each member sees, read from the run's own variables."""
    each = [run.position(v).reshape(agent.members if v.owner else 1, -1) for v in agent.sees] or [np.zeros((1, 1))]
    return np.hstack([np.broadcast_to(seen, (agent.members, seen.shape[1])) for seen in each])


def assert_follows_runs(cell, steps, plain):
    env, rng, ends = vector_env(cell, copies=3, plain=plain), np.random.default_rng(0), 0
    experiment = evolve(cell.scenario.experiment, seed=5, evaluate_every=None, until=None)
    runs = [Run(without_learners(cell), k, experiment=experiment) for k in range(3)]
    agents = runs[0].scenario.participants
    for run in runs:
        run.start_trial()
    seen, infos = env.reset(seed=5)
    for _ in range(steps):
        masks = infos.get("action_mask", {})
        for k, run in enumerate(runs):
            for agent in agents:
                turns = run.acting(agent)
                assert np.array_equal(seen[agent.name][k], observed(run, agent))
                assert np.array_equal(infos["acts"][agent.name][k], turns)
                assert not masks or np.array_equal(masks[agent.name][k][turns], run.legal(agent)[turns])
        actions = {a.name: (rng.random((3, a.members, a.actions)) * masks.get(a.name, 1)).argmax(-1) for a in agents}
        seen, rewards, terminations, truncations, infos = env.step(actions)
        for k, run in enumerate(runs):
            step = run.step({name: each[k] for name, each in actions.items()})
            assert (terminations[k], truncations[k]) == (step.done, step.truncated)
            for agent in agents:
                assert np.array_equal(rewards[agent.name][k], step.member_rewards[agent.name] * run.taking_part(agent))
                assert not run.over or np.array_equal(infos["final_obs"][agent.name][k], observed(run, agent))
            if run.over:
                metrics = {name: each[k] for name, each in infos["final_info"]["metrics"].items()}
                assert metrics == pytest.approx(run.measured, rel=0, abs=0, nan_ok=True)
                run.start_trial()
                ends += 1
    assert ends >= 3


@pytest.mark.parametrize(
    ("name", "steps"), [("tiny-hanabi", 8), ("switch-riddle", 14), ("naming-game", 10), ("foraging", 52)]
)
def test_copy_k_follows_run_k_of_a_built_in_scenario(name, steps):
    assert_follows_runs(read_study(name).cells[0], steps, plain=True)


def test_copy_k_has_the_network_the_pairs_and_the_kept_states_of_run_k(scenario):
    assert_follows_runs(scenario(PAIRS).cells[0], 15, plain=True)


def test_an_ended_copy_starts_again_and_leaves_its_last_observation(walk):
    walk.step(moves(1, 0, 0))
    seen, rewards, terminations, truncations, infos = walk.step(moves(2, 1, 0))
    assert (terminations.tolist(), truncations.tolist()) == ([True, False, False], [False] * 3)
    assert seen["a"].tolist() == [[[-1, 0]], [[-0.5, 1]], [[-1, 0]]]
    assert rewards["a"].tolist() == [[1], [1 / 3], [1 / 4]]
    assert infos["_final_obs"].tolist() == infos["_final_info"].tolist() == [True, False, False]
    assert infos["final_obs"]["a"].tolist() == [[[0.5, 3]], [[0, 0]], [[0, 0]]]
    assert infos["final_obs"][0]["a"].tolist() == [[0.5, 3]] and infos["final_obs"][1] is None
    assert infos["final_info"]["metrics"]["far"].tolist() == [3, 0, 0]
    assert (infos["final_info"]["state"][0, 0], infos["state"][:, 0].tolist()) == (3, [0, 1, 0])
    assert np.array_equal(infos["state"], walk.state())
    assert infos["acts"]["b"].tolist() == [[True, False]] * 3
    assert walk.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP


def test_a_truncated_copy_leaves_the_mask_to_bootstrap_with(walk):
    *_, (_, _, terminations, truncations, infos) = [walk.step(moves(1, go, 0)) for go in (1, 0, 0)]
    assert (terminations.tolist(), truncations.tolist()) == ([True, False, False], [False, True, True])
    assert infos["final_info"]["action_mask"]["a"][1:, 0].tolist() == [[True, True, True], [True, True, False]]
    assert infos["action_mask"]["a"][:, 0].tolist() == [[True, True, False]] * 3


def test_later_steps_leave_returned_arrays_alone(walk):
    first = walk.step(moves(1, 0, 0))
    before = pickle.dumps(first)
    for go in (2, 1, 1):
        walk.step(moves(go, 1, 0))
    assert pickle.dumps(first) == before


@pytest.mark.parametrize(
    "a",
    [[[1], [0], [1]], np.array([1, 0, 1], np.uint8), np.array([1, 9, 0, 9, 1])[::2], np.array([1, 0, 1], ">i8") > 0],
)
def test_actions_can_be_of_any_integer_kind_and_are_ignored_out_of_turn(walk, a):
    seen, rewards, *_ = walk.step({"a": a, "b": np.asfortranarray([[1, 7], [0, -1], [1, 1]])})
    assert (seen["a"][:, 0, 1].tolist(), rewards["b"].tolist()) == ([1, 0, 1], [[1, 0], [0, 0], [1, 0]])


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (moves(1, 1, 3), "a in copy 2 needs an action from 0 to 2, not 3"),
        (moves(1, -1, 1), "a in copy 1 needs an action from 0 to 2, not -1"),
        (moves(1, 1, 2), r"action 2 is not legal for a in copy 2 now. .* allows 0, 1\."),
        ({"a": [1, 1, 1], "b": [[0, 0], [2, 0], [0, 0]]}, r"b\[0\] in copy 1 needs an action from 0 to 1, not 2"),
        ({"a": [1, 1, 1]}, r"b\[0\] in copy 0 needs .* and was given none"),
        (moves(1, 1, 0.5), "must be integers .* not numbers of the type float64"),
        (moves(1, 1), r"of the shape \(3, 1\), not the shape \(2,\)"),
        ({"a": [1, 1, 1], "b": np.zeros((2, 3), int)}, r"of the shape \(3, 2\), not the shape \(2, 3\)"),
        ({"a": [[1], [1], []]}, "rows of different lengths"),
        ({"aa": [1, 1, 1]}, 'no agent .aa.. Did you mean "a"'),
        (np.zeros((3, 3), int), "must be a dictionary by agent"),
    ],
)
def test_a_bad_action_is_refused_and_no_copy_takes_the_step(walk, actions, message):
    with pytest.raises(InputError, match=message):
        walk.step(actions)
    assert walk.state()[:, 0].tolist() == [0, 0, 0]
    assert [walk.step(moves(0, 0, 0))[3].tolist() for _ in range(3)] == [[False] * 3, [False] * 3, [True] * 3]


def test_a_failing_rule_names_its_line_and_its_copy_and_then_a_reset_is_needed(walk):
    walk.step(moves(1, 1, 1))
    walk.step(moves(0, 1, 0))
    with pytest.raises(InputError, match=r"test.toml:8:\d+: \[reward\] all: .* at step 2 of trial 0, in copy 1\."):
        walk.step(moves(0, 2, 0))
    with pytest.raises(InputError, match=r"Call reset\(\)"):
        walk.step(moves(0, 0, 0))
    walk.reset()
    assert [walk.step(moves(go, 1, 1)) for go in (1, 2)][-1][4]["final_info"]["metrics"]["far"][0] == 3


def test_a_seed_starts_the_runs_again_and_no_seed_goes_on_with_them(walk):
    luck = walk.state()[:, 1].tolist()
    assert len(set(luck)) == 3
    assert walk.reset()[1]["state"][:, 1].tolist() == luck
    assert walk.reset(seed=1)[1]["state"][:, 1].tolist() != luck
    assert pickle.loads(pickle.dumps(walk)).reset(seed=np.int64(0))[1]["state"][:, 1].tolist() == luck


def test_real_observations_are_floats_in_a_box(scenario):
    for form, seen, low, high in [
        ("multi-discrete", [-0.5, 1], [-np.inf, 0], [np.inf, 9]),
        ("one-hot", [-0.5, 0, 1] + [0] * 8, [-np.inf] + [0] * 10, [np.inf] + [1] * 10),
    ]:
        env = vector_env(scenario(WALK), copies=2, observations=form, plain=True)
        env.reset(seed=0)
        observations = env.step(moves(1, 1))[0]
        assert observations["a"][1, 0].tolist() == seen and observations in env.observation_space
        assert env.member_observation_space("a") == spaces.Box(np.float32(low), np.float32(high))
        assert env.action_space.sample()["b"].shape == (2, 2) and env.state()[0] in env.single_state_space
    with pytest.raises(InputError, match="a observes a real number"):
        vector_env(scenario(WALK), observations="discrete")


@pytest.mark.parametrize(("copies", "message"), [(10**12, "more than 2 GB. At most"), (0, "from 1"), (2.5, "whole")])
def test_a_number_of_copies_that_cannot_be_is_refused(copies, message):
    with pytest.raises(InputError, match=message):
        vector_env("dec-tiger", copies=copies)


def test_it_needs_neither_gymnasium_nor_pettingzoo():
    script = """
import sys
sys.modules["gymnasium"] = sys.modules["pettingzoo"] = None
import coordtui
env = coordtui.vector_env("dec-tiger", copies=2, plain=True)
env.reset(seed=0)
print(env.step({"agent": [[0, 0], [0, 0]]})[1]["agent"].shape, env.metadata["autoreset_mode"])
env.action_space
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "(2, 2) SameStep\n" and "coordtui[pettingzoo]" in done.stderr


def test_a_parallel_env_goes_on_alike_once_it_is_worth_compiling(scenario, monkeypatch):
    def play(env):
        return [env.step(dict.fromkeys(env.agents, 1))[1:4], env.state().tolist()]

    patient, hasty = parallel_env(scenario(WALK)), parallel_env(scenario(WALK))
    for env in (patient, hasty):
        env.reset(seed=3)
    expected = [play(patient) for _ in range(3)]
    monkeypatch.setattr(parallel, "PATIENCE_IF_CACHED", 0)
    monkeypatch.setattr(parallel, "PATIENCE", 0)
    assert [play(hasty) for _ in range(3)] == expected
    assert hasty._copies.kernel and not patient._copies.kernel
