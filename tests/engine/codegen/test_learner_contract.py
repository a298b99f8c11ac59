"""What a learner can ask of the engine, in scenarios small enough to follow by hand."""

from typing import ClassVar

import pytest
from attrs import frozen

import coordtui
from coordtui import QLearning
from coordtui.engine import Array, InputError, Learner, Run, Threads, Turn, registry

COUNTING = """
[agents.crew]
count = 2
actions.go = [0, 1]
[states]
x = { from = 0, to = 9, start = 0 }
own = { per = "crew", from = 0, to = 4, start = "3 + me.index" }
[observations.crew]
states = ["own"]
sensors.near = { shape = [2], from = -1, to = 20, at_start = true, value = "[next.x, next.x + me.index]" }
[transition]
x = "x + 1"
done = "trial == 1 and next.x == 1"
[reward]
crew = "1 + 2 * me.index"
[learner]
use = "diary"
gamma = 0.5
[experiment]
runs = 1
trials = 2
max_steps = 2
"""
BANDIT = """
[agents.crew]
count = 4
actions.go = [0]
[reward]
crew = "me.index"
[learner]
alpha = "1 / visits"
gamma = 0
shared = true
[experiment]
runs = 1
trials = 1
max_steps = 1
"""


@frozen
class Diary(Learner):
    """Writes down what it is told."""

    compiled: ClassVar[bool] = False
    sees_features: ClassVar[bool] = True
    sees_state: ClassVar[bool] = True

    def tables(self, task):
        return {"pages": Array(dtype="object")}

    def initialise(self, tables, turn):
        tables.pages[turn.owner] = [("new", turn.key)]

    def begin_trial(self, tables, turn, rates):
        tables.pages[turn.owner].append(("begin", turn))

    def act(self, tables, turn, rates):
        return turn.member % self.task.actions

    def contribute(self, tables, experience, rates):
        return 10.0**experience.member

    def learn(self, tables, experience, rates):
        tables.pages[experience.owner].append(("learn", experience))

    def end_trial(self, tables, turn, rates, truncated):
        tables.pages[turn.owner].append(("end", truncated))


@frozen
class Tally(Learner):
    """Counts in arrays of each kind."""

    first: float = 5.0
    sees_features: ClassVar[bool] = True

    def tables(self, task):
        return {
            "seen": Array((len(task.features), 2), start=self.first),
            "steps": Array(per="member", dtype="int64"),
            "everyone": Array(1, per="population"),
            "scratch": Array(kept=False),
        }

    def initialise(self, tables, turn):
        tables.seen[turn.owner, 0, 1] = self.task.actions

    def act(self, tables, turn, rates):
        return 0

    def learn(self, tables, experience, rates):
        for part in range(len(experience.features)):
            tables.seen[experience.owner, part, 0] += experience.next_features[part] - experience.features[part]
        tables.steps[experience.member] += 1
        tables.everyone[0] += 1


@frozen
class LooksAhead(QLearning):
    """Makes a turn from its first four fields alone."""

    def learn(self, tables, experience, rates):
        self.worth(tables, Turn(experience.next_row, experience.lane, True, experience.key), rates)
        super().learn(tables, experience, rates)


