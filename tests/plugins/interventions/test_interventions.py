from math import log2

import numpy as np
import pytest
from attrs import frozen

import coordtui
from coordtui.engine import Array, Learner, registry
from coordtui.engine.codegen import program_of
from coordtui.engine.replaying import replay
from coordtui.plugins.interventions.findings import Finding
from coordtui.plugins.interventions.influence import causal_bits
from coordtui.plugins.interventions.interventions import intervene
from coordtui.plugins.interventions.phases import Phases, without_windows

LEWIS = """
agents.sender.acts = "step == 0"
agents.receiver = { acts = "step == 1", actions.guess = [0, 1] }
states.goal = { values = [0, 1] }
observations.sender.goal = true
observations.receiver.sound = { speaker = "sender" }
transition.done = "step == 1"
reward.all = "step == 1 and receiver.guess == goal"
learner = { use = "q", epsilon = 0.2 }
experiment = { runs = 6, trials = 150 }
"""
HONEST = {"agents.sender.learner": {"use": "fixed", "action": "goal"}}
PEEKING = HONEST | {"observations.receiver.goal": True}


def receiver(action):
    return HONEST | {"agents.receiver.learner": {"use": "fixed", "action": action}, "experiment.trials": 1}


@pytest.fixture
def find(scenario):
    def find(text=LEWIS, set=None, runs=None, **settings):
        return intervene(scenario(text, set=set, runs=runs), **{"plain": True, "points": 1, "tests": 60} | settings)[0]

    return find


def test_a_pair_that_has_learned_a_code_falls_to_chance_without_it(find):
    finding = find()
    assert finding.score("intact").mean == 1
    assert finding.score("mute").mean == pytest.approx(0.5, abs=0.08)
    assert finding.score("scramble").mean == pytest.approx(0.5, abs=0.08)
    assert finding.change("scramble").high < 0
    assert finding.influence.mean() == pytest.approx(1, abs=0.03)
    assert finding.changed.min() == 1
    assert finding.verdict() == "used"


def test_correlation_cannot_tell_a_listener_from_a_peeker_and_intervening_can(scenario, find):
    text = LEWIS + 'metrics.bits = { use = "mutual-information", between = ["receiver.heard", "receiver.guess"], '
    text += 'given = "step", window = 60 }'
    listening, peeking = receiver("me.heard if step else 0"), receiver("goal")
    digests = {coordtui.run(scenario(text, set=s, trials=60), plain=True).digest for s in (listening, peeking)}
    assert len(digests) == 1
    assert find(text, listening).verdict() == "used"
    ignored = find(text, peeking)
    assert ignored.verdict() == "ignored"
    assert [ignored.change(name).mean for name in ("mute", "scramble", "stranger")] == [0, 0, 0]
    assert not ignored.influence.any()


def test_a_learner_that_sees_the_goal_is_lost_on_new_sounds_and_ignores_those_it_has_met(find):
    assert find(set=PEEKING).verdict() == "unfamiliar"
    met = PEEKING | {"observations.receiver.sound.noise": 0.5, "agents.receiver.learner.epsilon": 1}
    finding = find(set=met)
    assert (finding.score("scramble").mean, finding.verdict()) == (1, "ignored")


def test_a_listener_that_acts_at_random_is_not_influenced(find):
    finding = find(set={"agents.receiver.learner": {"use": "random"}, "experiment.trials": 1})
    assert (finding.influence.max(), finding.changed.max()) == (0, 0)


def test_influence_of_a_listener_that_merges_symbols_is_the_entropy_of_its_action(find):
    settings = receiver("me.heard == 3") | {"states.goal": [0, 1, 2, 3], "observations.receiver.sound.symbols": 4}
    finding = find(set=settings, runs=2, tests=500)
    assert finding.influence.mean() == pytest.approx(2 - 0.75 * log2(3), abs=0.04)
    assert finding.changed.mean() == pytest.approx(0.5, abs=0.04)


