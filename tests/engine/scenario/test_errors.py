"""Bad input gets a message that says where and why."""

import pytest

import coordtui

GOOD = """\
[parameters]
size = 4
payoff = [[1, 2], [3, 4]]
[definitions]
ahead = "x + leader.force"
[agents.leader]
actions.force = [0, 1]
actions.turn = ["left", "right"]
[states]
x = { from = 0, to = "size", start = 0 }
[observations.leader]
states = ["x"]
[transition]
x = "min(ahead, size)"
done = "next.x == size"
[reward]
all = "-1"
[learner]
use = "q"
[experiment]
runs = 1
trials = 3
"""

SLIPS = [
    (
        "leader.force",
        "leader.froce",
        '5:14: [definitions] ahead: unknown name "leader.froce". Did you mean "leader.force"?',
    ),
    ("min(ahead", "min(ahaed", '14:10: [transition] x: unknown name "ahaed". Did you mean "ahead"?'),
    ('x = "min(ahead, size)"', 'x = """min(\n  ahead,\n  sise)"""', '16:3: [transition] x: unknown name "sise"'),
    ('x = "min', 'y = "min', '14:1: [transition] y: unknown state "y"'),
    ("[reward]", "[rewards]", 'unknown key "rewards". Did you mean "reward"?'),
    ('all = "-1"', 'laeder = "-1"', '17:1: [reward] laeder: unknown agent "laeder". Did you mean "leader"?'),
    ("runs = 1", "run = 1", '21:1: [experiment] run: unknown key "run". Did you mean "runs"?'),
    ("runs = 1", "runs = 2.9", "21:1: [experiment] runs: expected a whole number, found 2.9"),
    ("runs = 1", "runs = 1979-05-27", "expected a whole number"),
    ("runs = 1", "runs =\u00a01", "a no-break space"),
    ("[parameters]", "```toml\n[parameters]", "Markdown fence"),
    (GOOD, "", "test.toml: agents: a scenario needs at least one agent"),
    ("[reward]", "[learner" + ".a" * 900 + "]\n[reward]", "nested at most 32 deep"),
    ("[reward]", "".join(f"[agents.a{k}]\n" for k in range(300)) + "[reward]", "at most 256 agents"),
    ('use = "q"', 'use = "q', "closing quote"),
    ("runs = 1", "runs = 0", "must be from 1 to"),
    ("runs = 1", "runs = true", "expected a whole number, found true"),
    ("runs = 1", "runs = 1\nevaluate_every = 9", "nothing is reported"),
    ("runs = 1", "runs = ", "21:8: this is not valid TOML"),
    ('use = "q"', 'use = "sarza"', '19:1: [learner] use: no learner named "sarza" is installed. Did you mean "sarsa"?'),
    ('use = "q"', 'use = "q"\nalpah = 1', '20:1: [learner] alpah: unknown key "alpah". Did you mean "alpha"?'),
    ('use = "q"', 'use = "q"\nbeta = 0.1', 'unknown key "beta"'),
    ('use = "q"', 'use = "q"\nepsilon = 1.5', "20:1: [learner] epsilon: must be from 0 to 1, not 1.5"),
    ('use = "q"', 'use = "q"\nepsilon = nan', "[learner] epsilon"),
    ('use = "q"', 'use = "q"\nalpha = "1 / vists"', 'Did you mean "visits"?'),
    ('["x"]', '["y"]', 'there is no state "y" that leader could see'),
    ('["x"]', '"x"', "expected a list"),
    ('["x"]', '["x"]\ngoal = true', 'there is no state "goal"'),
    ('["x"]', '["x"]\nsound = { speaker = "laeder" }', 'Did you mean "leader"?'),
    ('["x"]', '["x"]\nsound = { speaker = "leader", noise = 2 }', "must be from 0 to 1"),
    ('["x"]', '["x"]\nbelief = { about = "x", likelihood = 1 }', "must not change within a trial"),
    ('["x"]', '["x"]\nmemory = 30', "the limit is 2 GB"),
    ('["x"]', '["x"]\nsensors.force = { values = [0], value = 0 }', '"leader.force" would mean two things'),
    ('["x"]', '["x"]\nsensors.s = { values = [0] }', '"value" is missing'),
    ('to = "size"', "to = -1", "10:1: [states] x: the domain is empty"),
    ('to = "size"', 'to = "size", step = 3', "do not land on 4"),
    ('to = "size"', 'to = "size", step = 0', "step must be positive"),
    ('to = "size"', "to = 1e12", "at most 1,000,000 values"),
    ('to = "size"', 'to = "9 ** 9 ** 9"', "overflows"),
    ('to = "size"', 'to = "x"', "Only parameters can be used here"),
    ("start = 0", "start = 7", "[states.x] start: the value 7 is outside the domain (0, 1, 2, 3, 4)"),
    ("start = 0", 'start = "leader.force"', "an action is not known when a trial starts"),
    ("start = 0", 'start = "x"', "in a cycle: x -> x"),
    ("start = 0", 'start = 0, keep = "false"', 'expected true or false, found "false"'),
    ("[0, 1]", "[]", "a domain has from 1"),
    ("[0, 1]", "[0, 0]", "listed twice"),
    ("[0, 1]", '[0, "sise"]', 'Did you mean "size"?'),
    ('"-1"', "\"leader.turn == 'lfet'\"", 'this can never be "lfet". Did you mean "left"?'),
    ('"-1"', "\"leader.turn in ['left', 'up']\"", 'this can never be "up"'),
    ('"-1"', "\"leader.turn in ('a', 'b', 'c', 'left')\"", 'this can never be "a"'),
    ('"-1"', '"leader.turn == left"', "A word goes in quotes"),
    ('"-1"', '"leader.turn == 0"', "is used as a number"),
    ('"-1"', '"leader.turn"', "expected a number here, not a word"),
    ('"-1"', '"payoff[2][0]"', "the index 2 is outside the list"),
    ('"-1"', '"payoff[0][-1] if x else 0"', "the index -1 is outside the list"),
    ('"-1"', '"payoff[0]"', "not a list"),
    ('"-1"', '"1 / 0"', "division by zero"),
    ('"-1"', '"chance(1.5)"', "a probability must be from 0 to 1, not 1.5"),
    ('"-1"', '"1 if size == 4 else tyop"', 'unknown name "tyop"'),
    ('"-1"', '"x ^ 2"', "Write ** for a power"),
    ('"-1"', '"me.force"', '"me" means nothing here'),
    ('"-1"', '"expected(x)"', "belief"),
    ('"-1"', '"1) + (2"', "not an expression"),
    ('"-1"', '""', "empty"),
    ('"-1"', "\"__import__('os')\"", 'unknown name "__import__"'),
    ('"-1"', '"x.__class__"', 'unknown name "__class__"'),
    ('"-1"', '"(lambda: 1)()"', "not part of the scenario language"),
    ('"-1"', "\"open('f')\"", 'unknown name "open"'),
    ('"-1"', '"' + "(" * 500 + "1" + ")" * 500 + '"', "not an expression"),
    ('"-1"', '"' + "1 + " * 5000 + '1"', "nested"),
    ('"-1"', '"sum(1 for a in range(10**6) for b in range(10**6))"', "more than 100,000,000 items"),
    ('"x + leader.force"', '"next.x"', "in a cycle: next.x -> ahead -> next.x"),
    ('ahead = "x + leader.force"', 'ahead = "f(x)"\n"f(a)" = "f(a)"', "in a cycle: f -> f"),
    ("[agents.leader]", 'unused = "tyop"\n[agents.leader]', 'unknown name "tyop"'),
    ("[agents.leader]", 'unused = "leader.tyop"\n[agents.leader]', 'unknown name "leader.tyop"'),
    ("[agents.leader]", "[agents.leader]\ncount = 1e9", "must be from 1 to 1,000,000"),
    ("[agents.leader]", '[agents.leader]\nacts = "leader.force"', "an action is not known before the agents choose"),
    ("size = 4", "size = 4\nlambda = 1", '"lambda" already has a meaning'),
    ("size = 4", "size = 4\nx = 1", '"x" is also in [parameters]'),
    ("size = 4", 'size = "b"\nb = "size"', "in a cycle"),
    ("size = 4", "size = 1979-05-27", "a parameter is a finite number"),
    (
        "[parameters]",
        'extends = "block-pusing"\n[parameters]',
        '1:1: extends: there is no file or built-in scenario "block-pusing". Did you mean "block-pushing"?',
    ),
    ("trials = 3", 'trials = 3\n[conditions.a]\nlike = ["b"]\n[conditions.b]\nlike = ["a"]', "in a cycle: a -> b -> a"),
    (
        "trials = 3",
        "trials = 3\n[conditions.a]\nparameters.sise = 3",
        '24:12: [parameters] sise: nothing uses "sise". Did you mean "size"?',
    ),
    ("trials = 3", 'trials = 3\n[conditions.a]\nreward.all = "tyop"', '24:15: [reward] all: unknown name "tyop"'),
    ("trials = 3", 'trials = 3\n[metrics]\nm = { maen = "x" }', 'Did you mean "mean"?'),
    ("trials = 3", 'trials = 3\n[metrics]\nm = { mean = "xx" }', '24:15: [metrics] m: unknown name "xx"'),
    ("trials = 3", 'trials = 3\n[metrics]\nsteps = { mean = "x" }', "always measured"),
    ("trials = 3", "trials = 3\n[sweep]\nsise = [1, 2]", 'Did you mean "size"?'),
    ("trials = 3", "trials = 3\n[sweep]\nsize = []", "at least one value"),
    ("trials = 3", "trials = 1e11", "experiment.record"),
]


