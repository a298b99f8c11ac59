"""The learners as a scenario uses them."""

import pytest
from pytest import approx

import coordtui
from coordtui.engine.replaying import after

ONE_STATE = ["fmq", "recursive-fmq"]
INDEPENDENT = ["distributed", "hysteretic", "lenient", "q", "random", "roth-erev", "sarsa", "wolf-phc", *ONE_STATE]
EVERY = [*INDEPENDENT, "centralised", "joint-action"]

TWO_STEPS = """
agents.first.actions.pick = [0, 1]
agents.second.actions.pick = [0, 1]
states.late = { values = [0, 1], start = 0 }
observations = { first.states = ["late"], second.states = ["late"] }
transition = { late = 1, done = "late" }
reward.all = "late * 10 * first.pick"
experiment = { runs = 1, trials = 2000 }
"""


def test_sarsa_values_the_policy_that_it_follows_and_q_the_best_one(scenario):
    def value_of_the_start(use):
        learner = {"learner.use": use, "learner.epsilon": 1, "learner.alpha": "1 / visits"}
        run = after(scenario(TWO_STEPS, set=learner).cells[0], 0, 2000, plain=True)
        return run.learners[0].tables["values"][0, 0].tolist()

    assert value_of_the_start("q") == approx([9, 9], abs=0.1)
    assert value_of_the_start("sarsa") == approx([4.5, 4.5], abs=0.5)


@pytest.mark.parametrize("like_q", [{"use": "sarsa"}, {"use": "hysteretic", "beta": 0.1}, {"use": "fmq", "c": 0}])
def test_special_cases_play_a_matrix_game_exactly_as_q_does(like_q):
    def digest(learner):
        settings = {f"learner.{key}": value for key, value in learner.items()}
        return coordtui.run("climbing", conditions="independent", set=settings, runs=1, trials=900, plain=True).digest

    assert digest(like_q) == digest({"use": "q"}) != digest({"use": "hysteretic"})


def test_a_centralised_learner_climbs_to_the_optimum():
    settings = {"learner.use": "centralised", "learner.temperature": False, "learner.epsilon": 0.5}
    settings["experiment.evaluate_every"] = 300
    results = coordtui.run("climbing", conditions="independent", set=settings, runs=5, trials=300, plain=True)
    assert results.cells[0].final("return").tolist() == [11] * 5


def test_a_joint_action_learner_knows_the_payoffs_of_actions_that_it_does_not_prefer():
    settings = {"learner.use": "joint-action", "learner.alpha": 1}
    study = coordtui.load("climbing", conditions="independent", set=settings)
    first, second = (each.tables["joint"].reshape(3, 3) for each in after(study.cells[0], 0, 200, plain=True).learners)
    assert first.tolist() == second.T.tolist() == [[11, -30, 0], [-30, 7, 6], [0, 0, 5]]


def test_members_of_one_population_may_use_different_learners(scenario):
    study = scenario("""
    [agents.crew]
    count = 3
    actions.pick = [0, 1, 2]
    groups.stubborn = { where = "me.index == 0", learner = { use = "fixed", action = "trial % 2" } }
    groups.careless = { where = "me.index == 1", learner.use = "random" }
    learner = { use = "distributed", epsilon = 0.5 }
    [transition]
    done = true
    [reward]
    crew = "me.pick"
    [experiment]
    runs = 1
    trials = 1200
    evaluate_every = 2
    final = 500
    [metrics]
    stubborn = { last = "crew[0].pick" }
    careless = { last = "crew[1].pick" }
    keen = { last = "crew[2].pick" }
    """)
    (cell,) = coordtui.run(study, plain=True).cells
    assert tuple(cell.final(name)[0] for name in ("stubborn", "careless", "keen")) == (1, approx(1, abs=0.12), 2)


def test_fixed_reads_the_state_and_takes_an_expression_for_each_part(scenario):
    study = scenario("""
    agents.walker.actions = { way = ["left", "right"], pace = [1, 2] }
    states.x = { from = 0, to = 9, start = 0 }
    transition.x = "x + walker.pace * (1 if walker.way == 'right' else -1)"
    reward.all = "next.x"
    learner = { use = "fixed", action = { way = "right", pace = "2 if x < 4 else 1" } }
    experiment = { runs = 1, trials = 1, max_steps = 4 }
    """)
    assert coordtui.run(study, plain=True).cells[0].final("return") == [2 + 4 + 5 + 6]


@pytest.mark.parametrize("use", [*EVERY, "bush-mosteller", "linear-q", "q-lambda", "vdn"])
def test_an_agent_may_have_only_one_action(scenario, use):
    text = "agents = { idle.actions.pick = [7], other.actions.pick = [0, 1] }\nreward.all = 'idle.pick'"
    settings = {"agents.idle.learner.use": use, "experiment.max_steps": 3}
    assert coordtui.run(scenario(text, set=settings, runs=1, trials=2), plain=True).cells[0].final("return") == [21]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"learner.use": "fmq"}, '"fmq" does not suit first: .* one state, and this agent has 2 observations'),
        ({"learner.use": "recursive-fmq"}, '"recursive-fmq" does not suit first: .* one state'),
        ({"learner.use": "joint-action", "agents.second.actions.pick": [0]}, "no other agent has a choice"),
        ({"learner.use": "joint-action", "agents.second.count": 40}, "far too many joint actions"),
        ({"learner.use": "centralised", "agents.second.count": 40}, "far too many joint actions"),
        ({"learner.use": "centralised", "agents.second.acts": "late"}, "a team chooses together"),
        ({"learner.use": "roth-erev", "learner.initial": 0}, "initial must be above 0, not 0"),
        ({"learner.use": "roth-erev", "reward.all": -1}, "rewards cannot be negative"),
        ({"learner.use": "fixed"}, "action"),
        ({"learner.use": "fixed", "learner.action": 5}, "5"),
        ({"learner.use": "wolf-phc", "learner.temperature": 1}, 'unknown key "temperature"'),
        ({"learner.use": "hysteretic", "learner.beta": 2}, "from 0 to 1"),
    ],
)
def test_a_learner_that_does_not_suit_says_why(scenario, settings, reason):
    with pytest.raises(coordtui.InputError, match=reason):
        coordtui.run(scenario(TWO_STEPS, set=settings), plain=True)


@pytest.mark.parametrize(
    ("uses", "count"),
    [(["q", "centralised", "joint-action", "fixed"], "false"), (INDEPENDENT, 3)],
    ids=["alone", "in populations"],
)
def test_every_learner_compiles_and_gives_the_plain_numbers(scenario, uses, count):
    """One program holds them all, since compiling is most of the cost. test_under_masks.py compiles each one alone."""
    text = """
    states.x = { from = 0, to = 2 }
    transition = { x = "choice(x.values)", done = "chance(0.3)" }
    experiment = { runs = 1, trials = 60, evaluate_every = 3 }
    learner = { use = "q", epsilon = 0.2, alpha = "1 / visits" }
    """
    for use in uses:
        name, learner = use.replace("-", "_") + "_agent", f'use = "{use}"' + ', action = "x % 2"' * (use == "fixed")
        text += f"agents.{name} = {{ count = {count}, actions.pick = [0, 1], learner = {{ {learner} }} }}\n"
        text += f"observations.{name}.states = {[] if use in ONE_STATE else ['x']}\n"
        text += f'reward.{name} = "(me.pick == x % 2) + chance(0.5)"\n'
    study = scenario(text)
    assert coordtui.run(study, notify=pytest.fail).digest == coordtui.run(study, plain=True).digest
