"""Sounds of several symbols, of several speakers, and between partners."""

import pytest

import coordtui
from coordtui.engine import Run

WORDS = """
[agents.teller]
learner = { use = "fixed", action = { sound_0 = "goal // 3", sound_1 = "goal % 3" } }
[agents.guesser]
actions.guess = { from = 0, to = 8 }
[states]
goal = { from = 0, to = 8 }
[observations.guesser]
sound = { speaker = "teller", symbols = 3, length = 2 }
[transition]
done = "step == 1"
[reward]
all = "step == 1 and guesser.guess == goal"
[learner]
initial = 2
alpha = 1
[experiment]
runs = 1
trials = 400
final = 100
[metrics]
intact = { last = "next.guesser.heard == [goal // 3, goal % 3] and teller.sound == [goal // 3, goal % 3]" }
first = { last = "next.guesser.heard[0] == goal // 3" }
"""


def finals(study):
    cell = coordtui.run(study, plain=True).cells[0]
    return {metric: cell.summary(metric).mean for metric in cell.metrics}


def test_two_symbols_of_three_name_nine_goals(scenario):
    found = finals(scenario(WORDS))
    assert (found["intact"], found["return"]) == (1, 1)


def test_noise_strikes_each_symbol_on_its_own(scenario):
    noisy = {"observations.guesser.sound.noise": 0.75, "experiment": {"trials": 3000, "final": 3000}}
    found = finals(scenario(WORDS, set=noisy))
    assert (found["first"], found["intact"]) == pytest.approx((0.5, 0.25), abs=0.03)


def test_a_message_that_is_always_heard_replaces_what_is_said(scenario):
    run = Run(scenario(WORDS, set={"observations.guesser.sound.always": [2, 1]}).cells[0])
    run.start_trial()
    run.step()
    assert run.evaluate("next.guesser.heard") == [2, 1]


@pytest.mark.parametrize("always", [1, [0, 3], [-1, 0], [0, 0, 0]])
def test_what_is_always_heard_must_be_a_message(scenario, always):
    with pytest.raises(coordtui.InputError, match="always: give a list of 2 symbols, each from 0 to 2"):
        scenario(WORDS, set={"observations.guesser.sound.always": always})


CHORUS = """
[agents.alto]
learner = { use = "fixed", action = "1" }
[agents.bass]
count = 2
learner = { use = "fixed", action = "2 + me.index" }
[agents.ear]
[observations.ear]
sound = { speaker = ["bass", "alto"], symbols = 4 }
[experiment]
max_steps = 2
"""


def after_a_step(study, expression):
    run = Run(study.cells[0])
    run.start_trial()
    run.step()
    return run.evaluate(expression)


def test_several_speakers_are_heard_in_the_order_named(scenario):
    assert after_a_step(scenario(CHORUS), "[next.ear.heard_0, next.ear.heard_1, next.ear.heard_2]") == [2, 3, 1]


PAIRS = """
[agents.p]
count = 5
match = { pairs = "all", roles = ["speaker", "hearer"] }
learner = { use = "fixed", action = "me.index + 1 if me.role == 'speaker' else 0" }
[observations.p]
sound = { speaker = "me.partner", symbols = 6, role = "speaker" }
[experiment]
max_steps = 2
"""


def test_a_hearer_hears_its_partner_and_a_speaker_hears_zero_even_through_noise(scenario):
    assert after_a_step(scenario(PAIRS), "[next.h.heard - h.partner.index for h in p.hearer]") == [1, 1]
    noisy = scenario(PAIRS, set={"observations.p.sound.noise": 1})
    assert after_a_step(noisy, "[next.s.heard for s in p.speaker]") == [0, 0]


def test_the_other_role_cannot_make_the_sound(scenario):
    study = scenario(PAIRS, set={"agents.p.learner.action": "1"})
    assert after_a_step(study, "[[s.sound, s.partner.sound] for s in p.speaker]") == [[1, 0], [1, 0]]


RING = {
    "agents.p": {"match": False, "network": {"use": "ring"}, "learner": {"action": "me.index"}},
    "observations.p.sound": {"speaker": "me.neighbours", "role": False},
}


def test_each_neighbour_is_heard(scenario):
    heard = after_a_step(scenario(PAIRS, set=RING), "[[next.m.heard_0, next.m.heard_1] for m in p]")
    assert heard == [[1, 4], [0, 2], [1, 3], [2, 4], [0, 3]]


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        (CHORUS, {"observations.ear.sound.speaker": []}, "at least one speaker"),
        (CHORUS, {"observations.ear.sound.speaker": ["alto", "alto"]}, "each only once"),
        (CHORUS, {"observations.ear.sound.speaker": ["alto", "bas"]}, 'unknown agent "bas". Did you mean "bass"'),
        (CHORUS, {"observations.ear.sound.speaker": "me.partner"}, "Give ear a match"),
        (CHORUS, {"observations.ear.sound.speaker": "me.neighbours"}, "Give it a network"),
        (CHORUS, {"observations.ear.sound.role": "solo"}, "Give bass a match with roles"),
        (CHORUS, {"observations.ear.sound.length": 12}, "more than 1,000,000 actions"),
        (CHORUS, {"observations.alto.sound": {"speaker": "bass", "symbols": 4, "length": 2}}, "agree on length"),
        (PAIRS, {"observations.p.sound.role": "speakr"}, 'Did you mean "speaker"'),
        (PAIRS, RING | {"agents.p.count": 9, "agents.p.network": {"use": "lattice", "wrap": False}}, "same number"),
    ],
)
def test_a_sound_that_cannot_be_says_why(scenario, text, changes, message):
    with pytest.raises(coordtui.InputError, match=message):
        scenario(text, set=changes)
