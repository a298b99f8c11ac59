"""`argmin`, `argmax`, `sorted`, and sets that a generator fills."""

import math
from collections.abc import Callable
from functools import partial

from attrs import evolve

from .domain import Domain
from .layout import Field
from .lists import Computed, Items
from .loops import Generator, Round, Unordered, Visit, listed, spread
from .operators import arithmetic, extreme, radix
from .positions import position_of, value_at
from .sequences import is_list
from .values import EXACT, ExpressionError, Scalar, Value, any_of, cast, number, numeric, scalar
from .writer import Block, Writer, tidy

_FEW = 4
"""Up to this many integers are sorted in locals."""
_UNPACKABLE = (
    "the lists in a set must be alike: of one fixed length, with items from states or of whole numbers, "
    "and with fewer than 2 ** 53 possibilities."
)


def position_of_extreme(which: str, out: Writer, items: Value) -> Value:
    """`argmin` or `argmax`: the position of the first item that is smallest, or largest."""
    head, visits, numbers = _items(out, items, ordered=True)
    if (known := _known(visits, numbers)) is not None:
        if known:
            return number(known.index(min(known) if which == "argmin" else max(known)))
        out.require(False, f"{which}() has no items.")
        return number(0)
    best, position, count = map(out.names.fresh, ("best", which, "count"))
    head.lines += [f"{best} = {math.inf if which == 'argmin' else -math.inf}", f"{position} = {count} = 0"]
    for visit, x in zip(visits, numbers, strict=True):
        item, code = out.names.fresh("item"), tidy(cast(numeric(x), "float").code)
        better = f"{item} {'<' if which == 'argmin' else '>'} {best}"
        keep = Block(f"if {better}:", [f"{best} = {item}", f"{position} = {count}"])
        visit.block.lines += [f"{item} = {code}", keep, f"{count} += 1"]
    if not any(visit.certain for visit in visits):
        out.require(f"{count} > 0", f"{which}() has no items.")
    return Scalar(position, "int", 0, max(int(sum(visit.times for visit in visits)) - 1, 0))


def sorted_list(out: Writer, items: Value, reverse: Value = number(False)) -> Value:  # noqa: B008
    """`sorted`, of numbers."""
    if not scalar(reverse).known:
        raise ExpressionError("reverse= must be True or False.")
    head, visits, numbers = _items(out, items)
    if (known := _known(visits, numbers)) is not None:
        return Items(tuple(map(number, sorted(known, reverse=bool(scalar(reverse).constant)))))
    numbers, backwards = [numeric(x) for x in numbers], scalar(reverse).constant
    if len(visits) <= _FEW and all(visit.certain for visit in visits) and all(x.kind == "int" for x in numbers):
        few = _sorted_in_locals(out, numbers)
        return Items(tuple(reversed(few) if backwards else few))
    store, count, like = _gather(out, head, visits, numbers)
    out.line(f"sort_front({store}, {count.code})")
    form = f"{count.code} - 1 - {{}}" if backwards else "{}"
    stored = count.known or not backwards
    return Computed(count, lambda at: out.hold(like.named(store.at(form.format(at.code))), "item"), stored)


def _sorted_in_locals(out: Writer, numbers: list[Scalar]) -> list[Scalar]:
    """Returns integers in rising order, by an insertion sort that takes no jumps and no memory."""
    like, rising = any_of("", numbers, None), list[Scalar]()
    for x in numbers:
        x = out.hold(x, "item")
        for at, other in enumerate(rising):
            rising[at], x = (out.hold(extreme(out, which, other, x), which) for which in ("min", "max"))
        rising.append(x)
    return [like.named(x.code) for x in rising]


