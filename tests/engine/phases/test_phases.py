"""Phases: what carries over, what does not, and whose partner is whose."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coordtui
from coordtui.engine import InputError, Run, Threads
from coordtui.engine.running import plan
from coordtui.engine.running.scheduler import schedule
from coordtui.engine.scenario.phases import sources, sources_of_all

BANDIT = """
[parameters]
good = 0
[agents.a]
actions.arm = [0, 1, 2]
[transition]
done = true
[reward]
a = "me.arm == good"
[learner]
epsilon = 0.3
alpha = 0.5
[experiment]
runs = 6
[phases.train]
trials = 200
[phases.test]
after = "train"
trials = 10
learner.learns = false
"""

NAMED = """
[agents.first]
actions.x = [0, 1]
[agents.second]
actions.x = [0, 1]
[states]
mine = { per = "first", from = 0, to = 999_999, keep = true }
yours = { per = "second", from = 0, to = 999_999, keep = true }
[transition]
done = true
[experiment]
runs = 4
trials = 1
[metrics]
mine = { last = "first.mine" }
yours = { last = "second.yours" }
[phases.train]
[phases.cross]
after = "train"
agents.second.from_run = "others"
"""


def by_phase(study, **options):
    return {cell.phase: cell for cell in coordtui.run(study, **{"plain": True} | options)}


def test_a_frozen_phase_is_greedy_on_what_was_learned_and_counts_all_its_trials(scenario):
    cells = by_phase(scenario(BANDIT))
    assert cells["train"].summary("return").mean < 0.95
    assert cells["test"].final("return").tolist() == [1] * 6
    assert cells["test"].experiment.final_trials == 10


def test_the_first_phase_gives_the_numbers_of_the_same_scenario_without_phases(scenario):
    without = coordtui.run(scenario(BANDIT.partition("[phases")[0], trials=200), plain=True).cells[0]
    assert by_phase(scenario(BANDIT))["train"].digest == without.digest
    assert without.phase is None


def test_branches_start_from_their_own_copies(scenario):
    text = (
        BANDIT
        + """
