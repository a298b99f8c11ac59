"""Loops over lists and generators. Short loops are unrolled, and a filter with few cases is worked out once."""

import math
from collections.abc import Callable
from functools import partial

from attrs import evolve, frozen

from .lists import Computed, Items, Listing, Member, branch, letters
from .operators import arithmetic, case
from .values import ExpressionError, Keys, Scalar, Value, any_of, cast, index, number, numeric, scalar
from .writer import MAX_TURNS, Block, Writer, operations_in, tidy

UNROLLED = 3
MAX_MEMOISED = 1 << 25
MAX_CASES_PER_ITEM = 32
"""With more cases than this, testing a short list again is about as fast as a table, and takes no memory."""
_NO_ORDER = "a set has no order, so its items cannot be numbered. Write a list, in square brackets."


@frozen
class Chain(Listing):
    """Lists of different kinds, end to end."""

    lists: tuple[Listing, ...]

    def length(self, out: Writer) -> Scalar:
        return number(sum(part.length(out).constant for part in self.lists))

    def at(self, out: Writer, position: Scalar) -> Value:
        if not position.known:
            raise ExpressionError("these agents differ, so the index must be a fixed number.")
        left = position.constant
        for part in self.lists:
            if left < part.length(out).constant:
                break
            left -= part.length(out).constant
        return part.at(out, number(left))


@frozen
class Round:
    """One turn of a `for` clause, with its variable bound."""

    test: Callable[[], Scalar]
    """Its filters."""
    rest: Callable[[], Value]
    """The item, or a `Generator` with `inner` set if more clauses follow."""
    pair: tuple[Callable[[], Value], Callable[[], Value]] | None
    """The halves of the item, if it is written as a pair."""


@frozen
class Generator(Value):
    what = "a generator"

    source: Value
    name: str
    bind: Callable[[Value, Scalar], Round]
    """Takes an item of the source, and its position."""
    filtered: bool = False
    nested: bool = False
    inner: bool = False
    in_brackets: bool = False
    """Whether it is written as a list. Python takes any other generator to be true, even an empty one."""

    def count_items(self, out: Writer) -> Scalar:
        if not self.in_brackets:
            raise ExpressionError("a generator is not true or false. Write any(…), or a list in square brackets.")
        return listed(out, self).length(out)


@frozen
class Unordered(Value):
    """The items of a set. Python gives them in no fixed order, so nothing may depend on one."""

    what = "a set"

    items: Generator

    def count_items(self, out: Writer) -> Scalar:
        return listed(out, self.items).length(out)


@frozen
class Visit:
    """An item, and the place in the code where it is at hand."""

    item: Value
    block: Block
    times: float
    """How often, at most, the place is reached."""
    certain: bool
    """Whether it is reached exactly once."""
    ordered: bool = True
    """False if it comes from a set."""
    count: str = ""
    """Code for how often it was reached, if that is remembered."""
    ungated: tuple[Block, str] | None = None
    """A place that is reached for every item, and code that is 1 if the item passed the filter and otherwise 0."""


def spread(out: Writer, value: Value, *, guard: str = "", ballots: bool = False) -> list[Visit]:
    """Writes the loops, leaving a place for the caller to use each item.

    With a `guard`, an item that takes statements is skipped while the guard is false. With `ballots`, the items are
    pairs of option and weight, and if one loop has them all it may leave out those that cannot matter.
    """
    if isinstance(value, Unordered):
        return [evolve(visit, ordered=False) for visit in spread(out, value.items, guard=guard)]
    if isinstance(value, Generator) and isinstance(value.source, Unordered):
        inner = spread(out, evolve(value, source=listed(out, value.source.items)), guard=guard)
        return [evolve(visit, ordered=False) for visit in inner]
    if isinstance(value, Member):
        value = Items((value,))
    if isinstance(value, Listing):
        value = Generator(value, "item", lambda item, _: Round(lambda: number(True), lambda: item, None))
    if not isinstance(value, Generator):
        raise ExpressionError(f"expected a list, a population or a generator here, not {value.what}.")
    source = value.source
    parts = source.lists if isinstance(source, Chain) else (listed(out, source),)
    visits: list[Visit] = []
    offset = 0
    for part in parts:
        length = part.length(out)
        loop = _Loop(out, value, part, offset, guard, ballots and len(parts) == 1)
        if length.known and (length.constant <= UNROLLED or isinstance(part, Items) or out.constant):
            visits += [visit for i in range(length.constant) for visit in loop.once(number(i))]
        else:
            visits += loop.repeated(length)
        offset += length.constant or 0
    return visits


def for_each(out: Writer, items: Listing, write: Callable[[Value, Scalar], None]) -> None:
    """Writes a loop whose body is what `write` writes for an item and its position."""

    def body(item: Value, position: Scalar) -> Value:
        write(item, position)
        return number(0)

    spread(out, Generator(items, "i", lambda item, at: Round(partial(number, True), partial(body, item, at), None)))


