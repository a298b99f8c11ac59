"""What a scenario's rules call while they run, beside `math` and the random draws."""

import math
from typing import Any

from .draws import below
from .machine import pick


class Fault(Exception):
    """A rule went wrong. Its one argument is the fault's number in the program, which knows the words for it."""


def find(values: Any, value: float) -> int:
    """Where a number stands in a domain, allowing for rounding; -1 if it is not there."""
    nearest = 0
    for i in range(1, len(values)):
        if abs(values[i] - value) < abs(values[nearest] - value):
            nearest = i
    return nearest if abs(values[nearest] - value) <= 1e-9 * max(1.0, abs(values[nearest])) else -1


def sift(weights: Any, listed: Any, row: int) -> int:
    """Lists the items of a row that matter to a loop, and counts them.

    NaN marks an item that the filter turned away. An item that weighs nothing matters only if no weight is
    positive: otherwise it can neither win a vote nor change one.
    """
    positive = negative = False
    for i in range(weights.shape[1]):
        positive |= weights[row, i] > 0
        negative |= weights[row, i] < 0
    count = 0
    for i in range(weights.shape[1]):
        if weights[row, i] == weights[row, i] and (weights[row, i] != 0 or negative or not positive):
            listed[row, count] = i
            count += 1
    return count


def elect(key: int, tally: Any, named: Any) -> int:
    """The named option with the highest tally, ties at random; -1 if none was named. Clears the ballot."""
    top, ties = -math.inf, 0
    for option in range(len(tally)):
        tally[option] = pick(named[option] != 0, tally[option], math.nan)
        top = pick(tally[option] > top, tally[option], top)
    for option in range(len(tally)):
        ties += tally[option] == top
    left, winner = below(key, ties) if ties > 1 else 0, -1
    for option in range(len(tally)):
        winner = pick((tally[option] == top) & (left == 0), option, winner)
        left -= tally[option] == top
        tally[option] = 0.0
        named[option] = 0
    return winner


def gcd(a: float, b: float) -> float:
    if a % 1.0 != 0 or b % 1.0 != 0:
        return math.nan
    while b != 0:
        a, b = b, a % b
    return abs(a)


def perm(n: float, k: float) -> float:
    if n % 1.0 != 0 or k % 1.0 != 0 or n < 0 or k < 0:
        return math.nan
    ways = 1.0 if k <= n else 0.0
    for i in range(int(min(k, n, 200.0))):  # 171 factors already overflow
        ways *= n - i
    return ways


def comb(n: float, k: float) -> float:
    if n % 1.0 != 0 or k % 1.0 != 0 or n < 0 or k < 0:
        return math.nan
    ways = 1.0 if k <= n else 0.0
    for i in range(int(max(min(k, n - k, 1100.0), 0.0))):  # 1,030 factors already overflow
        ways = ways * (n - i) / (i + 1)
    return ways


def lgamma(x: float) -> float:
    """Stirling's series. Python's and the C library's versions differ in the last bit, so neither can be used."""
    if x <= 0 and x % 1.0 == 0:
        return math.nan
    z, below_z = 1.0 - x if x < 0 else x, 1.0
    while z < 16.0:
        z, below_z = z + 1.0, below_z * z
    square = 1.0 / (z * z)
    tail = (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188)))) / z
    result = (z - 0.5) * math.log(z) - z + 0.5 * math.log(2.0 * math.pi) + tail - math.log(below_z)
    return math.log(math.pi / abs(math.sin(math.pi * x))) - result if x < 0 else result


def gamma(x: float) -> float:
    if x % 1.0 == 0:
        return perm(x - 1.0, x - 1.0)
    return (-1.0 if x < 0 and x % 2.0 > 1.0 else 1.0) * math.exp(lgamma(x))
