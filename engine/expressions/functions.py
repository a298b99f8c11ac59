"""The functions that every expression may call, other than the random ones."""

import math
from collections.abc import Callable
from functools import partial, reduce

from attrs import evolve

from ..runtime.namespace import MATH
from . import ordering, reductions
from .lists import Computed, Items, branch
from .loops import Chain, listed
from .operators import apply, arithmetic, compare, extreme, library_call, require_exact, truth, whole
from .positions import Position
from .values import EXACT, ExpressionError, Scalar, Value, cast, number, numeric, scalar
from .writer import Writer

MAX_RANGE = 1_000_000
CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau, "inf": math.inf, "true": True, "false": False}


def _library(name: str, count: int) -> Callable[..., Value]:
    def call(out: Writer, *arguments: Value) -> Value:
        if len(arguments) != count:
            raise ExpressionError(f"{name}() takes {count} argument{'s' * (count > 1)}.")
        numbers = [numeric(argument) for argument in arguments]
        if name == "gcd":
            numbers = [require_exact(out, x) for x in numbers]
        return evolve(library_call(out, name, f"{name}()", *numbers), may_be_int=name in ("gcd", "perm", "comb"))

    return call


def _log(out: Writer, x: Value, base: Value | None = None) -> Value:
    natural = library_call(out, "log", "log()", numeric(x))
    return natural if base is None else arithmetic(out, "/", natural, _log(out, base))


def _floor(out: Writer, value: Value) -> Scalar:
    x = numeric(value)
    if x.kind == "int":
        return x
    if x.bounded and max(-x.low, x.high) < EXACT:
        return apply(out, "int(floor({}))", [x], "int", math.floor(x.low), math.floor(x.high))
    return evolve(apply(out, "(floor({}) + 0.0)", [x], "float"), rounded=True, may_be_int=True)


def negative(out: Writer, value: Value) -> Scalar:
    x = numeric(value)
    form = "(0.0 - {})" if x.kind == "float" and x.may_be_int else "(-{})"  # the negative of 0 is 0, not -0.0
    return evolve(apply(out, form, [x], x.kind, -x.low, -x.high), may_be_int=x.may_be_int)


def _ceil(out: Writer, x: Value) -> Scalar:
    return negative(out, _floor(out, negative(out, x)))


def _trunc(out: Writer, value: Value) -> Value:
    x = out.hold(numeric(value))
    if x.kind == "int" or x.low >= 0:
        return _floor(out, x)
    return branch(out, compare(out, "<", x, number(0)), partial(_ceil, out, x), partial(_floor, out, x))


def _int(out: Writer, value: Value) -> Value:
    """Of a number, or of a digit in a map."""
    if not (isinstance(value, Scalar) and value.kind == "word"):
        return _trunc(out, value)
    word = out.hold(out.present(value))
    numbers = [int(each) if each.isdecimal() and len(each) < 16 else -1 for each in out.module.words]
    if word.known:
        result = number(numbers[out.module.word(word.constant)])
    else:
        result = Scalar(out.let("digit", out.module.table("digits", numbers).at(word.code)), "int", -1, max(numbers))
    is_digit = compare(out, ">=", result, number(0))
    out.require(is_digit.constant if is_digit.known else is_digit.code, "int() needs digits, not {}.", word)
    return result


def _round(out: Writer, value: Value, digits: Value | None = None) -> Value:
    """Halves go to the even neighbour, as in Python."""
    if digits is not None:
        x = numeric(value)
        places = whole(out, digits, -22, 22, "round() takes a whole number of digits from -22 to 22, not {}.")
        form = "(round_to({}, {}) + 0.0)" if x.integral else "round_to({}, {})"
        return evolve(apply(out, form, (cast(x, "float"), places), "float"), may_be_int=x.integral)
    x = out.hold(numeric(value))
    down = out.hold(_floor(out, x))
    up = apply(out, "(({0} - {1} > 0.5) | (({0} - {1} == 0.5) & ({1} % 2 == 1)))", (x, down), "bool")
    return arithmetic(out, "+", down, up)


