"""Arithmetic, comparison and choice between branches. What is known now is worked out now."""

import ast
import math
from collections.abc import Callable, Sequence
from typing import Any

from attrs import evolve

from ..errors import suggest
from ..runtime.namespace import PLAIN
from .domain import NOTHING
from .values import (
    EXACT,
    ExpressionError,
    Key,
    Kind,
    Scalar,
    Truth,
    Value,
    cast,
    index,
    keys_of,
    listing,
    number,
    numeric,
    scalar,
)
from .writer import Writer, tidy

LARGEST = 1e100
MAX_REMEMBERED = 1 << 16
COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def apply(out: Writer, form: str, operands: Sequence[Scalar], kind: Kind, *bounds: float) -> Scalar:
    """Fills a form such as `({} + {})`. With constant operands it runs that same code, so folding cannot differ."""
    code = form.format(*(x.code for x in operands))
    if all(x.known for x in operands):
        return number(eval(code, PLAIN))
    low, high = (0, 1) if kind == "bool" else (min(bounds), max(bounds)) if bounds else (-math.inf, math.inf)
    if any(math.isnan(bound) for bound in bounds):
        low, high = -math.inf, math.inf
    optional = kind == "float" and any(x.optional for x in operands)
    result = Scalar(code, kind, low, high, keys_of(operands), optional=optional)
    return out.hold(result) if len(code) > 90 else result


def arithmetic(out: Writer, symbol: str, left: Value, right: Value) -> Scalar:
    a, b = numeric(left), numeric(right)
    if symbol in "+-" and b.known and b.constant < 0:
        symbol, b = "-" if symbol == "+" else "+", number(-b.constant)
    if symbol == "**":
        return power(out, a, b)
    if symbol in ("/", "//", "%") and b.low <= 0 <= b.high:
        b = out.hold(b, "divisor")
        out.require(b.constant != 0 if b.known else f"{b.code} != 0", "division by zero.")
        if b.constant == 0:
            return a
    if a.kind == b.kind == "int" and symbol != "/" and b.constant == (0 if symbol in "+-" else 1) and symbol != "%":
        return a
    bounds = _bounds(symbol, a, b)
    whole = a.kind == b.kind == "int" and symbol != "/" and all(abs(bound) < EXACT for bound in bounds)
    if whole and symbol == "%" and b.known and not a.known and -b.constant <= a.low <= a.high < 2 * b.constant:
        return _wrapped(out, out.hold(a), b)
    if whole:
        return apply(out, f"({{}} {symbol} {{}})", (a, b), "int", *bounds)
    may_be_int, form = a.integral and b.integral and symbol != "/", f"({{}} {symbol} {{}})"
    if may_be_int and symbol == "%":
        a = require_exact(out, a)
    if may_be_int and symbol not in "+-" and min(a.low, b.low) < 0:
        form = f"({form} + 0.0)"  # which turns -0.0 into 0.0
    return evolve(apply(out, form, (cast(a, "float"), cast(b, "float")), "float", *bounds), may_be_int=may_be_int)


def _wrapped(out: Writer, x: Scalar, length: Scalar) -> Scalar:
    """Returns `x % length` with no division, for an `x` that is at most one lap out, as on a ring or a torus."""
    form = "{0}"
    if x.low < 0:
        form += " + {1} * ({0} < 0)"
    if x.high >= length.constant:
        form += " - {1} * ({0} >= {1})"
    return apply(out, f"({form})", (x, length), "int", 0, length.constant - 1)


def require_exact(out: Writer, x: Scalar) -> Scalar:
    """Returns a number whose last digit matters. The run stops if that digit may have been rounded away."""
    if max(-x.low, x.high) >= EXACT:
        x = out.hold(x)
        test = False if x.known else f"(not abs({x.code}) >= {float(EXACT)})"
        out.require(test, "{} is too large for this: whole numbers are exact only below 2 ** 53.", x)
    return x


