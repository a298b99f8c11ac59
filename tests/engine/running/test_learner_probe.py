"""Asking a running learner about an observation."""

import numpy as np
import pytest
from attrs import frozen

from coordtui.engine import Array, Learner, Run, registry
from coordtui.engine.running import LearnerProbe

CREW = """
[agents.crew]
count = 3
actions.go = [0, 1, 2]
[states]
x = { from = 0, to = 3 }
y = { values = [0, 1] }
[observations.crew]
states = ["x", "y"]
[transition]
x = "choice([0, 1, 2, 3])"
done = "step == 3"
[reward]
all = "sum(c.go == x for c in crew)"
[experiment]
trials = 6
"""


def started(scenario, **learner):
    run = Run(scenario(CREW, set={f"learner.{key}": value for key, value in learner.items()}).cells[0])
    run.tick()
    return run


def probe_of(run, member=1):
    probe = LearnerProbe(run, run.learners[0], member)
    probe.copy_tables()
    probe.read_rates()
    return probe


@pytest.mark.parametrize("shared", [False, True])
def test_a_table_answers_from_the_row_of_the_observation(scenario, shared):
    run = started(scenario, epsilon="0.3 / visits + 0.3 * (me.index == 1)", shared=shared)
    tables, at = run.learners[0].tables, (0 if shared else 1, 2 * 2 + 1)
    probe = probe_of(run)
    turn = probe.turn((2, 1))
    for action, value in enumerate([1.0, 5.0, 2.0]):
        run.learners[0].assignment.learner.set_initial(run.learners[0].memory.plain, turn.row, turn.lane, action, value)
    assert tables["values"][at].tolist() == [1, 5, 2]
    probe.copy_tables()
    assert (probe.act(turn), probe.worth(turn)) == (1, 5)
    chances = [probe.probability(turn._replace(learning=True), action) for action in range(3)]
    assert chances == pytest.approx([0.2, 0.6, 0.2])


@pytest.mark.parametrize(
    "learner", [{"use": "sarsa", "epsilon": 0.5}, {"use": "actor-critic", "hidden": [4], "batch": 2, "shared": True}]
)
def test_asking_changes_nothing_and_foretells_a_greedy_step(scenario, learner):
    asked, alone = started(scenario, **learner), started(scenario, **learner)
    while not asked.finished:
        probe = probe_of(asked)
        turn = probe.turn((3, 0))._replace(learning=True)
        probe.worth(turn), probe.act(turn)
        asked.tick(), alone.tick()
    assert asked.world.bytes.tobytes() == alone.world.bytes.tobytes()
    assert asked.learners[0].memory.bytes.tobytes() == alone.learners[0].memory.bytes.tobytes()
    greedy = asked.fork(1)
    greedy.tick()
    probe = probe_of(greedy)
    turn = probe.turn(probe.present)
    assert probe.probability(turn, greedy.step().action_numbers["crew"][1]) > 0


@frozen
class Restless(Learner):
    """Counts its turns, and draws from a generator of its own."""

    compiled = False

    def tables(self, task):
        return {"turns": Array(dtype="int64", kept=False), "generator": Array(dtype="object")}

    def initialise(self, tables, turn):
        tables.generator[turn.owner] = np.random.default_rng(turn.key)

    def act(self, tables, turn, rates):
        tables.generator[turn.owner].random()
        tables.turns[turn.owner] += 1
        return int(tables.turns[turn.owner] % 3)


def test_one_question_does_not_affect_the_next_or_the_runs_objects(scenario, monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    registry.register(Restless)
    run = started(scenario, use="restless")
    generator = run.learners[0].arrays["generator"][1]
    before, probe = generator.bit_generator.state, probe_of(run)
    assert [probe.act(probe.turn((0, 0))) for _ in range(3)] == [1, 1, 1]
    assert generator.bit_generator.state == before
    assert not (probe.has_probability or probe.has_worth)