def test_influence_is_averaged_over_situations_and_not_pooled():
    opposite = np.array([[0, 1], [1, 0], [5, 5], [5, 5]])
    assert causal_bits(np.array([[0], [1], [2], [2]]), opposite, np.array([0.5, 0.5])) == 0.5
    assert causal_bits(np.array([[0], [0], [2], [2]]), opposite, np.array([0.5, 0.5])) == 0


def test_a_stranger_understands_only_if_the_two_runs_chose_the_same_code(scenario, find):
    study = scenario(LEWIS, runs=9, set={"experiment.evaluate_every": 150})
    lasts = [replay(study, run, plain=True) for run in range(8)]
    codes = [last.steps[0].actions["sender"]["sound"] ^ last.start["goal"] for last in lasts]
    expected = [float(codes[run] == codes[run ^ 1]) for run in range(8)]
    assert set(expected) == {0, 1}
    finding = intervene(study, plain=True, points=1, tests=10)[0]
    assert finding.scores["stranger"]["return"][:, 0].tolist() == expected


def test_testing_along_the_way_does_not_disturb_the_training(find):
    once, often = find(runs=2), find(runs=2, points=3)
    assert often.trials == [50, 100, 150]
    assert often.as_json()["points"][-1] == once.as_json()["points"][-1]


def test_the_onset_is_when_the_listener_starts_to_listen(find):
    late = receiver("me.heard if trial >= 300 else goal") | {"experiment.trials": 400}
    finding = find(set=late, runs=3, points=4, tests=40)
    assert (finding.onset(), finding.changed[0].tolist()) == (300, [0, 0, 1, 1])


def test_an_effect_that_fades_or_has_no_interval_has_no_onset():
    def finding(*scrambled):
        scores = {"intact": {"return": np.ones((len(scrambled), 3))}, "scramble": {"return": np.array(scrambled)}}
        return Finding(
            None, {}, "a", "b", [1, 2, 3], scores, *np.ones((3, len(scrambled), 3)), np.arange(len(scrambled))
        )

    assert finding(*[[0, 1, 0]] * 6).onset() == 3
    assert finding(*[[0, 1, 0]] * 5).onset() is None
    assert finding(*[[0, 0, 1]] * 6).onset() is None
    assert finding([0, 0, 0]).onset() is None


def test_compiled_on_two_threads_gives_the_plain_numbers(find):
    assert find(plain=False, workers=2, points=2).as_json() == find(points=2).as_json()


CREW = """
agents.crew.count = 3
agents.crew.actions.guess = [0, 1]
agents.crew.groups.some = { where = "chance(0.5)", learner.alpha = 0.5 }
states.goal = { values = [0, 1] }
observations.crew = { sound.speaker = "crew", memory = 1 }
reward.all = "mean(c.guess == goal for c in crew)"
experiment = { runs = 2, trials = 20, max_steps = 3 }
"""


def test_a_population_that_talks_to_itself_is_one_finding(scenario):
    (finding,) = intervene(scenario(CREW), plain=True, points=2, tests=10)
    assert finding.scores["stranger"]["return"].shape == (2, 2)
    assert finding.changed.all()


def test_a_conversation_has_a_finding_for_each_listener(scenario):
    both = {"observations.sender.sound": {"speaker": "receiver"}}
    findings = intervene(scenario(LEWIS, set=both, runs=2, trials=300), plain=True, points=1, tests=40)
    assert {each.listener: each.changed.mean() for each in findings} == {"receiver": 1, "sender": 0}


def test_a_team_cannot_be_parted_so_it_meets_no_stranger(find):
    team = {"learner": {"use": "centralised"}, "agents.sender.acts": False, "agents.receiver.acts": False}
    assert list(find(set=team, runs=2, tests=10).scores) == ["intact", "mute", "scramble"]


def test_a_sound_that_comes_too_late_is_ignored(find):
    assert find(set={"transition.done": "True"}, runs=2).verdict() == "ignored"


