from math import sqrt

import numpy as np
import pytest
from attrs import frozen
from hypothesis import given, settings
from hypothesis import strategies as st

import coordtui
from coordtui import engine
from coordtui.engine import Environment, InputError, below, registry, uniform
from coordtui.engine.bridges.parallel import parallel_env
from coordtui.engine.exact.solving import problem_of, solve
from coordtui.engine.scenario.study import read_study
from coordtui.plugins.enumeration.enumeration import paying_steps, tables_of
from coordtui.plugins.enumeration.export import dpomdp_text
from coordtui.plugins.enumeration.policies import choices
from coordtui.plugins.enumeration.reference import Reference, reference
from coordtui.plugins.environments.dpomdp.reader import parse
from coordtui.plugins.solvers.optimum import Optimum

ONE = "agents.a.actions.x = [0, 1]\n"
GUESS = """
agents.speaker.actions = {}
agents.listener.actions.guess = [0, 1]
states.goal = [0, 1]
observations.speaker.goal = true
observations.listener.sound = { speaker = "speaker", noise = 0.2 }
transition.done = "step == 1"
reward.all = "step == 1 and listener.guess == goal"
"""


def cell(text, **settings):
    return read_study("test.toml", text=text, settings=settings).cells[0]


def optimum(text, horizon=None, **settings):
    found = solve(problem_of(cell(text, **settings), horizon)).optimum
    assert found.exact
    return found.value


def reward(rule, more=""):
    return tables_of(cell(f'{ONE}{more}\ntransition.done = true\nreward.all = "{rule}"')).reward[:, 0]


@pytest.mark.parametrize(("horizon", "published"), [(2, -4), (3, 5.190812), (4, 4.802755)])
def test_dec_tiger_has_its_published_optima(horizon, published):
    assert optimum('extends = "dec-tiger"', **{"parameters.horizon": horizon}) == pytest.approx(published, abs=1e-6)


def test_memory_changes_nothing_however_long():
    short, long = (cell('extends = "dec-tiger"', **{"observations.agent.memory": k}) for k in (0, 40))
    assert dpomdp_text(short) == dpomdp_text(long)
    assert len(tables_of(long).states) == 2 * 3 + 1


def test_memory_that_a_rule_reads_is_part_of_the_state():
    text = ONE + 'observations.a.memory = 1\nreward.all = "a.action_1_ago == 1 - a.x"'
    assert optimum(text, 5) == 4


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("chance(0.25 + a.x / 2)", [0.25, 0.75]),
        ("choice([1, 2, 6]) + a.x", [3, 4]),
        ("choice([1, 2, 6], [a.x, 1, 3])", [5, 4.2]),
        ("vote([(a.x, 1), (1, 1)])", [0.5, 1]),
        ("sum(chance(0.5) for i in range(4)) == 2", [6 / 16] * 2),
        ("coin * coin", [0.5] * 2),
        ("toss() * toss()", [0.25] * 2),
    ],
)
def test_each_kind_of_draw_has_its_closed_form(rule, expected):
    assert reward(rule, 'definitions = { coin = "chance(0.5)", "toss()" = "chance(0.5)" }') == pytest.approx(expected)


def test_a_noisy_sound_is_right_with_its_closed_form_chance():
    assert optimum(GUESS) == pytest.approx(1 - 0.2 / 2)


def test_what_is_seen_before_the_first_step_can_be_used():
    text = ONE + 'states.goal = [0, 1]\nreward.all = "a.x == goal"\n'
    assert optimum(text, 1) == 0.5
    assert optimum(text + "observations.a.goal = true", 1) == 1


def test_a_sensor_can_read_the_state_that_was_left():
    text = (
        ONE
        + """
        states = { coin = [0, 1], last = { values = [0, 1], start = 0 } }
        observations.a.sensors.was = { values = [0, 1], value = "coin if chance(0.8) else 1 - coin" }
        transition = { coin = "choice([0, 1])", last = "coin if chance(0.75) else 1 - coin" }
        reward.all = "a.x == last"
    """
    )
    assert optimum(text, 3) == pytest.approx(1 + 2 * (0.8 * 0.75 + 0.2 * 0.25))


