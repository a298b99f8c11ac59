"""The operators and the built-in functions: Python's own, with the differences that the manual lists."""

import ast
import math
import operator
from functools import reduce

from .values import NOTHING, Stop, Unspecified, contains, equal, present, whole

CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau, "inf": math.inf}


def arithmetic(function):
    """Returns `function`, made to give "nothing yet" when it is given that."""

    def apply(*arguments):
        if any(x is NOTHING for x in arguments):
            return NOTHING
        result = function(*arguments)
        if isinstance(result, int) and abs(result) >= 2**53:
            raise Unspecified("whole numbers are exact only up to 2 ** 53")
        return result

    return apply


def division(function):
    """As `arithmetic`, but dividing even "nothing yet" by zero fails."""
    return lambda a, b: arithmetic(function)(1 if a is NOTHING and b is not NOTHING and b == 0 else a, b)


def ordering(function):
    """Returns the comparison `function`, made false of "nothing yet"."""
    return lambda a, b: a is not NOTHING and b is not NOTHING and function(a, b)


def library(function):
    """Returns `function`, made to stop on "nothing yet" and where it has no finite result."""

    def apply(*arguments, **keywords):
        if any(x is NOTHING for x in arguments):
            raise Stop(f'{function.__name__}() of "nothing yet"')
        result = arithmetic(lambda: function(*arguments, **keywords))()
        if not math.isfinite(result):
            raise Stop(f"{function.__name__}() has no finite result")
        return result

    return apply


def of_whole_numbers(function):
    return library(lambda *arguments: function(*map(whole, arguments)))


def power(base, exponent):
    result = math.pow(base, exponent)
    return int(result) if isinstance(base, int) and isinstance(exponent, int) and exponent >= 0 else result


add, multiply, divide = arithmetic(operator.add), arithmetic(operator.mul), division(operator.truediv)


def total(items):
    return reduce(add, items, 0)


def reduction(function):
    """Returns min, max or mean, which take several numbers or one collection, and a default."""

    def apply(*arguments, default=None):
        items = list(arguments[0] if len(arguments) == 1 else arguments)
        if not items and default is None:
            raise Stop("there are no items, and no default")
        return arithmetic(lambda *numbers: function(numbers))(*items) if items else default

    return apply


def position_of(extreme):
    """Returns argmin or argmax."""

    def apply(items):
        items = present(items)
        return items.index(extreme(items))

    return apply


def normal_pdf(x, mean, sd):
    if not sd > 0:
        raise Stop(f"sd cannot be {sd}")
    z = (x - mean) / sd
    return math.exp(-0.5 * (z * z)) / (sd * math.sqrt(math.tau))


def dist(p, q):
    return library(math.hypot)(*map(arithmetic(operator.sub), p, q))


OPERATORS = {
    ast.Add: add,
    ast.Sub: arithmetic(operator.sub),
    ast.Mult: multiply,
    ast.Div: divide,
    ast.FloorDiv: division(operator.floordiv),
    ast.Mod: division(operator.mod),
    ast.Pow: arithmetic(power),
    ast.USub: arithmetic(operator.neg),
    ast.UAdd: arithmetic(operator.pos),
    ast.Not: operator.not_,
    ast.Eq: equal,
    ast.NotEq: lambda a, b: not equal(a, b),
    ast.Lt: ordering(operator.lt),
    ast.LtE: ordering(operator.le),
    ast.Gt: ordering(operator.gt),
    ast.GtE: ordering(operator.ge),
    ast.In: lambda item, items: contains(items, item),
    ast.NotIn: lambda item, items: not contains(items, item),
}

LIBRARY = [
    *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "copysign", "cos", "cosh", "degrees", "erf"),
    *("erfc", "exp", "exp2", "expm1", "fabs", "fmod", "gamma", "hypot", "isclose", "isfinite", "isinf", "isnan"),
    *("lgamma", "log", "log10", "log1p", "log2", "radians", "sin", "sinh", "sqrt", "tan", "tanh"),
]

FUNCTIONS = {
    **{name: library(getattr(math, name)) for name in LIBRARY},
    **{name: of_whole_numbers(getattr(math, name)) for name in ("comb", "factorial", "gcd", "isqrt", "lcm", "perm")},
    **{f.__name__: arithmetic(f) for f in (abs, int, float, round, math.floor, math.ceil, math.trunc)},
    **{f.__name__: f for f in (all, any, bool, enumerate, len, list, tuple, zip)},
    "ldexp": library(lambda x, i: math.ldexp(x, whole(i))),
    "pow": arithmetic(power),
    "clip": arithmetic(lambda x, low, high: min(max(x, low), high)),
    "sum": total,
    "fsum": lambda items: arithmetic(lambda *numbers: math.fsum(numbers))(*items),
    "prod": lambda items: reduce(multiply, items, 1),
    "min": reduction(min),
    "max": reduction(max),
    "mean": reduction(lambda numbers: total(numbers) / len(numbers)),
    "argmin": position_of(min),
    "argmax": position_of(max),
    "sorted": lambda items, reverse=False: sorted(present(items), reverse=reverse),
    "range": lambda *ends: range(*map(whole, ends)),
    "dist": dist,
    "normal_pdf": library(normal_pdf),
}