def _abs(out: Writer, value: Value) -> Scalar:
    x = numeric(value)
    size = apply(out, "abs({})", [x], x.kind, max(x.low, -x.high, 0), max(-x.low, x.high))
    return evolve(size, may_be_int=x.may_be_int)


def _float(out: Writer, value: Value) -> Scalar:
    return evolve(cast(numeric(value), "float"), may_be_int=False)


def _isqrt(out: Writer, value: Value) -> Value:
    """The root of a number just below a large square rounds up to a whole number, so it is checked."""
    x = out.hold(whole(out, value, 0, EXACT - 1, "isqrt() takes a whole number from 0 to 2 ** 53, not {}."))
    root = out.hold(_floor(out, library_call(out, "sqrt", "isqrt()", x)))
    return arithmetic(out, "-", root, compare(out, ">", arithmetic(out, "*", root, root), x))


def _lcm(out: Writer, a: Value, b: Value) -> Value:
    divisor = extreme(out, "max", FUNCTIONS["gcd"](out, a, b), number(1))
    return _abs(out, arithmetic(out, "*", arithmetic(out, "//", a, divisor), b))


def _fmod(out: Writer, x: Value, y: Value) -> Value:
    return library_call(
        out, "copysign", "fmod()", arithmetic(out, "%", _float(out, _abs(out, x)), _abs(out, y)), numeric(x)
    )


def _cbrt(out: Writer, x: Value) -> Value:
    """One step of Newton's method makes exact cubes come out exact."""
    size = out.hold(_abs(out, x))
    root = out.hold(arithmetic(out, "**", size, number(1 / 3)))
    better = apply(out, "({0} - ({0} * {0} * {0} - {1}) / max(3.0 * {0} * {0}, 1e-300))", (root, size), "float")
    return library_call(out, "copysign", "cbrt()", better, numeric(x))


def _hypot(out: Writer, *sides: Value) -> Value:
    squares = Items(tuple(arithmetic(out, "**", side, number(2)) for side in sides))
    return library_call(out, "sqrt", "hypot()", numeric(reductions.total(out, squares)))


def _dist(out: Writer, p: Value, q: Value) -> Value:
    a, b = listed(out, p), listed(out, q)
    if not a.length(out).known or a.length(out).constant != b.length(out).constant:
        raise ExpressionError("dist() takes two points with the same, fixed, number of coordinates.")
    axes = [number(i) for i in range(a.length(out).constant)]
    return _hypot(out, *(arithmetic(out, "-", a.at(out, i), b.at(out, i)) for i in axes))


def _isclose(out: Writer, a: Value, b: Value, rel_tol: Value = number(1e-9), abs_tol: Value = number(0.0)) -> Value:  # noqa: B008
    operands = [out.hold(cast(numeric(x), "float")) for x in (a, b, rel_tol, abs_tol)]
    near = "(abs({0} - {1}) <= max({2} * max(abs({0}), abs({1})), {3})) & (abs({0}) < inf) & (abs({1}) < inf)"
    return apply(out, f"(({{0}} == {{1}}) | {near})", operands, "bool")


def _normal_pdf(out: Writer, x: Value, mean: Value, sd: Value) -> Value:
    spread = out.hold(numeric(sd), "sd")
    out.require(
        spread.constant > 0 if spread.known else spread.low > 0 or f"{spread.code} > 0", "sd cannot be {}.", spread
    )
    z = arithmetic(out, "/", arithmetic(out, "-", x, mean), spread)
    bell = library_call(
        out, "exp", "normal_pdf()", arithmetic(out, "*", number(-0.5), arithmetic(out, "**", z, number(2)))
    )
    return arithmetic(out, "/", bell, arithmetic(out, "*", spread, number(math.sqrt(math.tau))))