def test_sensors_that_share_a_draw_let_agents_agree():
    text = """
        definitions.coin = "choice([0, 1])"
        agents.a = { count = 2, actions.x = [0, 1] }
        observations.a.sensors.seen = { values = [0, 1], value = "%s" }
        reward.all = "step == 1 and a[0].x == a[1].seen"
        transition.done = "step == 1"
    """
    assert optimum(text % "coin") == 1
    assert optimum(text % "choice([0, 1])") == 0.5


@pytest.mark.parametrize("ending", ["done", "truncated"])
def test_a_trial_that_ends_earns_no_more(ending):
    assert optimum(f'{ONE}transition.{ending} = "chance(0.5)"\nreward.all = 1', 4) == 1 + 1 / 2 + 1 / 4 + 1 / 8


def test_states_past_max_steps_are_never_visited():
    text = ONE + 'states.n = { from = 0, to = 3, start = 0 }\ntransition.n = "n + 1"\nreward.all = "n"\n'
    assert optimum(text + "experiment.max_steps = 3") == 0 + 1 + 2
    with pytest.raises(InputError, match=r"test.toml:3:\d+: \[transition\] n: .*4.* This can happen within a trial"):
        optimum(text, 4)


def test_an_action_stands_until_the_next_turn():
    text = ONE + 'agents.a.acts = "step % 2 == 0"\nreward.all = "a.x == step % 2"'
    assert optimum(text, 4) == 2
    assert optimum(text.replace("== 0", "< 2"), 4) == 4


def test_a_random_turn_is_the_same_draw_in_the_step_that_follows():
    text = ONE + 'definitions.turn = "chance(0.25)"\nagents.a.acts = "turn"\nreward.all = "a.x * turn"'
    assert optimum(text, 3) == pytest.approx(3 * 0.25)


def test_what_only_learners_and_metrics_read_is_no_obstacle():
    text = """
        agents.a = { count = 2, actions.x = [0, 1], groups.some.where = "chance(0.5)" }
        states.noise = { real = true, start = 0 }
        transition = { noise = "normal(noise, 1)", done = true }
        reward.a = "a[0].x + a[1].x + chance(0.5)"
        learner.epsilon = "1 / (trial + 1)"
        metrics.drift.last = "noise"
    """
    assert optimum(text) == 2.5


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (ONE + 'reward.all = "1 + normal(0, 1)"', r"test.toml:2:19: \[reward\] all: .*continuous draw"),
        (ONE + 'states.v = { real = true, start = 0 }\nreward.all = "v"', r'test.toml:2:.*"v" is continuous'),
        (ONE + 'agents.b.actions.y = [0]\nreward = { all = 1, b = "a.x" }', r"\[reward\] b: .*differ by agent"),
        (ONE + 'reward.all = "trial"', "reads trial"),
        (ONE + 'states.s = { values = [0, 1], keep = true }\nreward.all = "s"', "drawn once a run"),
        (ONE + 'states.s = { values = [0, 1], keep = true }\ntransition.s = "a.x"\nreward.all = "s"', "across trials"),
        (ONE + 'states.goal = [0, 1]\nobservations.a.belief.likelihood = "1"', "a belief is continuous"),
        (ONE + "agents.a.count = 31", "31 agents"),
        (ONE + "agents.a.count = 30", "1,073,741,824 joint actions"),
        (ONE + 'states.s = { from = 0, to = 99999 }\nreward.all = "s"', "at least 3,162 states"),
        (ONE + 'reward.all = "sum(chance(0.5) for i in range(99))"', "can fall in more than"),
    ],
)
def test_what_has_no_tables_is_refused_with_the_reason(text, reason):
    with pytest.raises(InputError, match=reason):
        tables_of(cell(text))
    assert reference(cell(text)) is None


def test_a_long_chain_of_states_is_refused_before_it_is_followed():
    text = (
        ONE
        + """
        states.s = { from = 0, to = 9999, start = 0 }
        transition.s = "s + 1 + 0 * sum(chance(0.5) for i in range(10))"
        reward.all = "s"
    """
    )
    with pytest.raises(InputError, match="the 1,000 states found so far have about 2,048,000 outcomes"):
        tables_of(cell(text))


