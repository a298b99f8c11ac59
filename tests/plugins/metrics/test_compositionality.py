from itertools import combinations, permutations, product
from math import isnan, log2, sqrt

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from coordtui.engine import Unsuitable, Window
from coordtui.plugins.metrics import compositionality
from coordtui.plugins.metrics.compositionality import PositionalDisentanglement, TopographicSimilarity

OBJECTS = np.array(list(product(range(3), repeat=3)))
FOUR = [(0, 0), (0, 1), (1, 0), (1, 1)]
BOTH = pytest.mark.parametrize("metric", [TopographicSimilarity, PositionalDisentanglement])


def measured(metric, meanings, messages, when=None, seed=0, **settings):
    streams = {"meaning": np.array(meanings, float), "message": np.array(messages, float)}
    if when is not None:
        streams["when"], settings["when"] = np.array(when, float)[:, None], "due"
    return metric("object", "sound", **settings).measure(Window(streams, np.arange(len(meanings)), seed))


@BOTH
def test_a_symbol_for_each_attribute_scores_one_in_any_order_and_alphabet(metric):
    assert measured(metric, OBJECTS, OBJECTS) == approx(1)
    assert measured(metric, OBJECTS, 7.5 - OBJECTS[:, ::-1]) == approx(1)


@BOTH
def test_constant_padding_changes_nothing(metric):
    code = np.random.default_rng(0).permutation(OBJECTS)
    padded = np.pad(code, [(0, 0), (1, 2)], constant_values=1)
    assert measured(metric, OBJECTS, padded) == approx(measured(metric, OBJECTS, code))


def test_a_code_that_mixes_two_attributes_by_hand():
    # The second symbol is a xor b.
    code = [(a, a ^ b) for a, b in FOUR]
    meaning, message = (
        [sum(np.not_equal(*pair)) for pair in combinations(table, 2)] for table in (np.array(FOUR), np.array(code))
    )
    assert (meaning, message) == ([1, 1, 2, 2, 1, 1], [1, 2, 1, 1, 2, 1])
    assert measured(TopographicSimilarity, FOUR, code) == approx(-1 / 2)
    assert measured(PositionalDisentanglement, FOUR, code) == approx((1 + 0) / 2)


def test_one_symbol_that_tells_part_of_each_attribute_by_hand():
    # It is 0 unless a is 1, and then 1 + b: 1.5 bits, of which 1 is about a, and 0.5 about b.
    code = [(a * (1 + b),) for a, b in FOUR]
    assert measured(PositionalDisentanglement, FOUR, code) == approx((1 - 0.5) / 1.5)
    assert measured(TopographicSimilarity, FOUR, code) == approx(1 / sqrt(10))
    # A position that merges two values of a still tells of a alone, and one that names the object tells of both alike.
    assert measured(PositionalDisentanglement, OBJECTS, OBJECTS[:, :1] // 2) == approx(1)
    assert measured(PositionalDisentanglement, OBJECTS, np.arange(27)[:, None]) == approx(0)


def test_frequent_samples_weigh_more():
    meanings, message = [(0, 0)] * 2 + [(0, 1), (1, 1)], [(0,)] * 3 + [(1,)]
    entropy = 2 - 0.75 * log2(3)  # all of it is about a, and all but half a bit about b
    assert measured(PositionalDisentanglement, meanings, message) == approx(0.5 / entropy)


def test_all_one_to_one_codes_together_have_no_topographic_similarity():
    assert np.mean([measured(TopographicSimilarity, FOUR, code) for code in permutations(FOUR)]) == approx(0)


def levenshtein(a, b):
    if not (len(a) and len(b)):
        return len(a) + len(b)
    return min(levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1, levenshtein(a[1:], b[1:]) + (a[0] != b[0]))


@pytest.mark.parametrize(("name", "distance"), [("hamming", "hamming"), ("edit", levenshtein)])
def test_it_is_spearmans_correlation_over_all_pairs_of_samples(monkeypatch, name, distance):
    monkeypatch.setattr(compositionality, "PAIRS_AT_ONCE", 100)
    random = np.random.default_rng(1)
    meanings = OBJECTS[random.integers(12, size=40)]
    messages = np.where(random.random(meanings.shape) < 0.2, 2 - meanings, meanings)
    expected = spearmanr(pdist(meanings, "hamming"), pdist(messages, distance)).statistic
    assert measured(TopographicSimilarity, meanings, messages, distance=name) == approx(expected)


@BOTH
def test_a_long_window_costs_only_its_distinct_pairs(metric):
    objects = np.tile(OBJECTS, (10_000, 1))  # 36 thousand million pairs of samples
    assert measured(metric, objects, objects) == approx(1)


@BOTH
def test_a_random_code_is_at_chance_and_a_compositional_one_far_above(metric):
    random, objects = np.random.default_rng(2), np.tile(OBJECTS, (3, 1))
    codes = [np.tile(random.permutation(OBJECTS), (3, 1)) for _ in range(20)]
    assert np.mean([measured(metric, objects, code) for code in codes]) > 0.05
    above = [measured(metric, objects, code, seed=seed, above_chance=True) for seed, code in enumerate(codes)]
    assert np.mean(above) == approx(0, abs=0.025)
    assert measured(metric, objects, objects, above_chance=True) > 0.85


@BOTH
@pytest.mark.parametrize("above_chance", [False, True])
def test_one_message_for_everything_has_no_figure(metric, above_chance):
    assert isnan(measured(metric, OBJECTS, 0 * OBJECTS, above_chance=above_chance))
    assert isnan(measured(metric, OBJECTS[:1], OBJECTS[:1], above_chance=above_chance))


@BOTH
def test_only_the_chosen_steps_are_samples(metric):
    meanings, messages = np.tile(OBJECTS, (2, 1)), np.vstack([0 * OBJECTS, OBJECTS])
    assert measured(metric, meanings, messages, when=np.arange(54) >= 27) == approx(1)
    assert isnan(measured(metric, meanings, messages, when=np.zeros(54)))


def test_disentanglement_needs_two_attributes():
    with pytest.raises(Unsuitable, match="two or more attributes"):
        measured(PositionalDisentanglement, OBJECTS[:, :1], OBJECTS)