@frozen
class _Loop:
    out: Writer
    generator: Generator
    source: Listing
    offset: int
    guard: str
    ballots: bool

    def round(self, position: Scalar) -> Round:
        overall = position.named(f"({position.code} + {self.offset})") if self.offset else position
        return self.generator.bind(self.source.at(self.out, position), overall)

    def visit(self, item: Value) -> list[Visit]:
        if isinstance(item, Generator) and item.inner:
            inner = spread(self.out, item, guard=self.guard)
            return [evolve(visit, count="") for visit in inner]  # it counts one turn of this loop, not all
        place = Block()
        self.out.block.lines.append(place)
        return [Visit(item, place, 1, True)]

    def once(self, position: Scalar) -> list[Visit]:
        out = self.out
        out.spend()
        with out.into(Block(), certain=not self.guard) as block:
            turn = self.round(position)
            test = turn.test()
            if test.known:
                visits = self.visit(turn.rest()) if test.constant else []
            else:
                with out.inside(f"if {tidy(test.code)}:"):
                    visits = [evolve(visit, certain=False) for visit in self.visit(turn.rest())]
        guarded = bool(self.guard) and block.can_fail
        out.block.lines.append(Block(f"if {self.guard}:", [block]) if guarded else block)
        return [evolve(visit, certain=False) for visit in visits] if guarded else visits

    def repeated(self, length: Scalar) -> list[Visit]:
        out = self.out
        name = out.names.fresh(self.generator.name)
        position = index(name, max(int(length.high), 2), out.depth + 1)
        could_skip = self.generator.filtered or self.ballots
        with out.repeating(length):
            visits = self.memoised_filter(position, length.constant) if length.known and could_skip else None
            if visits is None:
                with out.inside(f"for {name} in range({tidy(length.code)}):", loop=True):
                    visits = self.once(position)
        return [evolve(visit, times=visit.times * length.high, certain=False) for visit in visits]

    def memoised_filter(self, position: Scalar, length: int) -> list[Visit] | None:
        """Remembers, for each case, which items pass the filter and what their votes weigh. None if it cannot."""
        out, name = self.out, position.code
        with out.into(Block(), loop=True) as filter_block:
            turn = self.round(position)
            test, pair = turn.test(), turn.pair if self.ballots else None
            if not (pair or self.generator.filtered) or test.keys is None:
                return None
            weigh = pair[1] if pair else partial(number, 1.0)
            weight = scalar(branch(out, test, lambda: numeric(weigh()), partial(number, math.nan)))
        keys = _outer_keys(weight.keys, name, out.depth)
        cases = math.prod(key.size for key in keys or ())
        trivial = filter_block.empty and operations_in((weight if pair else test).code) <= 2
        might_fail_needlessly = filter_block.can_fail and self.guard
        if keys is None or trivial or weight.optional or might_fail_needlessly or cases * length > MAX_MEMOISED:
            return None
        is_cheap = not pair and isinstance(self.source, Computed) and math.isfinite(filter_block.cost_if_unwanted)
        if is_cheap and cases > MAX_CASES_PER_ITEM * length:
            return None
        data, row = out.module.data, out.let("case", case(keys))
        count = f"{data.add('count', 'int32', (cases,), -1)}[{row}]"
        with out.into(Block(), loop=True) as body:
            turn = self.round(position)
            weights = data.add("weights", "float64", (cases, length)) if pair else None
            entry = Scalar(f"{weights}[{row}, {name}]", "float")
            visits = self.visit(Items((turn.pair[0](), entry)) if pair and turn.pair else turn.rest())
        body = Block(f"if {self.guard}:", [body]) if self.guard and body.can_fail else body
        remember = Block(f"if {count} < 0:")
        # Whole numbers can be added in any order, many at a time. For the rest, a list of the items is faster.
        if (
            out.depth == 0
            and body.empty
            and [getattr(visit.item, "kind", "") for visit in visits] in (["bool"], ["int"])
        ):
            passes, ungated = f"{data.add('passes', 'int8', (cases, length))}[{row}, {name}]", Block()
            passed = out.names.fresh("passed")  # `count` is set last, so a check that fails leaves the case unknown
            fill = Block(
                f"for {name} in range({length}):",
                [filter_block, f"{passes} = {tidy(test.code)}", f"{passed} += {passes}"],
            )
            remember.lines += [f"{passed} = 0", fill, f"{count} = {passed}"]
            loop = Block(f"for {name} in range({length}):", [ungated, Block(f"if {passes}:", [body])])
            visits = [evolve(visits[0], count=count, ungated=(ungated, passes))]
        else:
            weights = weights or data.add("weights", "float64", (cases, length))
            items, k = data.add("listed", "int32", (cases, length)), out.names.fresh("k")
            fill = Block(
                f"for {name} in range({length}):", [filter_block, f"{weights}[{row}, {name}] = {tidy(weight.code)}"]
            )
            remember.lines += [fill, f"{count} = list_passing({weights}, {items}, {row})"]
            loop = Block(f"for {k} in range({count}):", [f"{name} = {items}[{row}, {k}] + 0", body])
        out.line(remember)
        out.line(loop)
        return visits


def _outer_keys(keys: Keys, name: str, depth: int) -> Keys:
    """The keys other than the loop's own, if all are known before the loop starts."""
    outer = frozenset(key for key in keys or () if key.code != name)
    return None if keys is None or any(key.depth > depth for key in outer) else outer


