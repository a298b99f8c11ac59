from itertools import accumulate

import pytest

import coordtui
from coordtui.engine import replaying
from coordtui.engine.replaying import replay

WALK = """
agents.a.actions = { by = [1, 2], mood = ["calm", "wild"] }
states.x = { from = 0, to = 6, start = 0 }
observations.a.states = ["x"]
transition = { x = "x + a.by", done = "next.x >= 5" }
reward.all = "normal(a.by, 1)"
learner.epsilon = 0.3
experiment = { runs = 3, trials = 30, max_steps = 4 }
metrics.spread = { use = "entropy", of = "x", window = 7 }
"""


def test_every_trial_is_the_one_that_the_experiment_played(scenario):
    study = scenario(WALK)
    (cell,) = coordtui.run(study, plain=True).cells
    for run, number in [(0, 0), (1, 6), (1, 7), (2, 15), (2, -1)]:
        trial = replay(study, run, number, plain=True)
        assert (trial.run, trial.number) == (run, number % 30)
        *_, total = accumulate(step.rewards["all"] for step in trial.steps)  # sum() compensates, from Python 3.12
        assert total == trial.earned == cell.curves("return")[run, number]
        assert len(trial.steps) == cell.curves("steps")[run, number]
        x = trial.start["x"]
        for step in trial.steps:
            assert step.observations["a"] == {"x": x}
            x += step.actions["a"]["by"]
            assert step.state == {"x": x}


def test_getting_there_compiled_gives_the_same_trial(scenario, monkeypatch):
    monkeypatch.setattr(replaying, "PLAIN_SECONDS", 0)
    assert replay(scenario(WALK), 1, 20) == replay(scenario(WALK), 1, 20, plain=True)


def test_a_transcript_names_members_and_shows_only_those_whose_turn_it_is(scenario):
    text = """
    agents.cell = { grid = [1, 2], actions.say = ["no", "yes"], acts = "me.col == step" }
    states.said = { values = [0, 1], start = 0, per = "cell" }
    observations.cell.sensors.time = { values = [0, 1], value = "step" }
    transition.said = "me.say == 'yes'"
    reward.cell = "me.col / 2"
    learner = { use = "fixed", action = "yes" }
    experiment = { trials = 2, max_steps = 2, evaluate_every = 2 }
    """
    assert list(replay(scenario(text), plain=True).lines()) == [
        "Run 0, trial 1 (greedy)",
        "start: cell[0, 0].said=0, cell[0, 1].said=0",
        "step 0",
        "  cell[0, 0]: time=nothing yet -> say=yes",
        "  reward: cell[0, 0]=0, cell[0, 1]=0.5",
        "  state: cell[0, 0].said=1, cell[0, 1].said=0",
        "step 1",
        "  cell[0, 1]: time=0 -> say=yes",
        "  reward: cell[0, 0]=0, cell[0, 1]=0.5",
        "  state: cell[0, 0].said=1, cell[0, 1].said=1",
        "Truncated after 2 steps, with return 0.5.",
    ]


@pytest.mark.parametrize(("run", "trial"), [(3, 0), (-1, 0), (0, 30), (0, -31)])
def test_a_run_or_trial_that_never_was_is_refused(scenario, run, trial):
    with pytest.raises(coordtui.InputError, match="there is no"):
        replay(scenario(WALK), run, trial)


COUNTING = """
agents.a.actions.x = [0, 1]
transition.done = true
reward.all = "trial"
experiment = { trials = 50, until = "trial == 6" }
"""


def test_the_last_trial_is_the_last_that_until_let_the_run_play(scenario):
    study = scenario(COUNTING)
    assert [replay(study, 0, number, plain=True).earned for number in (-1, -7, 0, 6)] == [6, 0, 0, 6]
    for number in (7, 49, 50, -8):
        with pytest.raises(coordtui.InputError, match=f"no trial {number}: run 0 ended after trials 0 to 6"):
            replay(study, 0, number, plain=True)
    assert replay(scenario(COUNTING.replace("== 6", "== 99")), plain=True).number == 49


FIELD = """
agents.a.actions.x = [0]
states.crop = { shape = [1, 3], values = ["ripe", "cut"], start = "ripe" }
states.day = { from = 0, to = 2, start = 0 }
observations.a.states = ["crop"]
transition = { crop = { set = "(0, 2, 'cut')" }, day = "1" }
learner.use = "random"
experiment = { max_steps = 2, trials = 1 }
"""


def test_a_small_array_is_printed_whole(scenario):
    assert "  state: crop=[[ripe, ripe, cut]], day=1" in replay(scenario(FIELD), plain=True).lines()


def test_a_large_array_is_cut_and_then_only_its_changes_are_printed(scenario):
    trial = replay(scenario(FIELD.replace("[1, 3]", "[20, 30]")), plain=True)
    lines = list(trial.lines())
    assert lines[1] == f"start: crop=[{'ripe, ' * 10}… of 600 entries], day=0"
    assert [line for line in lines if "changed" in line] == ["  changed: day=1, crop[0, 2]=cut", "  changed: nothing"]
    assert max(map(len, lines)) < 120
    assert trial.as_json()["steps"][0]["state"]["crop"][19] == ["ripe"] * 30


def test_of_a_large_population_the_first_ten_are_printed(scenario):
    text = 'agents.d = { count = 301, actions.x = [0], match.pairs = "all" }\ntransition.done = true\nreward.d = 1'
    lines = list(replay(scenario(text), 0, 0, plain=True).lines())
    assert len(lines) == 17 and lines[13] == "  … and 290 more members"
    assert lines[1].endswith("… and 290 more") and lines[14].endswith("=1, … and 290 more")
