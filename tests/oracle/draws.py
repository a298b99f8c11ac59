"""Random draws. The keyed primitives, and the names of streams, are all that the oracle has in common with the engine.

A draw's key is made from a clock (the run, trial and step), the name of its stream (the rule, each call on the way
to it, and its own place in its expression), and counters (the member, and the turn of each loop around it).
"""

from coordtui.engine.runtime import draws as keyed

from .functions import add, multiply, total
from .values import NOTHING, Stop

NOISE_SITE, NOISY_SYMBOL_SITE = 11, 12
"""The places, in their stream, of the two draws that a noisy sound makes."""


def start_clock(seed, run, trial):
    return keyed.mix(keyed.mix(keyed.stream("seed", seed), run), trial)


def step_clock(seed, run, trial, step):
    return keyed.mix(start_clock(seed, run, trial), step + 1)


def key_of(clock, stream, counters):
    key = keyed.mix(clock, keyed.stream(*stream))
    for counter in counters:
        key = keyed.split(key, counter)
    return key


def chance(key, p):
    if p is NOTHING or not 0 <= p <= 1:
        raise Stop(f"{p} is not a probability")
    return keyed.chance(key, p)


def normal(key, mean, sd):
    if sd is NOTHING or not sd >= 0:
        raise Stop(f"sd cannot be {sd}")
    return add(mean, multiply(sd, keyed.normal(key)))


def choice(key, values, weights=None):
    values = values if isinstance(values, list) else list(values)
    if not values:
        raise Stop("there is nothing to choose from")
    if weights is None:
        return values[keyed.below(key, len(values))]
    weights = list(weights)
    if len(weights) != len(values) or any(w is NOTHING or not w >= 0 for w in weights) or not total(weights) > 0:
        raise Stop(f"{weights} are not weights for {values}")
    left = keyed.uniform(key) * total(weights)
    for value, weight in zip(values, weights, strict=True):
        left -= weight
        if left < 0:
            return value
    raise AssertionError("a uniform draw is below 1")


def vote(key, ballots):
    """The manual leaves open how tied options are numbered, so generated votes are over domains that are sorted."""
    tally = {}
    for option, weight in ballots:
        if option is NOTHING or weight is NOTHING:
            raise Stop('a ballot holds "nothing yet"')
        tally[option] = tally.get(option, 0.0) + weight
    return choice(key, sorted(option for option in tally if tally[option] == max(tally.values())))


DRAWS = {draw.__name__: draw for draw in (chance, normal, choice, vote)}
