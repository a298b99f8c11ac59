"""Things that can be indexed and looped over, and the choice between branches that may hold them."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import mode
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from ..errors import ScenarioError
from .domain import Domain
from .operators import arithmetic, compare, extreme, truth, whole
from .positions import position_of, value_at
from .values import ExpressionError, Kind, Scalar, Value, any_of, cast, keys_of, number, scalar, widest
from .writer import Block, Writer, tidy


class Listing(Value):
    what = "a list"

    def length(self, out: Writer) -> Scalar:
        raise NotImplementedError

    def at(self, out: Writer, position: Scalar) -> Value:
        """The position is already known to be inside the list."""
        raise NotImplementedError

    def count_items(self, out: Writer) -> Scalar:
        return self.length(out)

    def item(self, out: Writer, position: Value) -> Value:
        length = self.length(out)
        if length.constant == 0:
            raise ExpressionError("this list is empty.")
        span = f"from 0 to {length.constant - 1}" if length.known else "from 0 to its length less one"
        last = arithmetic(out, "-", length, number(1))
        return self.at(
            out, whole(out, position, 0, last, f"the index {{}} is outside the list: it must be whole, {span}.")
        )


@frozen
class Items(Listing):
    """A list that is written out. Its items may differ in kind, so loops over it are unrolled."""

    items: tuple[Value, ...]

    def length(self, out: Writer) -> Scalar:
        return number(len(self.items))

    def at(self, out: Writer, position: Scalar) -> Value:
        if position.known:
            return self.items[int(position.constant)]
        position = out.hold(position, "i")

        def among(first: int, count: int) -> Value:
            if count == 1:
                return self.items[first]
            half = count // 2
            test = compare(out, "<", position, number(first + half))
            return branch(out, test, partial(among, first, half), partial(among, first + half, count - half))

        return among(0, len(self.items))


@frozen
class Values(Listing):
    domain: Domain

    def length(self, out: Writer) -> Scalar:
        return number(len(self.domain.values))

    def at(self, out: Writer, position: Scalar) -> Value:
        return value_at(out, self.domain, position)


@frozen
class Computed(Listing):
    """A list whose items are worked out when they are asked for."""

    count: Scalar
    compute: Callable[[Scalar], Value]
    stored: bool = False
    """Whether an item past the end can be read without harm."""

    def length(self, out: Writer) -> Scalar:
        return self.count

    def at(self, out: Writer, position: Scalar) -> Value:
        return self.compute(position)


@frozen(eq=False)
class Array(Listing):
    """Nested lists of numbers or of words, kept in memory. Short rows are padded."""

    name: str
    entries: NDArray[Any]
    lengths: tuple[NDArray[np.int64], ...]
    """For each depth, the length of every list there."""
    fixed: bool
    """Whether the source may rely on its entries. If not, changing them does not recompile."""
    prefix: tuple[Scalar, ...] = ()

    def length(self, out: Writer) -> Scalar:
        lengths = self.lengths[len(self.prefix)]
        if all(x.known for x in self.prefix):
            return number(int(lengths[tuple(x.constant for x in self.prefix)]))
        if lengths.min() == lengths.max():
            return number(int(lengths.min()))
        code = self._read(out, f"{self.name}_lengths", lengths, self.prefix)
        return Scalar(code, "int", int(lengths.min()), int(lengths.max()), keys_of(self.prefix))

    def at(self, out: Writer, position: Scalar) -> Value:
        prefix = (*self.prefix, out.hold(position, "i"))
        if len(prefix) < self.entries.ndim:
            return evolve(self, prefix=prefix)
        keys = keys_of(prefix)
        if not self.fixed:
            return Scalar(
                self._read(out, self.name, self.entries, prefix, np.float64), "float", keys=keys, may_be_int=True
            )
        row = (self, prefix[0]) if self.entries.ndim == 1 else None
        reachable = self.entries[tuple(x.constant if x.known else slice(None) for x in prefix)]
        if all(x.known for x in prefix):
            return evolve(out.literal(np.asarray(reachable).item()), written=True, may_be_int=True, row=row)
        options = np.unique(reachable).tolist()
        if isinstance(options[0], str):
            return Scalar(self._read(out, self.name, self.entries, prefix), "word", keys=keys, options=options, row=row)
        kind: Kind = "float" if isinstance(options[0], float) else "int"
        code = self._read(out, self.name, self.entries, prefix, np.float64 if kind == "float" else np.int64)
        low, high = np.min(reachable).item(), np.max(reachable).item()
        return Scalar(code, kind, low, high, keys, options=options, may_be_int=True)

    def _read(
        self, out: Writer, name_hint: str, array: NDArray[Any], prefix: Sequence[Scalar], dtype: Any = None
    ) -> str:
        if array is self.entries and not self.fixed:
            table = out.module.parameter_list(self.name, array.shape)
        else:
            stored = _word_codes(out, array) if array.dtype.kind == "U" else np.asarray(array, dtype)
            table = out.module.table(name_hint, stored)
        return table.at(*(tidy(x.code) for x in prefix))


def _word_codes(out: Writer, words: NDArray[Any]) -> NDArray[Any]:
    different, first, which = np.unique(words, return_index=True, return_inverse=True)
    codes = np.zeros(len(different), np.int64)
    for at in np.argsort(first):  # numbered in the order in which they stand
        codes[at] = out.module.word(str(different[at]))
    return codes[which].reshape(words.shape)


def as_array(name: str, nested: Any, fixed: bool) -> Array | None:
    """None unless every leaf is at one depth, and all are numbers or all are words."""
    if isinstance(nested, np.ndarray):
        lengths = (np.broadcast_to(size, nested.shape[:depth]) for depth, size in enumerate(nested.shape))
        return Array(name, nested, tuple(lengths), fixed)
    levels: list[list[tuple[tuple[int, ...], Any]]] = [[((), nested)]]
    while levels[-1] and all(isinstance(item, list) for _, item in levels[-1]):
        levels.append([((*at, i), child) for at, item in levels[-1] for i, child in enumerate(item)])
    leaves = [item for _, item in levels[-1]]
    words = all(isinstance(leaf, str) for leaf in leaves)
    if not leaves or not (words or all(isinstance(leaf, int | float) for leaf in leaves)):
        return None
    shape = tuple(max(len(item) for _, item in level) for level in levels[:-1])
    if len(shape) > 16 or np.prod(shape, dtype=float) > 16 * len(leaves) + 1e5:
        return None
    flat = np.array(leaves, dtype=float if not words and max(map(abs, leaves)) >= 2**53 else None)
    entries, sizes = np.full(shape, flat[0], flat.dtype), [np.zeros(shape[:d], np.int64) for d in range(len(shape))]
    entries[tuple(np.array([at for at, _ in levels[-1]]).T)] = flat
    for level, size in zip(levels, sizes, strict=False):
        for at, item in level:
            size[at] = len(item)
    return Array(name, entries, tuple(sizes), fixed or words)


def letters(out: Writer, word: Scalar) -> Listing:
    """Returns a word as a list of its characters. That is what makes a list of words a map: `map[row][col]`."""
    if word.row:
        rows, position = word.row[0].entries.tolist(), word.row[1]
        usual = mode(map(len, rows))
        for at, row in enumerate(rows):
            if len(row) != usual and word.row[0].name != "list":
                reason = f"the rows of a map must be equally long, but row {at} has {len(row)} characters, not {usual}."
                raise ScenarioError(("parameters", word.row[0].name, at), reason, row)
    else:
        word = out.present(word)
        rows = list(word.options or ())
        position = position_of(out, Domain(rows), word)
    if not all(rows):
        raise ExpressionError("an empty word has no characters.")
    characters = np.array([row.ljust(max(map(len, rows)), row[0]) for row in rows]).view("U1").reshape(len(rows), -1)
    lengths = np.array(len(rows)), np.array([len(row) for row in rows])
    return Array("map", characters, lengths, True, (out.hold(position, "i"),))


def constant(out: Writer, name: str, value: Any, fixed: bool = True) -> Value:
    """A number, a word or nested lists of them."""
    if not isinstance(value, list | np.ndarray):
        return evolve(out.literal(value), written=True)
    return as_array(name, value, fixed) or Items(tuple(constant(out, name, item) for item in value))


def contents(out: Writer, value: Value) -> Any:
    """The inverse of `constant`: None if any part is not known yet."""
    if isinstance(value, Scalar):
        return value.constant
    if isinstance(value, Values):
        return list(value.domain.values)
    if not (isinstance(value, Items) or (isinstance(value, Listing) and (out.constant or isinstance(value, Array)))):
        return None
    length = value.length(out).constant
    items = [contents(out, value.at(out, number(i))) for i in range(length or 0)]
    return None if length is None or any(item is None for item in items) else items


@frozen
class Member(Value):
    what = "an agent"

    agent: str
    index: Scalar
    after: bool = False
    """Whether it was reached through `next`."""
    matched: bool = False
    """Whether it is sure to have a partner in this trial."""

    def is_like(self, other: "Member") -> bool:
        """Whether the two differ only in their index."""
        return (self.agent, self.after) == (other.agent, other.after)


def branch(out: Writer, test: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    """Only the branch that is taken is evaluated, so only it can fail."""
    condition = truth(out, test)
    if condition.known:
        return then() if condition.constant else otherwise()
    with out.into(Block()) as first:
        a = then()
    with out.into(Block()) as second:
        b = otherwise()
    simple = first.empty and second.empty and isinstance(a, Scalar)

    def merge(a: Value, b: Value) -> Value:
        if isinstance(a, Member) and isinstance(b, Member) and a.is_like(b):
            return evolve(a, index=scalar(merge(a.index, b.index)), matched=a.matched and b.matched)
        if isinstance(a, Listing) and isinstance(b, Listing):
            return _merge_lists(out, a, b, (first, second), merge)
        if not (isinstance(a, Scalar) and isinstance(b, Scalar)):
            raise ExpressionError("the two sides must be alike: numbers, words, lists, or members of one population.")
        kind = widest((a, b))
        x, y = cast(a, kind).code, cast(b, kind).code
        name = f"({x} if {condition.code} else {y})" if simple else out.names.fresh("either")
        if not simple:
            first.lines.append(f"{name} = {tidy(x)}")
            second.lines.append(f"{name} = {tidy(y)}")
        return any_of(name, (a, b), keys_of((condition, a, b)))

    result = merge(a, b)
    if not (first.empty and second.empty):
        out.line(Block(f"if {tidy(condition.code)}:", [first]))
        out.line(Block("else:", [second]))
    return out.hold(result) if isinstance(result, Scalar) and len(result.code) > 90 else result


def _merge_lists(
    out: Writer, a: Listing, b: Listing, blocks: tuple[Block, Block], merge: Callable[[Value, Value], Value]
) -> Value:
    sides, lengths = [], []
    for side, block in zip((a, b), blocks, strict=True):
        with out.into(block):
            length = side.length(out)
            has_room = length.known or getattr(side, "stored", isinstance(side, Array))
            if not (has_room or length.low > 0) or length.high > 1000:
                raise ExpressionError("a list that is chosen by a condition must be sure to have 1 to 1,000 items.")
            last = arithmetic(out, "-", length, number(1))
            wanted = [number(i) for i in range(int(length.high))]
            sides.append([side.at(out, at if has_room else out.hold(extreme(out, "min", at, last))) for at in wanted])
            lengths.append(length)
    if not all(sides):
        raise ExpressionError("a list that is chosen by a condition cannot be empty. Filter a generator instead.")
    items = Items(tuple(merge(*(side[min(i, len(side) - 1)] for side in sides)) for i in range(max(map(len, sides)))))
    if lengths[0].known and lengths[0].constant == lengths[1].constant:
        return items
    return Computed(scalar(merge(*lengths)), partial(items.at, out), stored=True)