@pytest.fixture(autouse=True)
def plugins(monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    for plugin in (Diary, Tally, LooksAhead):
        coordtui.register(plugin)


@pytest.fixture
def finished(scenario):
    def finish(text, changes=None, cell=-1, plain=True):
        study = scenario(text, set=changes or {})
        with Threads(1, plain=plain) as threads:
            run = threads.start(study.cells[cell], 0)
            run.kernel = threads.kernel(run.cell)
        assert plain or run.kernel
        run.run_until()
        return run

    return finish


def pages(run, owner, kind=None, learner=0):
    written = run.learners[learner].arrays["pages"][owner]
    return [what for its, what in written if its == kind] if kind else [its for its, _ in written]


def test_the_hooks_come_in_order_and_say_whether_the_trial_was_cut_short(finished):
    run = finished(COUNTING)
    assert pages(run, 0) == ["new", "begin", "learn", "learn", "end", "begin", "learn", "end"]
    assert pages(run, 0, "end") == [True, False]
    assert [(e.truncated, e.done) for e in pages(run, 0, "learn")] == [(False, False), (True, False), (False, True)]
    assert pages(run, 0, "new") != pages(run, 1, "new")


def test_an_evaluation_begins_a_trial_and_does_nothing_more(finished):
    run = finished(COUNTING, {"experiment.evaluate_every": 2})
    assert pages(run, 0) == ["new", "begin", "learn", "learn", "end", "begin"]
    assert [turn.learning for turn in pages(run, 0, "begin")] == [True, False]


def test_features_are_positions_in_name_order_and_the_learner_may_keep_them(finished):
    run = finished(COUNTING)
    task, (first, second, _) = run.learners[0].group.task, pages(run, 1, "learn")
    assert (task.features, task.state, task.observations) == ((22, 22, 5), (5, 5, 10), 22 * 22 * 5)
    assert [first.features.tolist(), first.next_features.tolist()] == [[1, 2, 4], [2, 3, 4]]
    assert [second.state.tolist(), second.next_state.tolist()] == [[3, 4, 1], [3, 4, 2]]


def test_a_real_observation_reaches_the_learner_and_no_table_takes_it(finished):
    real = {"observations.crew.sensors.heat": {"real": True, "at_start": True, "value": "next.x / 4 - 1"}}
    assert [e.features[0] for e in pages(finished(COUNTING, real), 0, "learn")] == [-1, -0.75, -1]
    with pytest.raises(InputError, match=r"real numbers, so no table .* \"linear-q\""):
        finished(COUNTING, real | {"learner.use": "q"})


def test_a_member_that_takes_turns_learns_from_what_it_saw_when_it_chose(finished):
    run = finished(COUNTING, {"agents.crew.acts": "step % 2 == 0", "experiment.max_steps": 4, "experiment.trials": 1})
    found = [(e.features[0], e.next_features[0], e.reward, e.discount) for e in pages(run, 0, "learn")]
    assert found == [(1, 3, 1.5, 0.25), (3, 5, 1.5, 0.25)]


def test_a_team_takes_in_other_agents_and_frozen_ones(finished):
    boss = {"agents.boss": {"actions": {"say": [0, 1, 2]}, "learner": {"learns": False}}, "reward.boss": 8}
    first = pages(finished(COUNTING, boss), 0, "learn", learner=1)[0]
    assert (first.team_size, first.team_reward, first.team_total) == (3, (1 + 3 + 8) / 3, 1 + 10 + 1)


def test_a_matched_pair_is_a_team(finished):
    run = finished(COUNTING, {"agents.crew": {"count": 4, "match": {"pairs": 2}}, "states.own.to": 9})
    partners = run.position(run.scenario.agents["crew"].variables["partner"]).tolist()
    last = [pages(run, member, "learn")[-1] for member in range(4)]
    assert [(e.team_size, e.team_total) for e in last] == [(2, 10**m + 10 ** partners[m]) for m in range(4)]


def test_members_that_share_fill_one_table_in_turn(finished):
    assert finished(BANDIT).learners[0].tables["values"].tolist() == [[[1.5]]]  # the mean of 0, 1, 2 and 3


def test_each_member_can_go_on_alone_from_what_all_had_shared(finished):
    text = BANDIT + "[phases.together]\n[phases.alone]\nafter = 'together'\nlearner = { shared = false, alpha = 0.5 }"
    assert finished(text).learners[0].tables["values"].ravel().tolist() == [0.75, 1.25, 1.75, 2.25]


def test_tables_of_their_own_cannot_become_one(finished):
    text = BANDIT + "[phases.alone]\nlearner.shared = false\n[phases.together]\nafter = 'alone'"
    with pytest.raises(InputError, match="share one set of tables here, and each had its own there"):
        finished(text)


def test_separate_agents_are_told_that_they_cannot_share():
    with pytest.raises(InputError, match=r"separate agents\. Make them one, with count"):
        coordtui.load("climbing", conditions=["independent"], set={"learner.shared": True})


def test_a_shared_policy_changes_for_all_its_members(finished):
    changes = {"agents.crew.actions.go": [0, 1], "reward.crew": "-1 if me.index == 3 and trial == 5 else me.go"}
    changes |= {"learner": {"alpha": 1, "epsilon": 0, "initial": "me.go"}, "experiment.trials": 6}
    changes |= {"metrics.stood": {"last": "crew[0].unchanged"}}
    run = finished(BANDIT, changes)
    assert run.evaluate("[c.unchanged for c in crew]") == [0, 0, 0, 0]
    assert run.curves()["stood"].tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("plain", [True, False])
def test_a_reset_gives_one_member_new_arrays(finished, plain):
    run = finished(COUNTING, {"learner": {"use": "tally", "reset": "trial == 1 and me.index == 1"}}, plain=plain)
    arrays = {name: array.tolist() for name, array in run.learners[0].arrays.items()}
    seen = [[[8, 2], [8, 5], [5, 5]], [[6, 2], [6, 5], [5, 5]]]
    assert arrays == {"seen": seen, "steps": [3, 1], "everyone": [[6]]}


def test_a_reset_of_any_member_empties_what_all_share(finished):
    run = finished(COUNTING, {"learner": {"use": "tally", "shared": True, "reset": "trial == 1 and me.index == 1"}})
    assert run.learners[0].arrays["seen"].tolist() == [[[7, 2], [7, 5], [5, 5]]]


def test_phases_and_forks_get_objects_of_their_own(finished):
    text = COUNTING + "[phases.one]\n[phases.two]\nafter = 'one'\ntrials = 1\n"
    with Threads(1, plain=True) as threads:
        cell = finished(text).cell
        for _ in range(2):  # both start from one checkpoint
            run = threads.start(cell, 0)
            run.run_until()
            run.fork(greedy_trials=1).run_until()
            assert (pages(run, 0).count("new"), pages(run, 0).count("begin")) == (1, 3)


def test_a_run_that_restarts_has_new_objects(scenario):
    run = Run(scenario(COUNTING).cells[0])
    run.run_until()
    run.restart(1)
    run.tick()
    assert pages(run, 0) == ["new", "begin"]


def test_unchanged_is_refused_where_it_would_be_wrong(finished):
    with pytest.raises(InputError, match="may change its choice at other observations"):
        finished(COUNTING, {"experiment.until": "crew[0].unchanged > 9"})


def test_a_turn_made_from_four_fields_compiles(finished):
    run = finished(BANDIT, {"learner.use": "looks-ahead"}, plain=False)
    assert run.learners[0].tables["values"].tolist() == [[[1.5]]]
