"""Goal, sound, belief and memory against what can be worked out by hand."""

import pytest

import coordtui
from coordtui.engine.running.run import Run


def trace(study, text, steps):
    """An expression after each of the first steps of run 0."""
    run, found = Run(study.cells[0]), []
    run.start_trial()
    for _ in range(steps):
        run.run_until(ticks=1)
        found.append(run.evaluate(text))
    return found


def final(study, metric="return"):
    return coordtui.run(study, plain=True).cells[0].summary(metric).mean


GUESS = """
[agents.teller]
[agents.guesser]
actions.guess = [0, 1]
[states]
goal = [0, 1]
[observations.teller]
goal = true
[transition]
done = "step == 1"
[reward]
all = "step == 1 and guesser.guess == goal"
[learner]
use = "q"
epsilon = 0.2
[experiment]
runs = 3
trials = 1600
evaluate_every = 2
final = 400
"""
SOUND = {"observations.guesser.sound": {"speaker": "teller", "symbols": 2}}
HONEST = {"agents.teller.learner": {"use": "fixed", "action": "goal"}}


def test_seeing_the_goal_turns_a_coin_toss_into_certainty(scenario):
    assert final(scenario(GUESS)) == pytest.approx(0.5, abs=0.06)
    assert final(scenario(GUESS, set={"observations.guesser.goal": True})) == 1


@pytest.mark.parametrize("noise", [0, 0.4])
def test_a_noisy_sound_is_right_with_probability_one_minus_half_the_noise(scenario, noise):
    study = scenario(
        GUESS, set=SOUND | HONEST | {"observations.guesser.sound.noise": noise, "learner.alpha": "1 / visits"}
    )
    assert final(study) == pytest.approx(1 - noise / 2, abs=0.05 if noise else 0)


def test_a_sound_is_heard_one_step_later(scenario):
    changes = {"agents.teller.learner": {"use": "fixed", "action": "(step + 1) % 3"}, "transition.done": False}
    sound = {"observations.guesser.sound": {"speaker": "teller", "symbols": 3, "start": 2}}
    assert trace(scenario(GUESS, set=changes | sound), "(teller.sound, guesser.heard)", 3) == [[1, 2], [2, 1], [0, 2]]


def test_members_of_a_population_hear_each_other_and_not_themselves():
    sound = {"observations.agent.sound": {"speaker": "agent", "start": 0}, "observations.agent.memory": False}
    fixed = {"learner": {"use": "fixed", "action": {"move": "listen", "sound": "me.index"}}}
    assert trace(coordtui.load("dec-tiger", set=sound | fixed), "[a.heard for a in agent]", 2) == [[0, 0], [1, 0]]


BELIEF = """
[definitions]
match = "goal == next.clue"
reading = "normal(goal, 1)"
"pay(g)" = "10 * g"
[agents.one]
actions.wait = [0]
[states]
goal = { values = [0, 1, 2], start = 0 }
clue = { values = [0, 1, 2], start = 0 }
[observations.one]
belief = { likelihood = "0.6 if match else 0.2", bins = 10 }
[transition]
clue = "[1, 1, 2, 0][step]"
[reward]
one = "expected(pay(goal))"
[experiment]
max_steps = 4
"""


def test_a_belief_follows_bayes_rule_and_the_truth_does_not_leak_through_definitions(scenario):
    weights = [[1, 3, 1], [1, 9, 1], [1, 9, 3], [3, 9, 3]]
    posteriors = [[w / sum(row) for w in row] for row in weights]
    study = scenario(BELIEF)
    assert trace(study, "one.reward", 4) == pytest.approx([10 * p[1] + 20 * p[2] for p in posteriors])
    assert trace(study, "one.belief[1]", 4) == pytest.approx([1 / 3] + [p[1] for p in posteriors[:3]])
    assert trace(study, "(next.one.belief_bin_1, next.one.belief_bin_2)", 3)[1:] == [[8, 0], [6, 2]]


def test_a_belief_restarts_from_its_prior_each_trial(scenario):
    study = scenario(BELIEF, set={"observations.one.belief.prior": [2, 1, 1], "experiment.max_steps": 1})
    assert trace(study, "one.belief[0]", 3)[::2] == [0.5, 0.5]


def test_impossible_evidence_leaves_the_belief_as_it_was(scenario):
    study = scenario(BELIEF, set={"observations.one.belief.likelihood": "goal if step == 0 else 0"})
    assert trace(study, "one.reward", 3) == pytest.approx([50 / 3] * 3)


def test_certainty_falls_in_the_last_bin(scenario):
    study = scenario(BELIEF, set={"observations.one.belief.likelihood": "match"})
    assert trace(study, "next.one.belief_bin_1", 1) == [9]


