"""The names that generated source may use."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

from . import draws, entries, machine, mathematics, rules, shuffling, sorting

# Each takes floats and gives a float.
MATH: dict[str, Callable[..., float]] = {
    name: getattr(math, name)
    for name in (
        *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "copysign", "cos", "cosh", "erf", "erfc"),
        *("exp", "exp2", "expm1", "log", "log10", "log1p", "log2", "sin", "sinh", "sqrt"),
        *("tan", "tanh"),
    )
} | {name: getattr(mathematics, name) for name in ("gcd", "perm", "comb", "gamma", "lgamma")}
MATH["power"] = machine.power

RUNTIME_FUNCTIONS: dict[str, Any] = MATH | {
    function.__name__: function
    for function in (
        *(draws.mix, draws.split, draws.chance, draws.below, draws.normal, draws.weighted),
        *(entries.read, entries.write, machine.floor, rules.find, rules.list_passing, rules.elect, rules.Fault),
        *(shuffling.draw_distinct, shuffling.draw_two, shuffling.pair_in_order, shuffling.pair_neighbours),
        *(sorting.sort_front, sorting.drop_repeats, sorting.sort_into_buckets),
        *(mathematics.min_or_nothing, mathematics.max_or_nothing, mathematics.round_to, mathematics.exact_sum),
    )
}
CONSTANTS = {"inf": math.inf, "nan": math.nan}


def _as_compiled(function: Callable[..., float]) -> Callable[..., float]:
    """Compiled mathematics raises nothing, and the generated source checks the result. Make Python do the same."""

    @wraps(function)
    def quiet(*arguments: float) -> float:
        try:
            return function(*arguments)
        except (ValueError, OverflowError):
            return math.nan

    return quiet


COMPILED: dict[str, Any] = RUNTIME_FUNCTIONS | CONSTANTS
PLAIN: dict[str, Any] = COMPILED | {name: _as_compiled(function) for name, function in MATH.items()}