def _bounds(symbol: str, a: Scalar, b: Scalar) -> list[float]:
    corners = [(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    if symbol in "+-":
        return [x + y if symbol == "+" else x - y for x, y in corners]
    if symbol == "*":
        return [x * y for x, y in corners]
    if symbol == "%" and a.bounded and b.bounded:
        tight = int(a.kind == b.kind == "int")
        return [min(0, b.low + tight), max(0, b.high - tight)]
    if symbol != "%" and a.bounded and b.bounded and not b.low <= 0 <= b.high:
        return [x / y if symbol == "/" else x // y for x, y in corners]
    return [a.low, a.high, -a.low, -a.high] if a.kind == b.kind == "int" and symbol == "//" else [-math.inf, math.inf]


def power(out: Writer, base: Scalar, exponent: Scalar) -> Scalar:
    if exponent.constant == 2:
        base = out.hold(cast(base, "float"))
        return arithmetic(out, "*", base, base)
    if base.optional or exponent.optional:
        both = out.hold(cast(base, "float")), out.hold(cast(exponent, "float"))
        present = out.hold(apply(out, "(({0} == {0}) & ({1} == {1}))", both, "bool"), "present")
        a, b = (evolve(apply(out, "({} if {} else 1.0)", (x, present), "float"), optional=False) for x in both)
        return evolve(apply(out, "({} if {} else nan)", (power(out, a, b), present), "float"), optional=True)
    return evolve(library_call(out, "power", "**", base, exponent), may_be_int=base.integral and exponent.integral)


def library_call(out: Writer, function: str, label: str, *operands: Scalar) -> Scalar:
    """Returns a checked call into the maths library. It is made only once for each case if the cases are few."""
    operands = tuple(out.present(x) for x in operands)
    operands = tuple(out.hold(x) if x.kind == "int" and x.keys is None else x for x in operands)
    call = apply(out, f"{function}({', '.join(['{}'] * len(operands))})", [cast(x, "float") for x in operands], "float")
    reason = f"{label} has no finite result here: its argument is out of range, or it overflows."
    if call.known:
        out.require(math.isfinite(call.constant), reason)
        return call
    keys = keys_of(map(_as_own_key, operands))
    cases = math.prod(key.size for key in keys or ())

    def checked() -> Scalar:
        name = out.let(function, call.code)
        out.require(f"abs({name}) < inf", reason)
        return call.named(name)

    if keys is None or cases > MAX_REMEMBERED:
        return checked()
    return call.named(looked_up(out, function, case(keys), cases, checked).code)


def looked_up(out: Writer, name: str, case: str, cases: int, write: Callable[[], Scalar]) -> Scalar:
    """Returns the float that `write` gives, from a table that has NaN for each case that has not come yet."""
    entry = out.module.data.add(f"known_{name}", "float64", (cases,), math.nan).at(case)
    known = out.let(name, entry)
    with out.inside(f"if {known} != {known}:"):
        value = write()
        out.assign(known, value.code)
        out.assign(entry, known)
    return Scalar(known, "float", value.low, value.high)


def _as_own_key(x: Scalar) -> Scalar:
    """Returns the number itself, or its place within its bounds if it is whole and has no keys, as with a count."""
    if x.keys is None and x.kind == "int" and x.bounded:
        return index(f"({x.code} - {int(x.low)})" if x.low else x.code, int(x.high - x.low) + 1)
    return x


def case(keys: frozenset[Key]) -> str:
    """Code that numbers the combinations of some keys."""
    return radix([(key.code, key.size) for key in sorted(keys, key=lambda key: (key.depth, key.code))])


def radix(digits: Sequence[tuple[str, int]]) -> str:
    """Code for a number from its digits and their bases. The last varies fastest."""
    code = ""
    for digit, size in digits:
        if size > 1:
            code = f"({code} * {size} + {digit})" if code else digit
    return tidy(code or "0")


def truth(out: Writer, value: Value) -> Scalar:
    """Whether a value counts as true. "Nothing yet" and an empty list do not. Any word that a sensor has read does."""
    if isinstance(value, Truth):
        return value.test
    x = value.count_items(out) or scalar(value)
    if x.optional and x.kind == "word":
        return apply(out, "({} != {})", (x, out.word(NOTHING)), "bool")
    if x.optional:
        return apply(out, "(abs({}) > 0)", [x], "bool")
    return x if x.kind == "bool" else compare(out, "!=", x, number(0))


def negation(out: Writer, value: Value) -> Scalar:
    return apply(out, "(not {})", [truth(out, value)], "bool")


def compare(out: Writer, symbol: str, left: Value, right: Value, strict: bool = True) -> Scalar:
    """With `strict`, words that can never be equal are taken for a slip, and refused."""
    a, b = scalar(left), scalar(right)
    if a.kind != "word" and b.kind != "word":
        a, b = numeric(a), numeric(b)
        return apply(out, _answer_from_bounds(symbol, a, b) or f"({{}} {symbol} {{}})", (a, b), "bool")
    if a.kind != b.kind:
        words = a.options if a.kind == "word" else b.options
        raise ExpressionError(f"a word ({listing(words or ())}) is used as a number, or compared with one.")
    if symbol not in ("==", "!="):
        raise ExpressionError("words have no order: compare them with == or !=.")
    a, b = (b, a) if a.known and not a.place else (a, b)
    if a.optional and b.constant == NOTHING:
        raise ExpressionError(f'"{NOTHING}" equals no word. To ask whether a sensor is unread, write "not" before it.')
    strict &= bool(a.place or b.place) or any(len(word) > 1 for x in (a, b) for word in x.options or ())  # maps differ
    if strict and (a.place or not a.known) and (b.written or not b.known):
        require_overlap(a, b)
    if a.optional and b.optional:  # "nothing yet" does not equal itself either
        same = apply(out, "(({0} == {1}) & ({0} != {2}))", (out.hold(a), b, out.word(NOTHING)), "bool")
        return same if symbol == "==" else negation(out, same)
    if a.place and b.known and b.constant in a.place[0].values:
        domain, a = a.place
        b = number(domain.values.index(b.constant))
    return apply(out, f"({{}} {symbol} {{}})", (a, b), "bool")


def _answer_from_bounds(symbol: str, a: Scalar, b: Scalar) -> str:
    """Returns "True" or "False" if the bounds of two integers settle which is larger, and otherwise "".

    The answer is code and not a constant, so that a narrower domain never changes which rules are accepted.
    """
    if symbol in ("==", "!=") or not (a.kind == b.kind == "int" and a.bounded and b.bounded):
        return ""
    answers = {eval(f"{x} {symbol} {y}") for x, y in ((a.low, b.high), (a.high, b.low))}
    return str(answers.pop()) if len(answers) == 1 else ""


def combined(out: Writer, symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """Returns `a & b` or `a | b`, of two truth values that are both evaluated."""
    neutral = "True" if symbol == "&" else "False"
    form = "{1}" if a.code == neutral else "{0}" if b.code == neutral else f"({{}} {symbol} {{}})"
    return apply(out, form, (a, b), "bool")


def require_overlap(variable: Scalar, other: Scalar) -> None:
    ours, theirs = variable.options or (), other.options or ()
    if not set(ours) & set(theirs) - {NOTHING}:
        hint = suggest(other.constant, ours) if other.known else ""
        shown = f'"{other.constant}"' if other.known else f"any of {listing(theirs)}"
        raise ExpressionError(f"this can never be {shown}.{hint or f' It is one of {listing(ours)}.'}")


def extreme(out: Writer, which: str, left: Value, right: Value) -> Scalar:
    """`which` is "min" or "max"."""
    a, b = numeric(left), numeric(right)
    kind: Kind = "int" if a.kind == b.kind == "int" else "float"
    pick: Callable[..., Any] = min if which == "min" else max
    bounds = (pick(a.low, b.low), pick(a.high, b.high)) if a.bounded and b.bounded else ()  # NaN has no bounds
    form = extreme_form(which, a.optional or b.optional)
    if answer := _answer_from_bounds("<=" if which == "min" else ">=", a, b):
        form = "{0}" if answer == "True" else "{1}"
    return evolve(apply(out, form, (cast(a, kind), cast(b, kind)), kind, *bounds), may_be_int=a.integral or b.integral)


def extreme_form(which: str, optional: bool) -> str:
    """Python's own `min` and `max` would skip "nothing yet", or not, depending on where it stands."""
    return f"{which}_or_nothing({{}}, {{}})" if optional else f"{which}({{}}, {{}})"


def whole(out: Writer, value: Value, low: int, high: int | Scalar, reason: str) -> Scalar:
    """As an `int`. The run stops unless it is a whole number from `low` to `high`."""
    x, top = out.hold(out.present(numeric(value)), "i"), high if isinstance(high, Scalar) else number(high)
    if x.known and top.known:
        fits = low <= x.constant <= top.constant and x.constant % 1 == 0
        out.require(fits, reason, x)
        return number(int(x.constant) if fits else low)
    tests = [f"({low} <= {x.code})"] * (x.low < low) + [f"({x.code} <= {top.code})"] * (x.high > top.low)
    tests += [f"({x.code} == floor({x.code}))"] * (x.kind == "float" and not x.rounded)
    out.require(f"({' & '.join(tests)})" if tests else True, reason, x)
    if x.known:
        return number(int(x.constant) if math.isfinite(x.constant) and x.constant >= low else low)
    floor, ceiling = int(min(max(low, x.low), top.high)), int(max(min(top.high, x.high), low))
    return evolve(x, code=x.code if x.kind == "int" else f"int({x.code})", kind="int", low=floor, high=ceiling)


def finite(out: Writer, value: Value) -> Scalar:
    """And small enough that neither learning nor statistics can overflow on it."""
    x = out.hold(cast(out.present(numeric(value)), "float"))
    test = abs(x.constant) < LARGEST if x.known else max(-x.low, x.high) < LARGEST or f"abs({x.code}) < {LARGEST}"
    out.require(test, f"the result is {{}}, and it must be a number below {LARGEST:g} in size.", x)
    return x
