"""Bush-Mosteller, and forgetting in Roth-Erev."""

from pytest import approx

from coordtui.plugins.learners.bush_mosteller import BushMosteller
from coordtui.plugins.learners.roth_erev import RothErev


def test_the_rule_of_macy_and_flache(pupil):
    """Their prisoner's dilemma pays 4, 3, 1 and 0, so no payoff is further than 2 from an aspiration of 2."""
    it = pupil(BushMosteller(alpha=0.5, aspiration=2, scale=2), actions=2)
    it.learn(0, 3.0)
    assert it.row("policy") == [0.625, 0.375]
    it.learn(0, 0.0)
    assert it.row("policy") == [0.3125, 0.6875]
    it.learn(1, 100.0)
    assert it.row("policy") == [0.15625, 0.84375]
    assert it.row("aspiration") == [2]


def test_the_farthest_reward_so_far_sets_the_scale(pupil):
    it = pupil(BushMosteller(alpha=0.5, aspiration=2), actions=2)
    it.learn(0, 0.0)
    it.learn(0, 3.0)
    assert it.row("policy")[0] == 0.25 + 0.75 * 0.5 * 0.5


def test_habituation_draws_the_aspiration_toward_the_reward(pupil):
    it = pupil(BushMosteller(aspiration=2, habituation=0.25))
    it.learn(0, 6.0)
    assert it.row("aspiration") == [3]


def test_by_default_it_aspires_to_its_lowest_reward_so_the_least_bad_pleases(pupil):
    it = pupil(BushMosteller(alpha=0.5), actions=2)
    it.learn(0, -9.0)
    it.learn(1, -5.0)
    assert (it.row("aspiration"), it.row("policy")) == ([-9], [0.25, 0.75])


def test_probability_moves_only_among_the_legal_actions(pupil):
    it = pupil(BushMosteller(alpha=0.5, aspiration=0), actions=4, legal=[0, 1, 2])
    it.learn(0, -1.0)
    assert it.row("policy") == [2 / 16, 5 / 16, 5 / 16, 4 / 16]
    assert it.shares() == [2 / 12, 5 / 12, 5 / 12, 0]


def test_actions_that_have_lost_everything_are_even_when_only_they_are_legal(pupil):
    for learner in (BushMosteller(alpha=1, aspiration=0), RothErev(forgetting=1)):
        it = pupil(learner, legal=[0, 1, 2])
        it.learn(0, 1.0)
        it.allow([1, 2])
        assert it.shares() == [0, 0.5, 0.5]


def test_roth_erev_forgets_at_the_observation_and_then_adds_the_reward(pupil):
    it = pupil(RothErev(initial=4, forgetting=0.25), observations=2)
    it.learn(1, 2.0)
    assert (it.row("weights"), it.row("weights", 1)) == ([3, 5, 3], [4, 4, 4])


def test_a_long_time_without_reward_changes_no_probability(pupil):
    it = pupil(RothErev(forgetting=0.5))
    it.learn(1, 1.0)
    for _ in range(2000):
        it.learn(0, 0.0)
    assert it.learner.probability(it.tables, it.turn(), it.rates, 1) == approx(0.6)
