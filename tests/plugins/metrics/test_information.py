from collections import Counter
from math import isnan, log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coordtui
from coordtui.engine import Window
from coordtui.engine.contracts.metric import Withheld
from coordtui.plugins.metrics.information import Entropy, Integration, MutualInformation, TransferEntropy


def window(lengths, seed=0, **streams):
    trial = np.repeat(np.arange(len(lengths)) * 2 + 1, lengths)
    columns = {key: np.column_stack([np.ravel(x) for x in its]).astype(float) for key, its in streams.items()}
    return Window(columns, trial, seed)


def information(lengths, x, y, seed=0, given=None, **settings):
    streams = {"between": [x, y]} | ({} if given is None else {"given": [given]})
    return MutualInformation(["x", "y"], **settings).measure(window(lengths, seed, **streams))


def h(*chances):
    return -sum(p * log2(p) for p in chances)


def counted(*streams):
    return h(*(n / len(streams[0]) for n in Counter(zip(*streams, strict=True)).values()))


def walks(random, trials, steps, size):
    return (random.integers(size, size=(trials, 1)) + random.integers(-1, 2, (trials, steps)).cumsum(axis=1)) % size


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_counted_entropy_of_a_half_and_two_quarters_is_one_and_a_half_bits():
    assert Entropy("x", corrected=False).measure(window([4], of=[[np.nan, np.nan, 0.4, -7]])) == 1.5


def test_corrected_entropy_makes_up_for_values_that_a_small_sample_misses(random):
    samples = [window([1] * 60, of=[random.integers(16, size=60)]) for _ in range(100)]
    assert np.mean([Entropy("x").measure(each) for each in samples]) == pytest.approx(4, abs=0.03)
    assert np.mean([Entropy("x", corrected=False).measure(each) for each in samples]) < 3.85


def test_a_noisy_bit_carries_one_bit_less_the_entropy_of_the_noise(random):
    x = random.integers(2, size=40_000)
    y = x ^ (random.random(40_000) < 0.1)
    assert information([20] * 2000, x, y) == pytest.approx(1 - h(0.1, 0.9), abs=0.015)


def test_each_of_two_bits_tells_of_their_exclusive_or_only_given_the_other(random):
    x, z = random.integers(2, size=(2, 4000))
    assert information([10] * 400, x, x ^ z) == pytest.approx(0, abs=0.005)
    assert information([10] * 400, x, x ^ z, given=z) == pytest.approx(1, abs=0.005)


def test_a_common_cause_explains_everything_away(random):
    z = random.integers(4, size=4000)
    x, y = z + random.integers(2, size=(2, 4000))
    assert information([10] * 400, x, y) == pytest.approx(2 * 2.25 - 3.625, abs=0.03)
    assert information([10] * 400, x, y, given=z) == pytest.approx(0, abs=0.005)


def test_a_lag_finds_an_echo_and_never_reaches_into_the_trial_before(random):
    x = random.integers(4, size=6000)
    echo = np.roll(x.reshape(-1, 3), 2, axis=1)
    assert information([3] * 2000, x, echo, lag=2) == pytest.approx(2, abs=0.01)
    across = np.where(np.arange(6000) % 3 == 0, np.roll(x, 1), 0)
    assert information([3] * 2000, x, across, lag=1, corrected=False) == 0
    assert isnan(information([3] * 2000, x, echo, lag=3))
    assert isnan(information([3] * 2000, x, echo, lag=10**6))


def test_transfer_entropy_has_a_direction(random):
    x = random.integers(2, size=(2000, 20))
    y = np.roll(x, 1, axis=1) ^ (random.random(x.shape) < 0.1)
    transfer = TransferEntropy("a", "b").measure
    assert transfer(window([20] * 2000, source=[x], target=[y])) == pytest.approx(1 - h(0.1, 0.9), abs=0.015)
    assert transfer(window([20] * 2000, source=[y], target=[x])) == pytest.approx(0, abs=0.002)