def listed(out: Writer, value: Value) -> Listing:
    """As something with a length and an index."""
    if isinstance(value, Listing):
        return value
    if isinstance(value, Member):
        return Items((value,))
    if isinstance(value, Scalar) and value.kind == "word":
        return letters(out, value)
    if isinstance(value, Unordered):
        raise ExpressionError(_NO_ORDER)
    if not isinstance(value, Generator):
        raise ExpressionError(f"expected a list here, not {value.what}.")
    generator = value
    if not (generator.filtered or generator.nested or isinstance(generator.source, Chain | Items | Unordered)):
        source = listed(out, generator.source)
        return Computed(source.length(out), lambda at: generator.bind(source.at(out, out.hold(at)), at).rest())
    if grid := _as_grid(out, generator):
        return grid
    head = Block()
    out.block.lines.append(head)
    visits = spread(out, generator)
    if not all(visit.ordered for visit in visits):
        raise ExpressionError(_NO_ORDER)
    if all(visit.certain for visit in visits):
        return Items(tuple(visit.item for visit in visits))
    return _collected(out, head, visits)


def _as_grid(out: Writer, generator: Generator) -> Listing | None:
    """Returns `[… for r in rows for c in cols]` as a list that is never stored, or None unless its items are cheap."""
    rows = generator.source
    if out.constant or not (generator.nested and isinstance(rows, Computed) and _is_plain_loop(generator)):
        return None

    def row(at: Scalar) -> Value:
        return generator.bind(rows.at(out, at), at).rest()

    with out.into(Block()) as trial:
        inner = row(index("row", rows.count.constant, None))
        if not (isinstance(inner, Generator) and _is_plain_loop(inner)) or inner.nested:
            return None
        columns = listed(out, inner)
        width = columns.length(out)
        settled(out, columns.at(out, index("col", width.constant, None)))
    size = arithmetic(out, "*", rows.count, width)
    if math.isinf(trial.cost_if_unwanted) or size.constant > MAX_TURNS:
        return None

    def item(at: Scalar) -> Value:
        at = out.hold(at, "i")
        down, across = (out.hold(arithmetic(out, symbol, at, width), "i") for symbol in ("//", "%"))
        return listed(out, row(down)).at(out, across)

    return Computed(size, item)


def _is_plain_loop(generator: Generator) -> bool:
    """Whether its first clause has no filter, and a fixed number of turns that is too large to unroll."""
    source = generator.source
    return not generator.filtered and isinstance(source, Computed) and (source.count.constant or 0) > UNROLLED


def settled(out: Writer, value: Value) -> Value:
    """Returns a generator as a list, and so too the generators that are its items. Any other value stays as it is."""
    if not isinstance(value, Generator):
        return value
    items = listed(out, value)
    if isinstance(items, Computed):
        return evolve(items, compute=lambda at: settled(out, items.at(out, at)))
    return Items(tuple(settled(out, item) for item in items.items)) if isinstance(items, Items) else items


def _collected(out: Writer, head: Block, visits: list[Visit]) -> Listing:
    """Gathers items whose number is not known until the step runs."""
    most, count = int(sum(visit.times for visit in visits)), out.names.fresh("count")

    def store(items: list[Value]) -> Callable[[Scalar], Value]:
        first = items[0]
        if isinstance(first, Member):
            if not all(isinstance(item, Member) and item.is_like(first) for item in items):
                raise ExpressionError(
                    'the members in a filtered list must be of one agent, and all or none behind "next".'
                )
            indexes = store([item.index for item in items if isinstance(item, Member)])
            matched = all(isinstance(item, Member) and item.matched for item in items)
            return lambda position: evolve(first, index=scalar(indexes(position)), matched=matched)
        if all(isinstance(item, Listing) for item in items):
            parts = [store(list(column)) for column in zip(*map(parts_of, visits, items), strict=True)]
            return lambda position: Items(tuple(part(position) for part in parts))
        scalars = [scalar(item) for item in items]
        like = any_of("", scalars, None)
        like = evolve(like, kind="int") if like.kind == "bool" else like
        field = out.module.data.add("items", "float64" if like.kind == "float" else "int64", (most,))
        for visit, item in zip(visits, scalars, strict=True):
            visit.block.lines.append(f"{field}[{count}] = {tidy(cast(item, like.kind).code)}")
        return lambda position: out.hold(like.named(f"{field}[{position.code}]"), "item")

    def parts_of(visit: Visit, item: Value) -> list[Value]:
        with out.into(visit.block):
            parts, length = listed(out, item), listed(out, visits[0].item).length(out).constant
            if length is None or length > 64 or parts.length(out).constant != length:
                raise ExpressionError(
                    "the items of a filtered list must be single values, or short lists of one length."
                )
            return [parts.at(out, number(i)) for i in range(length)]

    fetch = store([visit.item for visit in visits])
    head.lines.append(f"{count} = 0")
    for visit in visits:
        visit.block.lines.append(f"{count} += 1")
    return Computed(Scalar(count, "int", 0, most), fetch, stored=True)