def distinct(out: Writer, items: Value) -> Unordered:
    """A set comprehension: of numbers, of words, or of short lists of either."""
    packing = _Packing()
    head, visits, values = _items(out, items, single=partial(packing.packed, out))
    if (known := _known(visits, values)) is not None:
        members: Value = Items(tuple(map(out.literal, dict.fromkeys(known))))
    else:
        store, count, like = _gather(out, head, visits, values)
        count = Scalar(out.let("count", f"drop_repeats({store}, {count.code})"), "int", 0, count.high)
        members = Computed(count, lambda at: out.hold(like.named(store.at(at.code)), "item"))
    return Unordered(
        Generator(members, "item", lambda x, _: Round(partial(number, True), partial(packing.unpacked, out, x), None))
    )


class _Packing:
    """Makes a short list one whole number, whose digits are its items, so that equal lists are equal numbers."""

    def __init__(self) -> None:
        self._domains: list[Domain] | None = None
        """Of each item of the lists. It is empty if the set holds single values."""

    def packed(self, out: Writer, value: Value) -> Scalar:
        items = []
        if is_list(value):
            listing = listed(out, value)
            if not 0 < (length := listing.length(out).constant or 0) <= 53:
                raise ExpressionError(_UNPACKABLE)
            items = [out.present(scalar(listing.at(out, number(at)))) for at in range(length)]
        domains = [_domain_of(item) for item in items]
        if self._domains not in (None, domains) or math.prod(domain.size for domain in domains) >= EXACT:
            raise ExpressionError(_UNPACKABLE)
        self._domains = domains
        if not items:
            return scalar(value)
        digits = [(position_of(out, domain, x).code, domain.size) for x, domain in zip(items, domains, strict=True)]
        return Scalar(out.let("packed", radix(digits)), "int", 0, math.prod(size for _, size in digits) - 1)

    def unpacked(self, out: Writer, packed: Value) -> Value:
        items, rest = list[Value](), packed
        for domain in reversed(self._domains or ()):
            items.insert(0, value_at(out, domain, out.hold(arithmetic(out, "%", rest, number(domain.size)))))
            rest = arithmetic(out, "//", rest, number(domain.size))
        return Items(tuple(items)) if items else packed


def _domain_of(x: Scalar) -> Domain:
    """Returns a domain that holds every value which an item can have."""
    if x.place:
        return evolve(x.place[0], optional=False)
    if x.kind == "word":
        return Domain(tuple(x.options or ()))
    if x.kind == "float" or not x.bounded:
        raise ExpressionError(_UNPACKABLE)
    return Domain(range(int(x.low), int(x.high) + 1))


def _items(
    out: Writer, source: Value, *, single: Callable[[Value], Scalar] = numeric, ordered: bool = False
) -> tuple[Block, list[Visit], list[Scalar]]:
    """Writes the loops. Returns a place ahead of them, the places in them, and the single value at each of those."""
    head = Block()
    out.block.lines.append(head)
    visits, values = spread(out, source), []
    if ordered and not all(visit.ordered for visit in visits):
        raise ExpressionError("a set has no order, so its items have no positions. Write a list, in square brackets.")
    for visit in visits:
        with out.into(visit.block):
            values.append(out.present(single(visit.item)))
    return head, visits, values


def _known(visits: list[Visit], values: list[Scalar]) -> list[float] | None:
    """Returns the items themselves, if they are all known before the run."""
    sure = all(visit.certain for visit in visits) and all(x.known for x in values)
    return [x.constant for x in values] if sure else None


def _gather(out: Writer, head: Block, visits: list[Visit], values: list[Scalar]) -> tuple[Field, Scalar, Scalar]:
    """Stores the items. Returns where, how many there are, and what is known about each."""
    like, most = any_of("", values, None), int(sum(visit.times for visit in visits))
    like = evolve(like, kind="int") if like.kind == "bool" else like
    store, count = (
        out.module.data.add("items", "float64" if like.kind == "float" else "int64", (most,)),
        out.names.fresh("count"),
    )
    head.lines.append(f"{count} = 0")
    for visit, x in zip(visits, values, strict=True):
        visit.block.lines += [f"{store.at(count)} = {tidy(cast(x, like.kind).code)}", f"{count} += 1"]
    return store, number(most) if all(visit.certain for visit in visits) else Scalar(count, "int", 0, most), like
