"""Sets written out, such as `{a.pick, b.pick}`: they hold each value once, and have no order."""

from collections.abc import Callable
from functools import partial

from .lists import Items
from .loops import Generator, Round, Unordered
from .operators import apply, negation, truth
from .values import Scalar, Value, number
from .writer import Writer


def set_of(out: Writer, items: tuple[Value, ...], equal: Callable[[Value, Value], Value]) -> Unordered:
    """An item belongs unless it equals an earlier one."""

    def is_first(position: int) -> Scalar:
        repeated = number(False)
        for earlier in items[:position]:
            out.spend()
            repeated = apply(out, "({} | {})", (repeated, truth(out, equal(earlier, items[position]))), "bool")
        return negation(out, repeated)

    def bind(item: Value, position: Scalar) -> Round:
        return Round(partial(is_first, position.constant), lambda: item, None)

    return Unordered(Generator(Items(items), "item", bind, filtered=True))