def test_a_longer_history_explains_what_the_source_only_repeats(random):
    target = np.tile(random.integers(2, size=(1000, 2)), 5)
    steps = window([10] * 1000, source=[np.roll(target, 1, axis=1)], target=[target])
    assert TransferEntropy("a", "b").measure(steps) == pytest.approx(1, abs=0.01)
    assert TransferEntropy("a", "b", history=2).measure(steps) == pytest.approx(0, abs=1e-9)


def test_integration_counts_copies_and_parity(random):
    x, y = random.integers(2, size=(2, 4000))
    assert Integration("x").measure(window([10] * 400, of=[x] * 4)) == pytest.approx(3, abs=0.01)
    assert Integration("x").measure(window([10] * 400, of=[x, y, x ^ y])) == pytest.approx(1, abs=0.01)


def fresh(random):
    return [1] * 300, random.integers(10, size=300), random.integers(6, size=300)


def one_trial(random):
    return [300], random.integers(10, size=300), random.integers(6, size=300)


def wandering(random):
    return [20] * 30, walks(random, 30, 20, 10), walks(random, 30, 20, 6)


def constant_in_each_trial(random):
    lengths = random.integers(5, 30, size=100)
    return lengths, random.integers(5, size=100).repeat(lengths), random.integers(4, size=100).repeat(lengths)


@pytest.mark.parametrize(
    ("streams", "as_counted"), [(fresh, 0.1), (one_trial, 0.1), (wandering, 0.06), (constant_in_each_trial, 0.09)]
)
def test_independent_streams_read_zero_though_counting_does_not(random, streams, as_counted):
    samples = [streams(random) for _ in range(200)]
    assert np.mean([information(*each, corrected=False) for each in samples]) > as_counted
    assert np.mean([information(*each, seed) for seed, each in enumerate(samples)]) == pytest.approx(0, abs=0.01)


def test_independent_walks_transfer_nothing_and_are_not_integrated(random):
    transfers, integrations = [], []
    for seed in range(30):
        x, y, z = (walks(random, 100, 20, size) for size in (8, 6, 4))
        transfers.append(TransferEntropy("a", "b").measure(window([20] * 100, seed, source=[x], target=[y])))
        integrations.append(Integration("a").measure(window([20] * 100, seed, of=[x, y, z])))
    assert np.mean(transfers) == pytest.approx(0, abs=0.04)
    assert np.mean(integrations) == pytest.approx(0, abs=0.04)