def roll(key):
    return below(key, 6) + 1


@frozen
class Dice(Environment):
    functions = ("two", "same", "real", "own")

    def scenario(self):
        return {}

    def second(self, key):
        return roll(key + 1)

    def two(self, key: int) -> int:
        return roll(key) + self.second(key)

    def same(self, key: int) -> bool:
        return engine.chance(key, 0.4) and below(key, 4) == 1

    def real(self, key: int) -> float:
        return uniform(key)

    def own(self, key: int) -> int:
        return key % 2


def test_an_environments_draws_are_followed_through_its_own_functions(monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    coordtui.register(Dice)
    dice = 'environment.use = "dice"'
    assert reward("two() == 7", dice) == pytest.approx([1 / 6] * 2)
    assert reward("same()", dice) == pytest.approx([0.4 - 0.25] * 2)
    assert roll(5) in range(1, 7)
    for rule, reason in (("real()", "continuous"), ("own()", "its own random numbers")):
        with pytest.raises(InputError, match=reason):
            reward(rule, dice)


def test_export_then_import_keeps_the_optimum():
    text = dpomdp_text(cell(GUESS))
    assert "Horizon 3 covers" in text  # two steps, and the opening in which the goal is seen
    assert Optimum().solve(parse(text).tables, 3).value == pytest.approx(0.9)


def test_the_reference_is_the_optimum_or_else_a_bound():
    assert reference(cell(GUESS), 60) == Reference(pytest.approx(0.9), exact=True)
    bound = reference(cell(ONE + 'states.s = [0, 1]\nreward.all = "a.x == s"\nexperiment.max_steps = 10'), 60)
    assert (bound.value, bound.label) == (5, "optimum")
    bound = reference(cell('extends = "dec-tiger"', **{"parameters.horizon": 14}), 1.5)
    assert bound.label == "upper bound"
    assert 15.18 < bound.value <= 14 * 20  # the published optimum at horizon 10, and opening the right door always


def test_lasting_stops_at_the_longest_trial():
    assert paying_steps(tables_of(cell(GUESS)), 1000) == 2
    assert paying_steps(tables_of(cell(ONE + "reward.all = 1")), 10**9) == 10**9


TERMS = st.sampled_from(["s", "a.x", "b.x", "step", "coin", "chance(0.3)", "choice([0, 1, 1])"])
BITS = st.builds("({} + {} * {}) % 2".format, TERMS, TERMS, TERMS)


@settings(max_examples=6)
@given(st.lists(BITS, min_size=6, max_size=6))
def test_following_the_optimal_policy_in_the_real_engine_earns_its_value(rules):
    text = """
        definitions.coin = "chance(0.6)"
        agents = {{ a.actions.x = [0, 1], b.actions.x = [0, 1] }}
        states.s = [0, 1]
        observations.a.sensors.o = {{ values = [0, 1], value = "{}", start = "s" }}
        observations.b.sensors.o = {{ values = [0, 1], value = "({} + next.s) % 2" }}
        transition = {{ s = "{}", done = "{} and chance(0.5)" }}
        reward.all = "(a.x == s) * (b.x == next.s) + {} - {}"
        experiment.max_steps = 3
    """.format(*rules)
    problem = problem_of(cell(text))
    best = solve(problem).optimum
    nodes, env, returns = choices(problem.tables, best.policy), parallel_env(cell(text)), []
    for trial in range(400):
        seen, _ = env.reset(seed=None if trial else 1)
        at = {
            "a": next(node for node in nodes["a"] if node.step == 0 and node.after == (str(seen["a"][0]),)),
            "b": nodes["b"][0],
        }
        while True:
            seen, _, _, _, infos = env.step({name: int(node.action) for name, node in at.items()})
            if not env.agents:
                break
            at = {name: nodes[name][node.then.get(str(seen[name][0]), 0)] for name, node in at.items()}
        returns.append(infos["a"]["metrics"]["return"])
    assert abs(np.mean(returns) - best.value) <= 4 * np.std(returns) / sqrt(len(returns)) + 1e-9
