"""Random numbers as pure functions of a key.

A key is a hash of the seed, the run, the trial, the step and the place in the scenario that draws. Nothing is
consumed, so no draw depends on any other having been made. One key gives one draw: for more, use `key + 1`,
`key + 2` and so on.
"""

import math
from hashlib import blake2b
from typing import Any

from .machine import stir, times63


def stream(*name: object) -> int:
    """The number of a named stream."""
    return int.from_bytes(blake2b(repr(name).encode(), digest_size=8).digest()) >> 3


def run_key(seed: int, run: int) -> int:
    """The key of one run of an experiment, from which all its draws are derived."""
    return mix(stream("seed", seed), run)


def mix(seed: int, counter: int) -> int:
    """Sixty-three well-mixed bits, in the manner of SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = times63(seed ^ times63(counter, 0x1E37_79B9_7F4A_7C15), 0x3F58_476D_1CE4_E5B9)
    z = times63(z ^ (z >> 30), 0x14D0_49BB_1331_11EB)
    z = times63(z ^ (z >> 27), 0x3F58_476D_1CE4_E5B9)
    return z ^ (z >> 31)


def bits(key: int) -> int:
    """Thirty-two random bits. The multipliers are from Wellons's hash prospector."""
    return stir(stir(stir(key, 16, 0x21F0_AAAD), 15, 0x735A_2D97), 15, 1)


def split(key: int, index: int) -> int:
    """A key of its own for each member or item."""
    return bits(key) + int(index) * 0x9E37_79B9


def uniform(key: int) -> float:
    """From 0 up to, but not including, 1."""
    return bits(key) * 2.0**-32


def chance(key: int, p: float) -> bool:
    return bits(key) < p * 2.0**32


def below(key: int, n: int) -> int:
    """One of 0 to n - 1."""
    return bits(key) * int(n) >> 32


def normal(key: int) -> float:
    """A standard normal draw (Box and Muller, 1958). It uses `key` and `key + 1`."""
    return math.sqrt(-2.0 * math.log(1.0 - uniform(key))) * math.cos(2.0 * math.pi * uniform(key + 1))


def weighted(key: int, weights: Any, n: int) -> int:
    """An index in proportion to the first n weights; -1 if one is negative or none is positive."""
    total = 0.0
    for i in range(n):
        if not weights[i] >= 0:
            return -1
        total += weights[i]
    if not 0 < total < math.inf:
        return -1
    left, pick = uniform(key) * total, 0
    for i in range(n):
        if weights[i] > 0 and left >= 0:
            pick = i
        left -= weights[i]
    return pick
