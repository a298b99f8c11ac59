"""Each learner's rule, in numbers that can be checked by hand."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from coordtui.engine import Rates
from coordtui.plugins.learners.distributed import Distributed
from coordtui.plugins.learners.fmq import Fmq
from coordtui.plugins.learners.hysteretic import Hysteretic
from coordtui.plugins.learners.joint_action import JointAction
from coordtui.plugins.learners.lenient import Lenient
from coordtui.plugins.learners.random import Random
from coordtui.plugins.learners.recursive_fmq import RecursiveFmq
from coordtui.plugins.learners.roth_erev import RothErev
from coordtui.plugins.learners.sarsa import Sarsa
from coordtui.plugins.learners.wolf_phc import WolfPhc

THIRDS = [1 / 3] * 3
plays = st.lists(st.tuples(st.integers(0, 2), st.integers(-30, 30).map(float)), max_size=40)


class TestHysteretic:
    def test_good_news_is_learned_at_the_faster_rate(self):
        assert Hysteretic.update(0.0, 10.0, Rates(alpha=0.5, beta=0.1)) == 5.0

    def test_bad_news_is_learned_at_the_slower_rate(self):
        assert Hysteretic.update(10.0, 0.0, Rates(alpha=0.5, beta=0.1)) == 9.0


class TestSarsa:
    def test_it_expects_the_value_of_the_action_that_it_then_takes(self, pupil):
        it = pupil(Sarsa(alpha=1, epsilon=1))
        for action in range(3):
            it.learn(action, 10.0 * action)
        expected = set()
        for _ in range(50):
            turn = it.turn()
            expected.add(worth := it.learner.worth(it.tables, turn, it.rates))
            assert worth == 10 * it.learner.act(it.tables, turn, it.rates)
        assert expected == {0, 10, 20}

    def test_a_promise_outlasts_the_update_but_binds_only_its_own_turn(self, pupil):
        it = pupil(Sarsa(alpha=1))
        it.learn(2, 5.0)
        turn = it.turn()
        assert it.learner.worth(it.tables, turn, it.rates) == 5
        it.learn(1, 9.0)
        assert it.learner.act(it.tables, turn, it.rates) == 2
        assert it.shares() == [0, 1, 0]


class TestDistributed:
    @given(plays)
    def test_each_value_is_the_best_target_so_far(self, pupil, plays):
        it = pupil(Distributed())
        for action, reward in plays:
            it.learn(action, reward)
        assert it.row() == [max([0] + [reward for a, reward in plays if a == action]) for action in range(3)]

    def test_it_is_uniform_until_the_first_increase(self, pupil):
        it = pupil(Distributed())
        it.learn(1, -30.0)
        it.learn(2, 0.0)
        assert it.shares() == THIRDS

    def test_a_tie_does_not_move_the_policy_and_a_better_action_does(self, pupil):
        it = pupil(Distributed())
        it.learn(2, 10.0)
        it.learn(0, 10.0)
        assert it.shares(learning=False) == [0, 0, 1]
        it.learn(1, 10.5)
        assert it.shares(learning=False) == [0, 1, 0]

    def test_it_explores_around_its_policy(self, pupil):
        it = pupil(Distributed(epsilon=0.3))
        it.learn(2, 10.0)
        it.learn(0, 10.0)
        assert it.shares() == [0.1, 0.1, 0.8]


class TestLenient:
    def test_good_news_is_always_learned(self):
        assert {Lenient.update(0.0, 10.0, 1e9, key, Rates(alpha=0.1, theta=1)) for key in range(100)} == {1.0}

    @pytest.mark.parametrize(("temperature", "theta", "share"), [(1, 1, 0.632), (2, 5, 0.095), (0, 1, 1), (9, 0, 1)])
    def test_bad_news_is_learned_more_often_as_it_cools(self, temperature, theta, share):
        """The chance is 1 - exp(-1 / (theta * temperature))."""
        values = [Lenient.update(10.0, 0.0, temperature, key, Rates(alpha=0.1, theta=theta)) for key in range(4000)]
        assert values.count(9.0) + values.count(10.0) == 4000
        assert values.count(9.0) / 4000 == approx(share, abs=0.025)

    def test_an_action_cools_and_takes_heat_from_the_next_observation(self, pupil):
        it = pupil(Lenient(max_temperature=40, delta=0.5, tau=0.1), observations=2, actions=2)
        it.learn(0, 0.0, observation=1)
        assert it.row("temperatures", 1) == [20, 40]
        it.learn(1, 0.0, then=1)
        assert it.row("temperatures") == [40, 0.5 * (0.9 * 40 + 0.1 * 30)]

    def test_it_is_boltzmann_at_omega_times_the_mean_temperature_until_that_is_low(self, pupil):
        it = pupil(Lenient(alpha=1, max_temperature=4, delta=0.5, min_temperature=2.6, omega=2), actions=2)
        it.learn(0, 6 * math.log(3))
        assert it.shares() == [0.75, 0.25]  # the mean temperature is 3
        assert it.shares(learning=False) == [1, 0]
        it.learn(0, 6 * math.log(3))
        assert it.shares() == [1, 0]  # and now 2.5


class TestFmq:
    def test_the_bonus_is_c_times_the_best_reward_times_its_frequency(self, pupil):
        it = pupil(Fmq(alpha=0.5, c=10))
        for reward in (8.0, -8.0, 8.0, 0.0):
            it.learn(0, reward)
        assert it.row("q") == [1.5, 0, 0]
        assert it.row() == [1.5 + 10 * 2 / 4 * 8, 0, 0]

    def test_a_new_best_starts_the_count_again(self, pupil):
        it = pupil(Fmq(alpha=0, c=10))
        for reward in (4.0, 4.0, 4.0, 6.0):
            it.learn(1, reward)
        assert it.row() == [0, 10 * 1 / 4 * 6, 0]

    def test_the_best_reward_may_be_negative(self, pupil):
        it = pupil(Fmq(alpha=0.5, c=10))
        it.learn(2, -4.0)
        assert it.row() == [0, 0, -2 - 40]

    def test_the_bonus_stays_out_of_the_target(self, pupil):
        it = pupil(Fmq(alpha=0.5))
        it.learn(0, 8.0)
        assert it.learner.worth(it.tables, it.turn(), it.rates) == 4


class TestRecursiveFmq:
    def test_the_value_lies_between_mean_and_best_by_the_frequency(self, pupil):
        it = pupil(RecursiveFmq(alpha=0.5, alpha_f=0.5))
        seen = []
        for reward in (8.0, 0.0, 8.0, 9.0):
            it.learn(0, reward)
            seen.append((it.row("q")[0], it.row("frequency")[0], it.row()[0]))
        assert seen == [(4, 1, 8), (2, 0.5, 5), (5, 0.75, 7.25), (7, 1, 9)]

    def test_it_changes_action_only_when_its_own_is_beaten(self, pupil):
        it = pupil(RecursiveFmq())
        it.learn(2, 10.0)
        it.learn(0, 10.0)
        assert it.shares() == [0, 0, 1]
        it.learn(2, -100.0)
        assert it.shares() == [1, 0, 0]


class TestWolfPhc:
    def test_it_moves_fast_until_it_beats_its_average_and_then_slowly(self, pupil):
        it = pupil(WolfPhc(alpha=0.5, delta_win=0.1, delta_lose=0.2), actions=2)
        it.learn(0, 4.0)
        assert (it.row(), it.row("average"), it.row("policy")) == ([2, 0], [0.5, 0.5], approx([0.7, 0.3]))
        it.learn(0, 4.0)
        assert (it.row(), it.row("average"), it.row("policy")) == ([3, 0], approx([0.6, 0.4]), approx([0.8, 0.2]))
        it.learn(1, 100.0)
        assert it.row("policy") == approx([0.6, 0.4])

    def test_it_samples_its_policy_and_is_judged_by_the_likeliest_action(self, pupil):
        it = pupil(WolfPhc(delta_lose=0.3, epsilon=0.5), actions=2)
        assert it.shares(learning=False) == [0.5, 0.5]
        it.learn(0, 1.0)
        assert it.shares() == [0.65, 0.35]  # half of (0.8, 0.2), and half uniform
        assert it.shares(learning=False) == [1, 0]

    @given(plays)
    def test_the_policy_stays_a_distribution(self, pupil, plays):
        it = pupil(WolfPhc(delta_win=0.3, delta_lose=0.9))
        for action, reward in plays:
            it.learn(action, reward)
        assert sum(it.row("policy")) == approx(1)
        assert min(it.row("policy")) >= 0


class TestJointAction:
    def test_each_value_is_the_mean_over_what_the_other_has_played(self, pupil):
        it = pupil(JointAction(alpha=1), actions=2, others=3)
        it.learn(0, 12.0, others=0)
        assert it.row() == [12, 0]
        it.learn(1, 6.0, others=2)
        it.learn(0, -3.0, others=2)
        assert it.row("joint") == [12, 0, -3, 0, 0, 6]
        assert it.row() == [(12 - 3 * 2) / 3, 6 * 2 / 3]


class TestRothErev:
    def test_it_chooses_in_proportion_to_one_plus_its_rewards(self, pupil):
        it = pupil(RothErev())
        assert it.shares() == THIRDS
        for action, reward in ((0, 1.0), (2, 2.0), (1, 0.0), (2, 4.0)):
            it.learn(action, reward, target=99.0)
        assert it.row("weights") == [2, 1, 7]
        assert it.shares() == [0.2, 0.1, 0.7]

    def test_it_is_judged_by_its_heaviest_actions_with_ties_at_random(self, pupil):
        it = pupil(RothErev(), actions=4)
        for action in (0, 2, 3):
            it.learn(action, 1.0)
        assert it.shares(learning=False) == [1 / 3, 0, 1 / 3, 1 / 3]


@pytest.mark.parametrize("learning", [True, False])
def test_random_is_uniform_whatever_it_is_paid(pupil, learning):
    it = pupil(Random())
    it.learn(0, 100.0)
    assert it.shares(learning=learning) == THIRDS
