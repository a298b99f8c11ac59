"""Each learner under a mask: in exploring, in its greedy choice and in what it expects."""

import math

import numpy as np
import pytest
from pytest import approx

import coordtui
from coordtui.engine import Run
from coordtui.plugins.learners.distributed import Distributed
from coordtui.plugins.learners.fmq import Fmq
from coordtui.plugins.learners.hysteretic import Hysteretic
from coordtui.plugins.learners.joint_action import JointAction
from coordtui.plugins.learners.lenient import Lenient
from coordtui.plugins.learners.q import QLearning
from coordtui.plugins.learners.recursive_fmq import RecursiveFmq
from coordtui.plugins.learners.roth_erev import RothErev
from coordtui.plugins.learners.sarsa import Sarsa
from coordtui.plugins.learners.wolf_phc import WolfPhc

ALL = [0, 1, 2]


def taught(pupil, learner, rewards, then_legal):
    it = pupil(learner, legal=ALL, others=2 if learner.sees_others else 1)
    for action, reward in enumerate(rewards):
        it.learn(action, reward)
    it.allow(then_legal)
    return it


@pytest.mark.parametrize(
    "learner",
    [
        *(cls(alpha=1) for cls in (QLearning, Sarsa, Hysteretic, JointAction, RecursiveFmq)),
        Distributed(),
        Fmq(alpha=1, c=0, temperature=None),
        Lenient(alpha=1, max_temperature=0),
        WolfPhc(alpha=1, delta_win=1, delta_lose=1),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_it_takes_and_expects_the_best_legal_action(pupil, learner):
    it = taught(pupil, learner, [2.0, 5.0, 9.0], then_legal=[0, 1])
    assert it.shares(learning=False) == [0, 1, 0]
    assert learner.worth(it.tables, it.turn(), it.rates) == 5


@pytest.mark.parametrize("cls", [Sarsa, Distributed, RecursiveFmq, WolfPhc])
def test_epsilon_is_uniform_among_the_legal(pupil, cls):
    assert taught(pupil, cls(epsilon=1), [1.0, 9.0, 2.0], then_legal=[0, 2]).shares() == [0.5, 0, 0.5]


def test_a_kept_action_gives_way_to_a_better_one_that_becomes_legal(pupil):
    it = taught(pupil, RecursiveFmq(alpha=1, alpha_f=1), [5.0, 9.0, 7.0], then_legal=[0, 1])
    it.learn(1, 1.0)
    assert it.row("kept") == [0]
    it.allow(ALL)
    assert it.shares() == [0, 0, 1]


def test_an_illegal_actions_untried_value_does_not_move_the_kept_action(pupil):
    it = pupil(RecursiveFmq(alpha=1, alpha_f=1, initial=10), legal=[0, 1])
    it.learn(0, 4.0)
    for _ in range(20):
        it.learn(1, 4.0)
        assert it.row("kept") == [1]


def test_roth_erev_draws_from_the_legal_part_of_its_urn(pupil):
    it = taught(pupil, RothErev(), [0.0, 2.0, 50.0], then_legal=[0, 1])
    assert it.shares() == [0.25, 0.75, 0]
    assert it.shares(learning=False) == [0, 1, 0]


def test_lenient_averages_the_temperatures_of_the_legal_actions_here_and_ahead(pupil):
    it = pupil(Lenient(alpha=1, max_temperature=8, delta=0.5, tau=0.5), observations=2, legal=[0, 1])
    it.learn(0, 6 * math.log(3), observation=1)  # its temperatures are now 4, 8, and an illegal 8
    picks = [it.learner.act(it.tables, it.turn(1), it.rates) for _ in range(4000)]
    assert np.bincount(picks) / 4000 == approx([0.75, 0.25], abs=0.02)
    it.learner.worth(it.tables, it.turn(1), it.rates)
    it.allow([1, 2])
    it.learn(2, 0.0, then=1)
    assert it.row("temperatures")[2] == 0.5 * (8 + 6) / 2


def test_wolf_phc_moves_probability_only_among_the_legal(pupil):
    it = pupil(WolfPhc(delta_lose=0.3), legal=[0, 1])
    it.learn(0, 1.0)
    assert it.row("policy") == approx([1 / 3 + 0.2, 1 / 3 - 0.2, 1 / 3])
    assert it.shares() == [0.8, 0.2, 0]


LEARNERS = ["q", "sarsa", "hysteretic", "distributed", "fmq", "recursive-fmq", "lenient", "wolf-phc", "roth-erev"]


def everyone(scenario, uses, agent):
    """One agent for each learner, with a reward of its own, in trials that are cut short."""
    names = {use: use.replace("-", "_") for use in uses}
    explores = {use: {} if use in ("lenient", "roth-erev", "random") else {"epsilon": 0.2} for use in uses}
    tables = {
        "agents": {name: agent | {"learner": {"use": use, **explores[use]}} for use, name in names.items()},
        "reward": dict.fromkeys(names.values(), "1 + me.go * chance(0.7)"),
        "experiment": {"runs": 1, "trials": 60, "max_steps": 5, "evaluate_every": 6},
    }
    return scenario("", set=tables)


def test_an_action_that_is_never_legal_might_as_well_not_exist(scenario):
    runs = [
        Run(everyone(scenario, LEARNERS, agent).cells[0])
        for agent in ({"actions": {"go": ALL}}, {"actions": {"go": [*ALL, 3]}, "legal": "me.go < 3"})
    ]
    for run in runs:
        run.run_until()
    for without, masked in zip(*(run.learners for run in runs), strict=True):
        name = "weights" if "weights" in without.tables else "values"
        assert masked.tables[name][..., :3] == approx(without.tables[name]), without.group.name


def test_compiled_they_all_give_the_same_under_a_mask_that_keeps_changing(scenario):
    agent = {"actions": {"go": ALL}, "legal": "me.go == step % 3 or chance(0.5)"}
    study = everyone(scenario, [*LEARNERS, "random", "centralised"], agent)
    assert coordtui.run(study, notify=pytest.fail).digest == coordtui.run(study, plain=True).digest