def test_the_correction_takes_nothing_from_real_information(random):
    copies = [information([1] * 300, *[random.integers(20, size=300)] * 2, seed) for seed in range(30)]
    assert np.mean(copies) == pytest.approx(log2(20), abs=0.02)
    clock = np.tile(np.arange(20), 50)
    assert information([20] * 50, clock, clock // 5) == pytest.approx(2)


def bits(random, trials, count, chance=0.5):
    return list(random.random((count, trials)) < chance)


@pytest.mark.parametrize(
    ("metric", "streams", "true"),
    [
        (Entropy("x"), lambda random, n: {"of": bits(random, n, 12)}, 12),
        (Entropy("x"), lambda random, n: {"of": bits(random, n, 9, 0.3)}, 9 * h(0.3, 0.7)),
        (Entropy("x"), lambda random, n: {"of": [random.geometric(0.05, n)]}, h(0.05, 0.95) / 0.05),
        (MutualInformation(["x", "y"]), lambda random, n: {"between": [random.integers(256, size=n)] * 2}, 8),
        (Integration("x"), lambda random, n: {"of": bits(random, n, 10)}, 0),
        (Integration("x"), lambda random, n: {"of": bits(random, n, 8) * 2}, 8),
    ],
)
def test_a_sparse_window_gives_no_figure_and_the_advised_one_gives_the_right_one(random, metric, streams, true):
    withheld = metric.measure(window([1] * 100, **streams(random, 100)))
    assert isnan(withheld)
    trials = int(withheld.window)
    assert metric.measure(window([1] * trials, **streams(random, trials))) == pytest.approx(true, abs=0.03)


def test_a_value_that_lasts_through_a_trial_has_been_seen_only_once(random):
    assert isnan(Entropy("x").measure(window([50] * 100, of=[random.integers(256, size=100).repeat(50)])))


def test_transfer_entropy_is_withheld_when_the_history_makes_the_table_sparse(random):
    x, y = random.integers(4, size=(2, 100, 10))
    steps = window([10] * 100, source=[x], target=[y])
    assert TransferEntropy("a", "b").measure(steps) == pytest.approx(0, abs=0.03)
    assert isnan(TransferEntropy("a", "b", history=3).measure(steps))


@pytest.mark.parametrize("trials", [7, 100, 333])
def test_a_constant_has_exactly_no_entropy_and_no_information(random, trials):
    lengths = random.integers(2, 9, size=trials)
    x, constant = random.integers(2, size=lengths.sum()), np.full(lengths.sum(), 3)
    assert Entropy("x").measure(window(lengths, of=[constant])) == 0
    assert Entropy("x").measure(window(lengths, of=[1 - x], given=[x])) == 0
    assert information(lengths, x, constant) == information(lengths, constant, constant) == 0


values = st.sampled_from([-1e300, -1, 0, 0.5, 3, 700, 1e300])
trials = st.lists(st.lists(st.tuples(values, values, values), min_size=1, max_size=6), min_size=1, max_size=20)


@pytest.mark.parametrize("values", [11, 12, 181, 182, 70_000])
def test_values_that_come_in_one_trial_each_are_withheld_at_every_size_of_integer(values):
    assert isinstance(Entropy("x").measure(window([1] * values, of=[range(values)])), Withheld)


@given(trials)
def test_counted_figures_equal_the_textbook_and_corrected_ones_are_finite_or_withheld(trials):
    lengths, (x, y, z) = [len(trial) for trial in trials], zip(*(s for trial in trials for s in trial), strict=True)
    textbook = counted(x, z) + counted(y, z) - counted(x, y, z) - counted(z)
    assert information(lengths, x, y, given=z, corrected=False) == pytest.approx(textbook, abs=1e-9)
    corrected = information(lengths, x, y, given=z)
    assert np.isfinite(corrected) or isinstance(corrected, Withheld)


ECHO = """
agents.a.actions.say = ["hi", "ho"]
states.last = { values = ["hi", "ho"] }
transition.last = "a.say"
reward.all = 0
learner.use = "random"
experiment = { runs = 1, trials = 200, max_steps = 10 }
[metrics]
"""


def test_metrics_in_a_scenario_give_a_point_for_each_window(scenario):
    text = """
    words = { entropy = ["last", "a.say"] }
    now = { use = "mutual-information", between = ["a.say", "last"] }
    later = { use = "mutual-information", between = ["a.say", "last"], lag = 1, window = 50 }
    flow = { use = "transfer-entropy", source = "a.say", target = "last" }
    whole = { integration = ["a.say", "next.last", "last"] }
    """
    (cell,) = coordtui.run(scenario(ECHO + text), plain=True).cells
    found = {name: cell.final(name)[0] for name in ("words", "now", "later", "flow", "whole")}
    assert found == pytest.approx({"words": 2, "now": 0, "later": 1, "flow": 1, "whole": 1}, abs=0.02)
    assert cell.curves("later").shape == (1, 4)


@pytest.mark.parametrize(
    ("metric", "reason"),
    [
        ('{ use = "mutual-information", between = ["last"] }', "two expressions"),
        ('{ use = "mutual-information", between = ["last", "[1, step]"] }', "not a list"),
        ('{ use = "mutual-information", between = ["last", "step"], lag = -1 }', "must be from 0"),
        ('{ entropy = "normal(0, 1)" }', "in bins"),
        ("{ entropy = [] }", "at least one"),
        ('{ use = "transfer-entropy", source = [], target = "last" }', "at least one"),
        ('{ integration = "last" }', "two or more"),
    ],
)
def test_a_measure_that_means_nothing_is_refused_at_its_line(scenario, metric, reason):
    with pytest.raises(coordtui.InputError, match=rf"test.toml:9:.*{reason}"):
        coordtui.run(scenario(f"{ECHO}m = {metric}"), plain=True)