[phases.reversal]
after = "train"
trials = 300
parameters.good = 2
[phases.old]
after = "reversal"
like = "test"
[phases.new]
after = "reversal"
like = ["reversal", "test"]
[phases.again]
after = "train"
like = "test"
"""
    )
    means = {phase: cell.summary("return").mean for phase, cell in by_phase(scenario(text)).items()}
    assert [means[phase] for phase in ("test", "again", "old", "new")] == [1, 1, 0, 1]


def test_a_frozen_test_of_a_cue_that_tells_nothing_scores_chance(scenario):
    """The learner can learn its 200 training trials by heart, so it would do far better if they came again."""
    text = """
        [agents.a]
        actions.guess = [0, 1]
        [states]
        cue = { from = 0, to = 999 }
        answer = [0, 1]
        [observations.a]
        states = ["cue"]
        [transition]
        done = true
        [reward]
        a = "1 if me.guess == answer else -1"
        [experiment]
        runs = 50
        trials = 200
        [phases.train]
        [phases.test]
        after = "train"
        learner.learns = false
    """
    assert abs(by_phase(scenario(text))["test"].summary("return").mean) < 4 / np.sqrt(50 * 200)


def test_kept_states_and_total_steps_go_on_and_trials_count_from_zero(scenario):
    text = """
        [agents.a]
        actions.x = [0]
        [states]
        kept = { from = 0, to = 99, start = 0, keep = true }
        [transition]
        kept = "kept + 1"
        done = true
        [metrics]
        kept = { last = "next.kept" }
        total = { last = "total_steps" }
        t = { last = "trial" }
        [phases.one]
        until = "trial == 2"
        trials = 50
        [phases.two]
        after = "one"
        trials = 2
        states.added = { from = 0, to = 9, start = "kept + 1", keep = true }
        metrics.added = { last = "added" }
    """
    two = by_phase(scenario(text, runs=1))["two"]
    assert [two.curves(name)[0].tolist() for name in ("kept", "total", "t", "added")] == [
        [4, 5],
        [3, 4],
        [0, 1],
        [4, 4],
    ]


def test_others_pairs_every_run_with_every_other(scenario):
    cells = by_phase(scenario(NAMED))
    mine, yours = cells["train"].final("mine"), cells["train"].final("yours")
    met = list(zip(cells["cross"].final("mine"), cells["cross"].final("yours"), strict=True))
    assert sorted(met) == sorted((mine[i], yours[j]) for i in range(4) for j in range(4) if i != j)


def test_next_gives_each_run_the_partner_of_the_run_after_it(scenario):
    cross = by_phase(scenario(NAMED, set={"phases.cross.agents.second.from_run": "next"}))["cross"]
    train = by_phase(scenario(NAMED, runs=5, phases=["train"]))["train"]
    assert cross.final("mine").tolist() == train.final("mine")[:4].tolist()
    assert cross.final("yours").tolist() == train.final("yours")[1:].tolist()


def test_a_phase_that_is_like_a_swap_keeps_the_partner(scenario):
    cells = by_phase(scenario(NAMED + '[phases.later]\nafter = "cross"\nlike = "cross"'))
    assert cells["later"].final("yours").tolist() == cells["cross"].final("yours").tolist()


def test_a_fresh_learner_knows_nothing(scenario):
    cell = by_phase(scenario(BANDIT + 'agents.a.from_run = "fresh"', set={"phases.test.trials": 500}))["test"]
    assert cell.summary("return").mean == pytest.approx(1 / 3, abs=4 * np.sqrt(2 / 9 / 3000))


def test_tables_wait_while_an_agent_is_scripted(scenario):
    text = BANDIT.replace('after = "train"', 'after = "scripted"')
    text += '[phases.scripted]\nafter = "train"\ntrials = 5\nlearner = { use = "fixed", action = 1 }'
    cells = by_phase(scenario(text))
    assert [cells[phase].summary("return").mean for phase in ("scripted", "test")] == [0, 1]


def test_members_take_their_tables_into_a_new_group(scenario):
    text = BANDIT.replace("[agents.a]", "[agents.a]\ncount = 3").replace("== good", "== (me.index + good) % 3")
    text += """
        [phases.split]
        after = "train"
        trials = 300
        parameters.good = 1
        agents.a.groups.old = { where = "me.index == 0", learner.learns = false }
        [phases.last]
        after = "split"
        like = "test"
        metrics.arms = { last = "sum(m.arm * 10 ** m.index for m in a)" }
    """
    assert set(by_phase(scenario(text))["last"].final("arms")) == {20}  # 0 stays, 1 goes to 2, and 2 to 0


def test_a_group_is_chosen_anew_when_a_parameter_of_its_rule_changes(scenario):
    changes = {"agents.a.count": 3, "agents.a.groups.few.where": "me.index <= good", "phases.test.parameters.good": 1}
    changes |= {"agents.a.groups.rest.where": True, "metrics.sizes.last": "sum(10 * m.few + m.rest for m in a)"}
    cells = by_phase(scenario(BANDIT, set=changes, trials=1))
    assert [cells[phase].summary("sizes").mean for phase in ("train", "test")] == [12, 21]


def test_a_random_group_and_a_random_network_stay_as_they_were(scenario):
    text = """
        [agents.a]
        count = 12
        actions.x = [0, 1]
        network = { use = "erdos_renyi", p = 0.3 }
        groups.some.where = "chance(0.5)"
        [transition]
        done = true
        [metrics]
        group = { last = "sum(m.some * 2 ** m.index for m in a)" }
        edges = { last = "sum(m.index * n.index for m in a for n in m.neighbours)" }
        [experiment]
        trials = 1
        runs = 4
        [phases.one]
        [phases.two]
        after = "one"
    """
    cells = by_phase(scenario(text))
    for metric in ("group", "edges"):
        assert cells["one"].final(metric).tolist() == cells["two"].final(metric).tolist()
        assert len(set(cells["one"].final(metric))) > 1


def test_options_win_in_the_first_phase_and_a_later_phase_wins_over_them(scenario):
    study = scenario(BANDIT, trials=7, set={"learner.learns": True})
    assert [cell.scenario.experiment.trials for cell in study.cells] == [7, 10]
    assert study.cells[1].scenario.experiment.evaluate_every == 1


def test_phases_cross_with_conditions_and_sweeps(scenario):
    study = scenario(BANDIT + "[conditions.x]\n[conditions.y]\nphases.test.trials = 3", sweep={"good": [0, 2]})
    cells = coordtui.run(study, plain=True).as_json()["cells"]
    found = [(cell["condition"], cell["settings"], cell["phase"]) for cell in cells]
    assert found == [(c, {"good": g}, p) for c in "xy" for g in (0, 2) for p in ("train", "test")]
    assert [cell.scenario.experiment.trials for cell in study.cells if cell.phase == "test"] == [10, 10, 3, 3]


@pytest.mark.parametrize("held", [0, plan.HELD_BYTES])
@pytest.mark.parametrize("partners", ["next", "others"])
def test_any_runs_of_a_phase_come_out_the_same_alone(scenario, monkeypatch, partners, held):
    study = scenario(NAMED + '[phases.z]\nafter = "cross"', set={"phases.cross.agents.second.from_run": partners})
    whole, last = by_phase(study)["z"].finished, study.cells[-1]
    monkeypatch.setattr(plan, "HELD_BYTES", held)
    with Threads(plain=True) as threads:
        found = list(schedule(threads, [(study.cells[0], range(2, 3)), (last, range(1)), (last, range(2, 4))]))
        alone = threads.start(last, 3)
    assert [(cell.phase, k) for cell, runs in found if cell is not last for k in runs.numbers] == [("train", 2)]
    digests = {k: runs.digest_of(k) for cell, runs in found if cell is last for k in runs.numbers}
    assert digests == {k: whole.digest_of(k) for k in (0, 2, 3)}
    alone.run_until()
    assert alone.finals()["yours"] == whole.final["yours"][3]


def test_workers_do_not_change_the_numbers(scenario, monkeypatch):
    monkeypatch.setenv("COORDTUI_COMPILE", "always")
    study = scenario(BANDIT + 'agents.a.from_run = "next"')
    assert coordtui.run(study, workers=2).digest == coordtui.run(study, plain=True).digest


def test_a_trial_of_a_later_phase_can_be_replayed(scenario):
    trial = coordtui.replay(scenario(BANDIT, phases=["test"]), run=3, trial=0)
    assert (trial.learning, trial.earned) == (False, 1)


def test_a_later_phase_cannot_be_run_without_what_it_follows(scenario):
    with pytest.raises(ValueError, match="follows another"):
        Run(scenario(BANDIT).cells[1])


@given(st.integers(0, 10**6), st.integers(1, 50), st.sampled_from([None, "next", "others"]))
def test_the_range_of_sources_holds_every_source(first, count, partners):
    runs = range(first, first + count)
    assert all(source in sources_of_all(partners, runs) for k in runs for source in sources(partners, k))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("agents.a.actions.arm = [0, 1]", r'what a learned in "train" does not fit.*"arm" has other values'),
        ("agents.a.count = 2", "1 members, and there are 2"),
        ('observations.a.sensors.s = { values = [0], value = "0" }', "there it observes nothing, and here s"),
        ('learner.use = "roth-erev"', 'not those of "roth-erev".*from_run = "fresh"'),
        ('learner.use = "centralised"', "as a team"),
        ("experiment.runs = 3", r"(?s):21:\d+: .*all phases share it"),
        ("[phases.x]\ntrials = 2", "only the first phase"),
        ('[phases.x]\nafter = "trian"', 'Did you mean "train"'),
        ('[phases.x]\nafter = "y"\n[phases.y]\nafter = "x"', "cycle"),
        ('until = "nonsense > 1"', r'(?s):21:10: .*unknown name "nonsense"'),
        ('agents.a.from_run = "other"', 'Did you mean "others"'),
        ('[phases.train.agents.a]\nfrom_run = "next"', "a phase that follows another"),
        ('agents.a.from_run = "others"\n[phases.x]\nafter = "test"\nagents.a.from_run = "next"', "pairs every two"),
        ("trails = 3", 'unknown key "trails"'),
    ],
)
def test_a_phase_that_cannot_be_is_refused(scenario, more, message):
    with pytest.raises(InputError, match=message):
        scenario(BANDIT + more)


def test_a_kept_state_cannot_change_its_values(scenario):
    with pytest.raises(InputError, match='"mine" cannot be carried over from "train": it has other values'):
        scenario(NAMED + "states.mine.to = 5")
