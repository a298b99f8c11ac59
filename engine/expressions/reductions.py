"""`sum`, `mean`, `min`, `max`, `prod`, `any` and `all`. Each goes from left to right."""

import math
from functools import partial, reduce

from attrs import evolve

from .lists import Items, branch
from .loops import Unordered, Visit, listed, spread
from .operators import arithmetic, combined, compare, extreme, extreme_form, truth
from .values import EXACT, Scalar, Value, any_of, cast, number, numeric
from .writer import Block, Writer, tidy


class _Reduction:
    """The items of a loop, and the variables that accumulate them."""

    def __init__(self, out: Writer, source: Value, guard: str = "") -> None:
        self.out, self.head = out, Block()
        out.block.lines.append(self.head)
        first = len(out.block.lines)
        self.visits: list[Visit] = spread(out, source, guard=guard)
        guarded = bool(guard) and Block(lines=out.block.lines[first:]).can_fail
        self.unrolled = not guarded and all(visit.certain for visit in self.visits)

    def numbers(self) -> list[Scalar]:
        return [numeric(visit.item) for visit in self.visits]

    def accumulate(self, name: str, start: Scalar, form: str, items: list[Scalar]) -> None:
        self.head.lines.append(f"{name} = {tidy(start.code)}")
        for visit, item in zip(self.visits, items, strict=True):
            visit.block.lines.append(f"{name} = {tidy(form.format(name, cast(item, start.kind).code))}")

    def total(self, items: list[Scalar], name_hint: str = "total") -> Scalar:
        if self.unrolled:
            return reduce(partial(arithmetic, self.out, "+"), items) if items else number(0)
        low = sum(min(x.low, 0) * visit.times for x, visit in zip(items, self.visits, strict=True))
        high = sum(max(x.high, 0) * visit.times for x, visit in zip(items, self.visits, strict=True))
        name, whole = self.out.names.fresh(name_hint), all(x.kind == "int" for x in items) and high - low < EXACT
        if len(items) == 1 and (ungated := self.visits[0].ungated) and whole:
            # A mask that changes nothing tells the compiler how narrow the total is, so that it adds more at once.
            mask = next((f" & {mask}" for mask in (0xFF, 0xFFFF) if low == 0 and high <= mask), "")
            self.head.lines.append(f"{name} = 0")
            ungated[0].lines.append(f"{name} = {tidy(f'({name} + {items[0].code} * {ungated[1]}){mask}')}")
        else:
            self.accumulate(name, number(0 if whole else 0.0), "{} + {}", items)
        return Scalar(name, "int", int(low), int(high)) if whole else _real_result(name, items)

    def unless_empty(self, result: "partial[Scalar]", count: Scalar, default: Value | None, name: str) -> Value:
        some = compare(self.out, ">", count, number(0))
        if default is not None:
            return branch(self.out, some, result, lambda: default)
        self.out.require(some.constant if some.known else some.code, f"{name}() has no items. Give it a default=.")
        return number(0) if some.constant is False else result()

    def count(self) -> Scalar:
        if len(self.visits) == 1 and self.visits[0].count:
            return Scalar(self.out.let("count", f"{self.visits[0].count} + 0"), "int", 0, self.visits[0].times)
        return self.total([number(1)] * len(self.visits), "count")


def _real_result(name: str, items: list[Scalar]) -> Scalar:
    """A sum or a product that is worked out in floats."""
    optional, may_be_int = any(x.optional for x in items), all(x.integral for x in items)
    return Scalar(name, "float", optional=optional, may_be_int=may_be_int)


def length(out: Writer, items: Value) -> Value:
    if isinstance(items, Unordered):
        return _Reduction(out, items).count()
    return listed(out, items).length(out)


def exact_total(out: Writer, items: Value) -> Value:
    """`fsum`, which rounds only once."""
    reduction = _Reduction(out, items)
    terms = reduction.numbers()
    store = out.module.data.add("terms", "float64", (max(int(sum(visit.times for visit in reduction.visits)), 1),))
    count = out.names.fresh("count")
    reduction.head.lines.append(f"{count} = 0")
    for visit, term in zip(reduction.visits, terms, strict=True):
        visit.block.lines += [f"{store}[{count}] = {tidy(cast(term, 'float').code)}", f"{count} += 1"]
    return evolve(_real_result(out.let("total", f"exact_sum({store}, {count})"), terms), may_be_int=False)


def total(out: Writer, items: Value) -> Value:
    reduction = _Reduction(out, items)
    return reduction.total(reduction.numbers())


def mean(out: Writer, *arguments: Value, default: Value | None = None) -> Value:
    reduction = _Reduction(out, arguments[0] if len(arguments) == 1 else Items(arguments))
    added, count = reduction.total(reduction.numbers()), reduction.count()
    divisor = count if count.known else Scalar(count.code, "int", 1, max(count.high, 1))
    return reduction.unless_empty(partial(arithmetic, out, "/", added, divisor), count, default, "mean")


def product(out: Writer, items: Value) -> Value:
    reduction = _Reduction(out, items)
    if reduction.unrolled:
        return reduce(partial(arithmetic, out, "*"), reduction.numbers(), number(1))
    result = _real_result(out.names.fresh("product"), reduction.numbers())
    reduction.accumulate(
        result.code, number(1.0), "{} * {} + 0.0" if result.may_be_int else "{} * {}", reduction.numbers()
    )
    return result


def extremum(which: str, out: Writer, *arguments: Value, default: Value | None = None) -> Value:
    reduction = _Reduction(out, arguments[0] if len(arguments) == 1 else Items(arguments))
    items = reduction.numbers()

    def best() -> Scalar:
        if reduction.unrolled:
            return reduce(partial(extreme, out, which), items)
        result = any_of(out.names.fresh(which), items, None)
        far = math.inf if result.kind == "float" else EXACT - 1
        start = number(far if which == "min" else -far)
        reduction.accumulate(result.code, start, extreme_form(which, result.optional), items)
        return result

    return reduction.unless_empty(partial(best), reduction.count(), default, which)


def quantifier(which: str, out: Writer, items: Value) -> Value:
    """`any` or `all`. An item that could fail is not evaluated once the answer is known."""
    name, symbol = out.names.fresh(which), "|" if which == "any" else "&"
    reduction = _Reduction(out, items, guard=f"not {name}" if which == "any" else name)
    tests = []
    for visit in reduction.visits:
        with out.into(visit.block):
            tests.append(truth(out, visit.item))
    if reduction.unrolled:
        return reduce(partial(combined, out, symbol), tests) if tests else number(which == "all")
    reduction.accumulate(name, number(which == "all"), f"({{}} {symbol} {{}})", tests)
    return Scalar(name, "bool", 0, 1)