@pytest.mark.parametrize(("good", "bad", "message"), SLIPS, ids=[bad[:40] for _, bad, _ in SLIPS])
def test_a_slip_is_found_on_loading(scenario, good, bad, message):
    assert good in GOOD
    with pytest.raises(coordtui.InputError) as caught:
        scenario(GOOD.replace(good, bad))
    assert str(caught.value).startswith("test.toml")
    assert message in str(caught.value)


def test_definitions_that_double_at_each_level_are_refused_quickly(scenario):
    chain = "".join(f'"f{k}(a)" = "f{k + 1}(a) + f{k + 1}(a)"\n' for k in range(40)) + '"f40(a)" = "a"\n'
    with pytest.raises(coordtui.InputError, match=r"lines of code|worked out before the run"):
        scenario(GOOD.replace("[definitions]\n", "[definitions]\n" + chain).replace('"-1"', '"f0(x)"'))


FAULTS = {
    "1 / (2 - step)": "division by zero.",
    "x % (2 - step)": "division by zero.",
    "payoff[0][step]": "the index 2 is outside the list",
    "payoff[0][1 - step]": "the index -1 is outside the list",
    "payoff[0][0.5 * (step == 2)]": "the index 0.5 is outside the list",
    "sqrt(1 - step)": "sqrt() has no finite result",
    "exp(800 * (step // 2))": "exp() has no finite result",
    "(1 - step) ** 0.5": "** has no finite result",
    "1e308 * (step // 2) * 9": "the result is inf",
    "chance(0.75 * step)": "a probability must be from 0 to 1, not 1.5.",
    "choice([1, 2], [2 - step, 0])": "one must be positive",
    "mean(k for k in range(2) if k >= step)": "mean() has no items",
}
RISKY = (
    GOOD.replace('done = "next.x == size"', "")
    .replace("size = 4", "size = 4\nwhich = 0\nleap = 0\nrate = 0")
    .replace('"-1"', '"""' + " else ".join(f"{text} if which == {k}" for k, text in enumerate(FAULTS)) + ' else 0"""')
)
RISKY = RISKY.replace("min(ahead, size)", "leap * step").replace('use = "q"', 'use = "q"\nalpha = "rate * step"')
CASES = [({"which": k}, "[reward] all", message) for k, message in enumerate(FAULTS.values())]
CASES += [({"which": -1, "leap": 3}, "[transition] x", "the value 6 is outside the domain")]
CASES += [({"which": -1, "rate": 0.75}, "[learner] alpha", "must be from 0 to 1")]


@pytest.mark.parametrize(("changes", "rule", "message"), CASES)
def test_a_fault_names_its_rule_trial_and_step_plain_and_compiled_alike(scenario, changes, rule, message):
    messages = []
    for plain in (True, False):
        with pytest.raises(coordtui.InputError) as caught:
            coordtui.run(scenario(RISKY, set=changes), plain=plain, notify=pytest.fail)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]
    assert all(part in messages[0] for part in ("test.toml:", rule, message, "at step 2 of trial 0"))
