"""Random functions against their closed forms. Each tolerance is over four standard errors."""

import pytest

import coordtui

WORLD = """
[parameters]
weights = [1, 0, 3]
goals = [2.5, 7.5]
[definitions]
coin = "chance(0.5)"
"flip()" = "chance(0.5)"
[agents.crew]
count = 6
actions.say = ["yes", "no", "maybe", "never"]
definitions.own = "chance(0.5)"
learner = { use = "fixed", action = "['yes', 'yes', 'yes', 'no', 'no', 'maybe'][me.index]" }
[experiment]
runs = 1
trials = 1
max_steps = 4000
"""
MEANS = {
    "chance(0.2)": 0.2,
    "chance(0) + chance(1)": 1,
    "normal(1, 2) < 3": 0.8413,
    "choice([10, 20, 30, 40]) == 20": 0.25,
    "choice(['a', 'b', 'c'], weights) == 'c'": 0.75,
    "choice(range(3), weights=weights) == 1": 0,
    "choice(c for c in crew if c.say != 'yes').index == 5": 1 / 3,
    "coin == coin": 1,
    "flip() == flip()": 0.5,
    "chance(0.5) == chance(0.5)": 0.5,
    "crew[0].own == crew[0].own": 1,
    "crew[0].own == crew[1].own": 0.5,
    "sum(chance(0.5) for c in crew) == 3": 20 / 64,
    "sum(flip() for c in crew for k in range(4) if c.index < 1) == 2": 6 / 16,
    "vote((c.say, 1) for c in crew) == 'yes'": 1,
    "vote((c.say, c.index) for c in crew) == 'no'": 1,
    "vote((c.say, [2, 2, 2, 3, 3, 6][c.index]) for c in crew) == 'maybe'": 1 / 3,
    "vote((c.say, abs(c.index - 5) == 0) for c in crew) == 'maybe'": 1,
    "vote((c.say, 1) for c in crew if 1 <= c.index <= 4) == 'no'": 0.5,
    "vote((c.say, 0 * abs(c.index - 1)) for c in crew) == 'maybe'": 1 / 3,
    "vote((c.say, -1 * abs(c.index - 9)) for c in crew) == 'maybe'": 1,
    "vote([('a', 0.5), ('b', 0.25), ('b', 0.25)]) == 'a'": 0.5,
    "vote((g, 1) for g in goals) == 7.5": 0.5,
    "vote((min(c.index, 1), (c.index * 2 == 0) * (1 - 6 * k)) for k in [0, 1] for c in crew)": 1,
    "choice(agents).index == 2": 1 / 6,
    "vote((c.index % 2, c.index) for c in crew)": 1,
}


def test_each_mean_matches_its_closed_form(scenario):
    study = scenario(WORLD, set={f"metrics.m{k}": {"mean": text} for k, text in enumerate(MEANS)})
    (cell,) = coordtui.run(study, plain=True).cells
    found = {text: cell.final(f"m{k}")[0] for k, text in enumerate(MEANS)}
    assert found == {text: pytest.approx(mean, abs=0.033 if 0 < mean < 1 else 0) for text, mean in MEANS.items()}
