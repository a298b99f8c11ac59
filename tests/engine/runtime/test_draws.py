import numpy as np
import pytest
from scipy import stats

from coordtui.engine.runtime.draws import below, mix, normal, split, stream, uniform
from coordtui.engine.runtime.shuffling import draw_distinct, draw_two

KEYS = [mix(mix(stream("seed", 0), trial), stream("rule")) for trial in range(20_000)]


def test_draws_have_their_distributions():
    assert stats.kstest([uniform(key) for key in KEYS], "uniform").pvalue > 1e-3
    assert stats.kstest([normal(key) for key in KEYS], "norm").pvalue > 1e-3


@pytest.mark.parametrize(
    "pair",
    [
        lambda k, key: (key, key + 1),
        lambda k, key: (key, key + 2),
        lambda k, key: (key, KEYS[k - 1]),
        lambda k, key: (split(key, 0), split(key, 1)),
        lambda k, key: (split(KEYS[0], 2 * k), split(KEYS[0], 2 * k + 1)),
        lambda k, key: (split(split(key, 0), 1), split(split(key, 1), 0)),
        lambda k, key: (mix(key, stream("a")), mix(key, stream("b"))),
    ],
)
def test_neighbouring_keys_give_independent_draws(pair):
    counts = np.zeros((16, 16))
    for k, key in enumerate(KEYS):
        first, second = pair(k, key)
        counts[below(first, 16), below(second, 16)] += 1
    assert stats.chisquare(counts.ravel()).pvalue > 1e-3


@pytest.mark.parametrize("size", [2, 3, 1000])
def test_one_pair_is_the_front_of_a_shuffle(size):
    order, chosen = list(range(size)), [0, 0]
    for key in KEYS[:100]:
        draw_distinct(key, order, size, chosen, 2)
        assert list(draw_two(key, size)) == chosen
