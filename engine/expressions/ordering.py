"""`argmin`, `argmax`, `sorted`, and sets that a generator fills."""

import math
from functools import partial

from attrs import evolve

from .layout import Field
from .lists import Computed, Items
from .loops import Generator, Round, Unordered, Visit, spread
from .values import ExpressionError, Scalar, Value, any_of, cast, number, numeric, scalar
from .writer import Block, Writer, tidy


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
    store, count, like = _gather(out, head, visits, [numeric(x) for x in numbers])
    out.line(f"sort_front({store}, {count.code})")
    backwards = scalar(reverse).constant
    form = f"{count.code} - 1 - {{}}" if backwards else "{}"
    stored = count.known or not backwards
    return Computed(count, lambda at: out.hold(like.named(store.at(form.format(at.code))), "item"), stored)


def distinct(out: Writer, items: Value) -> Unordered:
    """A set comprehension, of numbers or of words."""
    head, visits, values = _items(out, items, words=True)
    if (known := _known(visits, values)) is not None:
        members: Value = Items(tuple(map(out.literal, dict.fromkeys(known))))
    else:
        store, count, like = _gather(out, head, visits, values)
        count = Scalar(out.let("count", f"drop_repeats({store}, {count.code})"), "int", 0, count.high)
        members = Computed(count, lambda at: out.hold(like.named(store.at(at.code)), "item"))
    return Unordered(Generator(members, "item", lambda item, _: Round(partial(number, True), lambda: item, None)))


def _items(
    out: Writer, source: Value, *, words: bool = False, ordered: bool = False
) -> tuple[Block, list[Visit], list[Scalar]]:
    """Writes the loops. Returns a place ahead of them, the places in them, and the single value at each of those."""
    head = Block()
    out.block.lines.append(head)
    visits, values = spread(out, source), []
    if ordered and not all(visit.ordered for visit in visits):
        raise ExpressionError("a set has no order, so its items have no positions. Write a list, in square brackets.")
    for visit in visits:
        with out.into(visit.block):
            values.append(out.present(scalar(visit.item) if words else numeric(visit.item)))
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