def test_an_error_in_a_run_is_the_users_to_read(find):
    with pytest.raises(coordtui.InputError, match=r"reward.*trial 7"):
        find(set={"reward.all": "1 / (trial - 7)"})


def test_a_stranger_brings_its_groups_with_its_tables(find):
    groups = {"agents.receiver.count": 6, "agents.receiver.groups.some.where": "chance(0.5)"}
    own = {"reward.receiver": "step == 1 and me.guess == goal", "reward.all": 1}
    assert find(set=HONEST | groups | own, runs=2, tests=20).score("stranger").mean == pytest.approx(8 / 7)


def test_each_message_of_several_symbols_is_forced_whole(find):
    words = {
        "states.goal": [0, 1, 2, 3],
        "observations.receiver.sound.length": 2,
        "agents.sender.learner": {"use": "fixed", "action": {"sound_0": "goal // 2", "sound_1": "goal % 2"}},
        "reward.all": "step == 1 and receiver.guess == goal // 2",
    }
    finding = find(set=receiver("me.heard[0] if step else 0") | words, runs=2, tests=300)
    assert finding.influence.mean() == pytest.approx(1, abs=0.02)
    assert finding.changed.mean() == pytest.approx(2 / 3)  # two of the three other messages begin differently
    assert finding.score("scramble").mean == pytest.approx(0.5, abs=0.06)


def test_too_many_messages_are_refused(find):
    with pytest.raises(coordtui.InputError, match="can hear 8,192 messages"):
        find(set={"observations.receiver.sound.length": 13, "learner": {"use": "random"}})


def test_several_speakers_are_one_finding(find):
    two = {"agents.other.learner.use": "random", "observations.receiver.sound.speaker": ["sender", "other"]}
    finding = find(set=receiver("me.heard_0 if step else 0") | two, runs=2)
    assert (finding.speaker, finding.score("stranger").mean) == ("sender and other", 1)
    assert finding.influence.mean() == pytest.approx(1, abs=0.05)


# One pair of five members plays. Both act in each step, and see an array.
PAIRS = """
agents.p = { count = 5, actions.guess = [0, 1], match = { pairs = 1, roles = ["speaker", "hearer"] } }
states.goal = { values = [0, 1] }
states.badge = { per = "p", shape = [2], values = [0, 1] }
states.weather = { shape = [3], values = [0, 1] }
observations.p = { states = ["badge", "weather"], sound = { speaker = "me.partner", role = "speaker" } }
transition.done = "step == 1"
reward.all = "step == 1 and p.hearer[0].guess == goal"
learner = { use = "fixed", action = { sound = "goal * (me.role == 'speaker')", guess = "me.heard if step else 0" } }
experiment = { runs = 2, trials = 1 }
"""


def test_only_members_that_are_spoken_to_count(find):
    finding = find(PAIRS, tests=200)
    assert (finding.score("intact").mean, finding.changed.min()) == (1, 1)
    assert finding.influence.mean() == pytest.approx(1, abs=0.02)
    assert finding.score("mute").mean == pytest.approx(0.5, abs=0.08)


def test_a_sound_cannot_move_a_listener_that_has_one_legal_action(find):
    assert find(set={"agents.receiver.legal": "me.guess == goal"}, runs=2).verdict() == "ignored"


def test_a_run_that_until_has_ended_is_tested_as_it_was_then(find):
    late = receiver("me.heard if trial >= 300 else goal") | {"experiment": {"trials": 400, "until": "trial == 150"}}
    finding = find(set=late, runs=2, points=4, tests=40)
    assert finding.changed[0].tolist() == [0, 0, 0, 0]
    assert list(finding.scores["intact"]) == ["steps", "return", "truncated"]


def test_every_intervention_meets_the_same_draws(find):
    finding = find(LEWIS + 'metrics.luck.last = "goal"', runs=4, points=2)
    luck = [scores["luck"].tolist() for scores in finding.scores.values()]
    assert luck == [luck[0]] * 4 and len(set(np.ravel(luck[0]))) > 2