def test_a_random_draw_keeps_its_real_value_under_every_hypothesis(scenario):
    study = scenario(BELIEF, set={"observations.one.belief.likelihood": "normal_pdf(reading, goal, 1)"})
    (reading, _), (_, belief) = trace(study, "(reading, one.belief)", 2)
    weights = [2.718281828459045 ** (-((reading - g) ** 2) / 2) for g in range(3)]
    assert belief == pytest.approx([w / sum(weights) for w in weights])


def test_each_member_can_hold_a_belief_about_its_own_state(scenario):
    changes = {
        "agents.one.count": 5,
        "states.goal": {"per": "one", "start": "me.index % 3"},
        "definitions.match": False,
    }
    changes |= {"definitions.reading": False, "observations.one.belief.likelihood": "me.goal == me.index % 2"}
    assert trace(scenario(BELIEF, set=changes), "[c.reward for c in one]", 1) == [[0, 10, 0, 10, 0]]


RECALL = """
[parameters]
delay = 2
[agents.one]
actions.guess = [0, 1]
[states]
secret = [0, 1]
[observations.one]
sensors.flash = { values = [0, 1, 2], start = "secret", value = 2 }
[transition]
done = "step == delay"
[reward]
all = "step == delay and one.guess == secret"
[learner]
use = "q"
epsilon = 0.3
[experiment]
runs = 2
trials = 2400
evaluate_every = 2
final = 500
"""


def test_a_memory_of_k_reaches_back_k_minus_one_observations(scenario):
    assert final(scenario(RECALL, set={"observations.one.memory": 3})) == 1
    blind = {"observations.one.memory": 2, "reward.all": "step == delay and one.guess == secret", "parameters.delay": 3}
    fixed = blind | {"learner": {"use": "fixed", "action": "0"}, "observations.one.sensors.flash.start": 1}
    past = "(one.flash, one.observation_1_ago, one.action_1_ago, one.action_2_ago)"
    assert trace(scenario(RECALL, set=fixed), past, 4) == [[1, 3, 2, 2], [2, 1, 0, 2], [2, 2, 0, 0], [2, 2, 0, 0]]


def test_without_memory_the_flash_is_lost(scenario):
    assert final(scenario(RECALL)) == pytest.approx(0.5, abs=0.07)


def test_a_speaker_remembers_its_own_sound(scenario):
    study = scenario(GUESS, set=SOUND | {"observations.teller.memory": 1})
    assert study.cells[0].scenario.agents["teller"].observations == 2 * 3


def test_done_does_not_leak_the_truth(scenario):
    changes = {"transition.done": "goal == 0", "reward.one": "expected(done)"}
    assert trace(scenario(BELIEF, set=changes), "one.reward", 1) == pytest.approx([0.2])


def test_a_hypothesis_that_is_ruled_out_is_not_evaluated(scenario):
    changes = {"observations.one.belief": {"prior": [0, 1, 1], "likelihood": 1}, "reward.one": "expected(1 / goal)"}
    assert trace(scenario(BELIEF, set=changes), "one.reward", 1) == [0.75]


def test_a_misspelt_word_is_an_error_under_a_hypothesis_too(scenario):
    changes = {"states.side": ["left", "right"], "observations.one.belief.about": "side"}
    with pytest.raises(coordtui.InputError, match='Did you mean "right"'):
        scenario(BELIEF, set=changes | {"reward.one": "expected(side == 'rihgt')"})


def test_a_scenarios_functions_do_not_capture_the_additions(scenario):
    study = scenario(BELIEF, set={'definitions."floor(x)"': "0", 'definitions."sum(x)"': "0"})
    assert trace(study, "next.one.belief_bin_1", 2)[1] == 8


def test_a_sensor_that_has_read_nothing_yet_is_false(scenario):
    study = scenario(RECALL, set={"observations.one.sensors.flash.start": False})
    assert trace(study, "(1 if one.flash else 0, one.flash == 0)", 2) == [[0, False], [1, False]]


def test_a_draw_keeps_its_real_value_when_the_variable_reaches_it_as_an_argument(scenario):
    changes = {
        'definitions."noisy(g)"': "normal(g, 0.01)",
        "definitions.reading": "noisy(goal)",
        "states.goal.start": 2,
    }
    study = scenario(BELIEF, set=changes | {"observations.one.belief.likelihood": "normal_pdf(reading, goal, 0.01)"})
    assert trace(study, "one.reward", 1) == [20]


def test_each_voice_has_a_random_start_of_its_own(scenario):
    sound = {"agents.teller.count": 2, "observations.guesser.sound": {"speaker": "teller", "start": "choice([0, 1])"}}
    study = scenario(GUESS, set=sound | {"metrics.same.sum": "step == 0 and guesser.heard_0 == guesser.heard_1"})
    assert final(study, "same") == pytest.approx(0.5, abs=0.06)
