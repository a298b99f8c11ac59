"""Lists made from lists, as in Python: `a + b`, `a * n` and `a[start:stop:step]`. No item is copied."""

from .lists import Computed, Items, Listing, branch
from .loops import Generator, listed
from .operators import arithmetic, compare, extreme, whole
from .values import ExpressionError, Scalar, Value, number
from .writer import Writer

_LONGEST = 2**31


def is_list(value: Value) -> bool:
    return isinstance(value, Listing | Generator)


def joined(out: Writer, left: Value, right: Value) -> Listing:
    """Returns `left + right`."""
    if not (is_list(left) and is_list(right)):
        raise ExpressionError("only a list can be added to a list. To add to each item, write [x + … for x in …].")
    first, second = listed(out, left), listed(out, right)
    if isinstance(first, Items) and isinstance(second, Items):
        return Items(first.items + second.items)
    split, rest = out.hold(first.length(out), "length"), out.hold(second.length(out), "length")
    if split.high == 0 or rest.high == 0:
        return first if rest.high == 0 else second

    def item(position: Scalar) -> Value:
        at = out.hold(position, "i")

        def of_first() -> Value:
            return first.at(out, _inside(at, split))

        def of_second() -> Value:
            return second.at(out, _inside(arithmetic(out, "-", at, split), rest))

        if at.high < split.low or at.low >= split.high:
            return of_first() if at.high < split.low else of_second()
        return branch(out, compare(out, "<", at, split), of_first, of_second)

    return Computed(out.hold(arithmetic(out, "+", split, rest), "length"), item)


def repeated(out: Writer, value: Value, times: Value) -> Listing:
    """Returns `value * times`."""
    items, count = listed(out, value), _whole(out, times, "a list can be repeated only a whole number of times")
    if not count.known:
        raise ExpressionError("a list can be repeated only a fixed number of times, such as a parameter.")
    length = out.hold(items.length(out), "length")
    if length.high == 0 or count.constant <= 0:
        return Items(())

    def item(position: Scalar) -> Value:
        at = number(0) if length.high == 1 else arithmetic(out, "%", position, extreme(out, "max", length, number(1)))
        return items.at(out, _inside(at, length))

    return Computed(out.hold(arithmetic(out, "*", length, count), "length"), item)


def sliced(out: Writer, value: Value, start: Value | None, stop: Value | None, step: Value | None) -> Listing:
    """Returns `value[start:stop:step]`. An end that is negative counts from the back, and one outside is moved in."""
    if not is_list(value):
        raise ExpressionError(f"only a list can be sliced, not {value.what}.")
    items, stride = listed(out, value), _whole(out, step or number(1), "a slice's step must be whole")
    if not stride.known or stride.constant == 0:
        raise ExpressionError("a slice's step must be a fixed number other than 0.")
    length, forwards = out.hold(items.length(out), "length"), stride.constant > 0
    lowest, highest = (number(0), length) if forwards else (number(-1), arithmetic(out, "-", length, number(1)))

    def end(given: Value | None, default: Scalar) -> Scalar:
        if given is None:
            return default
        at = _whole(out, given, "a slice's ends must be whole")
        if at.low < 0:
            at = arithmetic(out, "+", at, arithmetic(out, "*", length, compare(out, "<", at, number(0))))
        if at.high > highest.low:
            at = highest if at.low >= highest.high else extreme(out, "min", at, highest)
        return out.hold(extreme(out, "max", at, lowest), "end")

    first, last = end(start, lowest if forwards else highest), end(stop, highest if forwards else lowest)
    whole_steps = arithmetic(out, "//", arithmetic(out, "-", first, last), stride)  # negative, and so rounded up
    count = extreme(out, "max", arithmetic(out, "-", number(0), whole_steps), number(0))
    if count.high == 0:
        return Items(())
    count = number(int(count.high)) if count.low == count.high else out.hold(count, "length")

    def item(position: Scalar) -> Value:
        return items.at(out, _inside(arithmetic(out, "+", first, arithmetic(out, "*", position, stride)), length))

    return Computed(count, item)


def _whole(out: Writer, value: Value, reason: str) -> Scalar:
    return out.hold(whole(out, value, -_LONGEST, _LONGEST, f"{reason}, not {{}}."))


def _inside(position: Scalar, length: Scalar) -> Scalar:
    """Returns a position that is sure to be inside a list whenever it is used, with the bounds that follow."""
    if position.known:
        return number(min(max(int(position.constant), 0), int(length.high) - 1))
    return Scalar(position.code, "int", 0, length.high - 1)