def test_the_tests_need_no_program_but_the_trainings(scenario):
    more = {"experiment.until": "trial == 9", "metrics.h": {"use": "entropy", "of": "goal"}}
    cell = without_windows(scenario(CREW, set=more).cells[0])
    phases = Phases(cell, cell.scenario.channels, 5)
    tests = phases.intact, phases.mute(1), phases.scramble, phases.stranger
    assert {program_of(test) for test in tests} == {program_of(cell)}


def test_half_of_a_population_that_hears_itself_are_strangers(scenario):
    tag = {"states.tag": {"from": 0, "to": 9999, "keep": True, "per": "crew"}, "metrics.odd.last": "crew[1].tag"}
    finding = intervene(scenario(CREW, set=tag | {"metrics.even.last": "crew[2].tag"}), plain=True, points=1, tests=2)[
        0
    ]
    intact, stranger = ({name: x.tolist() for name, x in finding.scores[k].items()} for k in ("intact", "stranger"))
    assert stranger["even"] == intact["even"] and stranger["odd"] == intact["odd"][::-1] != intact["odd"]


def test_first_values_from_an_expression_are_not_taken_for_learning(find):
    assert find(set=PEEKING | {"agents.receiver.learner.initial": "0.1 * (me.guess != goal)"}).verdict() == "unfamiliar"


def test_each_phase_is_tested_as_it_is(scenario):
    text = LEWIS + "phases.train = {}\n"
    text += 'phases.deaf = { after = "train", agents.receiver.learner = { use = "fixed", action = "goal" } }\n'
    text += (
        'phases.cross = { after = "train", trials = 1, learner.learns = false, agents.receiver.from_run = "others" }'
    )
    train, deaf, cross = intervene(scenario(text, runs=2), plain=True, points=1, tests=20)
    assert [(each.phase, each.changed.mean()) for each in (train, deaf)] == [("train", 1), ("deaf", 0)]
    assert list(cross.scores) == ["intact", "mute", "scramble"]
    assert cross.scores["intact"]["return"].tolist() == train.scores["stranger"]["return"].tolist()
    assert (cross.as_json()["settings"], cross.as_json()["phase"]) == ({}, "cross")


def test_a_listener_without_a_table_is_not_said_to_find_every_symbol_familiar(find):
    linear = {"use": "actor-critic", "hidden": [], "batch_trials": 4}
    finding = find(set=HONEST | {"agents.receiver.learner": linear}, runs=1, tests=30)
    assert finding.influence.item() == pytest.approx(1, abs=0.1)
    assert np.isnan(finding.unfamiliar).all()
    assert finding.as_json()["points"][0]["unfamiliar"]["mean"] is None


def test_a_listener_that_sees_a_real_number_has_all_but_the_influence(find):
    real = {"states.heat": {"real": True, "start": 0.5}, "observations.receiver.states": ["heat"]}
    finding = find(set=receiver("me.heard if step else 0") | real, runs=2)
    assert np.isnan(finding.influence).all()
    assert finding.changed.min() == 1


def test_a_population_that_shares_its_tables_and_hears_itself_meets_no_stranger(find):
    assert "stranger" not in find(CREW, {"learner.shared": True}, tests=2).scores


@frozen
class Alternating(Learner):
    """Takes each action in turn, whatever it hears."""

    def tables(self, task):
        return {"turns": Array(dtype="int64", kept=False)}

    def act(self, tables, turn, rates):
        tables.turns[turn.owner] += 1
        return tables.turns[turn.owner] % 2


def test_a_listeners_working_memory_is_not_taken_for_influence(find, monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    registry.register(Alternating)
    finding = find(set={"agents.receiver.learner": {"use": "alternating"}, "experiment.trials": 1}, runs=1, tests=10)
    assert (finding.influence.max(), finding.changed.max()) == (0, 0)
