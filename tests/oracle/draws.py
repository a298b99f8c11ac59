"""Random draws. The keyed primitives, and the names of streams, are all that the oracle has in common with the engine.

A draw's key is made from a clock (the run, trial and step), the name of its stream (the rule, each call on the way
to it, and its own place in its expression), and counters (the member, and the turn of each loop around it).
"""

import ast
from functools import cache, partial

from coordtui.engine.runtime import draws as keyed

from .functions import add, multiply, total
from .values import NOTHING, LazyList, Stop, is_list, whole


def first_run_key(seed, run):
    return keyed.mix(keyed.stream("seed", seed), run)


def later_run_key(phase, key_before):
    """Returns the key of a run in a phase that follows another."""
    return keyed.stream("phase", phase, key_before)


def start_clock(run_key, trial):
    return keyed.mix(run_key, trial)


def step_clock(run_key, trial, step):
    return keyed.mix(start_clock(run_key, trial), step + 1)


def key_of(clock, stream, counters):
    key = keyed.mix(clock, keyed.stream(*stream))
    for counter in counters:
        key = keyed.split(key, counter)
    return key


@cache
def noise_sites(voice, length, has_role):
    """Returns, for each symbol of a sound, the places of its two draws: whether there is noise, and what it gives.

    The engine states hearing as a rule of this form. Only the form matters here, since it numbers the places.
    """
    forced = "forced" if length == 1 else "forced // 1 % 1"
    symbol = f"{forced} if forced >= 0 else choice(({voice}).s.values) if chance(noise) else ({voice}).s"
    if has_role:
        symbol = f"({symbol}) if ({voice}).role == 'role' else 0"
    tree = ast.parse(f"at({symbol})" if length == 1 else f"[{', '.join([symbol] * length)}]", mode="eval").body
    calls = [(site, node.func.id) for site, node in enumerate(ast.walk(tree)) if isinstance(node, ast.Call)]
    chances, choices = ([site for site, name in calls if name == sought] for sought in ("chance", "choice"))
    return list(zip(chances, choices, strict=True))


def learner_key(clock, learner, index, members):
    """Returns the key from which a learner chooses the action of one of its agent's members."""
    return key_of(clock, ("act", learner), [index]) if members > 1 else key_of(clock, ("act", learner), []) >> 8


def neighbour_key(matching_key, index):
    """Returns the key from which a member picks one of its free neighbours."""
    return keyed.split(matching_key + 1, index)


def chance(key, p):
    if p is NOTHING or not 0 <= p <= 1:
        raise Stop(f"{p} is not a probability")
    return keyed.chance(key, p)


def normal(key, mean, sd):
    if sd is NOTHING or not sd >= 0:
        raise Stop(f"sd cannot be {sd}")
    return add(mean, multiply(sd, keyed.normal(key)))


def choice(key, values, weights=None):
    values = values if is_list(values) else list(values)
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


def sample(key, values, k):
    """The first k turns of a Fisher-Yates shuffle."""
    values = values if is_list(values) else list(values)
    if not 0 <= whole(k) <= len(values):
        raise Stop(f"cannot take {k} of {len(values)} items")
    order = list(range(len(values)))
    for i in range(whole(k)):
        j = i + keyed.below(keyed.split(key, i), len(order) - i)
        order[i], order[j] = order[j], order[i]
    return LazyList(partial(values.__getitem__, position) for position in order[: whole(k)])


def shuffle(key, values):
    values = values if is_list(values) else list(values)
    return sample(key, values, len(values))


def vote(key, ballots):
    """The manual leaves open how tied options are numbered, so generated votes are over domains that are sorted."""
    tally = {}
    for option, weight in ballots:
        if option is NOTHING or weight is NOTHING:
            raise Stop('a ballot holds "nothing yet"')
        tally[option] = tally.get(option, 0.0) + weight
    return choice(key, sorted(option for option in tally if tally[option] == max(tally.values())))


DRAWS = {draw.__name__: draw for draw in (chance, normal, choice, sample, shuffle, vote)}