def _range(out: Writer, *arguments: Value) -> Value:
    if not 1 <= len(arguments) <= 3:
        raise ExpressionError("range() takes from 1 to 3 arguments.")
    reason = f"range() takes whole numbers up to {MAX_RANGE:,} in size, not {{}}."
    ends = [out.hold(whole(out, argument, -MAX_RANGE, MAX_RANGE, reason)) for argument in arguments]
    start, stop, step = ([number(0)] * (len(ends) == 1) + ends + [number(1)])[:3]
    count = extreme(
        out, "max", negative(out, arithmetic(out, "//", arithmetic(out, "-", start, stop), step)), number(0)
    )
    return Computed(out.hold(count, "count"), lambda at: arithmetic(out, "+", arithmetic(out, "*", at, step), start))


def _zip(out: Writer, *values: Value) -> Value:
    lists = [listed(out, value) for value in values]
    count = reduce(partial(extreme, out, "min"), [each.length(out) for each in lists] or [number(0)])
    if count.high == 0:
        return Items(())
    pairs = Computed(count, lambda at: Items(tuple(each.at(out, at) for each in lists)))
    if count.known and count.constant <= 1000 and any(isinstance(each, Chain | Items) for each in lists):
        return Items(tuple(pairs.at(out, number(i)) for i in range(count.constant)))  # its items may differ in kind
    return pairs


def _enumerate(out: Writer, value: Value) -> Value:
    items = listed(out, value)
    return _zip(out, Computed(items.length(out), lambda at: at), items)


def _test(form: str) -> Callable[..., Value]:
    return lambda out, x: apply(out, form, [out.hold(cast(numeric(x), "float"))], "bool")


def _position(out: Writer, value: Value) -> Value:
    place = scalar(value).place
    assert place
    return place[1]


def _likelihood(out: Writer, value: Value) -> Value:
    x = out.hold(cast(out.present(numeric(value)), "float"), "likelihood")
    test = 0 <= x.constant < math.inf if x.known else f"((0 <= {x.code}) & ({x.code} < inf))"
    out.require(test, "a likelihood cannot be {}.", x)
    return evolve(x, low=0)


_TWO = ("atan2", "copysign", "gcd", "perm", "comb")
FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _library(name, 1 + (name in _TWO)) for name in MATH if name != "power"},
    "log": _log,
    "floor": _floor,
    "ceil": _ceil,
    "trunc": _trunc,
    "int": _int,
    "round": _round,
    "abs": _abs,
    "fabs": lambda out, x: _float(out, _abs(out, x)),
    "fmod": _fmod,
    "cbrt": _cbrt,
    "hypot": _hypot,
    "dist": _dist,
    "isclose": _isclose,
    "sum": reductions.total,
    "fsum": reductions.exact_total,
    "mean": reductions.mean,
    "prod": reductions.product,
    "bool": truth,
    **{which: partial(reductions.extremum, which) for which in ("min", "max")},
    **{which: partial(reductions.quantifier, which) for which in ("any", "all")},
    **{which: partial(ordering.position_of_extreme, which) for which in ("argmin", "argmax")},
    "sorted": ordering.sorted_list,
    "normal_pdf": _normal_pdf,
    "range": _range,
    "zip": _zip,
    "enumerate": _enumerate,
    "list": listed,
    "tuple": listed,
    "isnan": _test("({0} != {0})"),
    "isinf": _test("(abs({}) == inf)"),
    "isfinite": _test("(abs({}) < inf)"),
    "len": reductions.length,
    "float": _float,
    "pow": lambda out, x, y: arithmetic(out, "**", x, y),
    "ldexp": lambda out, x, i: arithmetic(out, "*", _float(out, x), arithmetic(out, "**", number(2), i)),
    "radians": lambda out, x: arithmetic(out, "*", x, number(math.pi / 180)),
    "degrees": lambda out, x: arithmetic(out, "*", x, number(180 / math.pi)),
    "isqrt": _isqrt,
    "factorial": lambda out, n: evolve(
        library_call(out, "perm", "factorial()", numeric(n), numeric(n)), may_be_int=True
    ),
    "lcm": _lcm,
    "clip": lambda out, x, low, high: extreme(out, "min", extreme(out, "max", x, low), high),
    "_at": lambda out, position: Position(position),
    "_position": _position,
    "_likelihood": _likelihood,
}
