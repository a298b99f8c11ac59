"""What a scenario's rules call while they run, beside `math` and the random draws."""

import math
from typing import Any

from .draws import below
from .machine import pick


class Fault(Exception):
    """A rule went wrong. Its one argument is the fault's number in the program, which knows the words for it."""


def find(values: Any, value: float, tolerance: float) -> int:
    """Where a number stands in a domain, to within `tolerance`; -1 if it is not there."""
    nearest = 0
    for i in range(1, len(values)):
        if abs(values[i] - value) < abs(values[nearest] - value):
            nearest = i
    return nearest if abs(values[nearest] - value) <= tolerance else -1


def list_passing(weights: Any, listed: Any, row: int) -> int:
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
