"""Variables with a shape. All the entries of all the members lie in one row, and a flat index picks one."""

import ast
from collections.abc import Callable
from functools import partial

from ..expressions.lists import Computed, Listing, Member
from ..expressions.loops import Generator, for_each, listed, spread
from ..expressions.operators import arithmetic, compare, finite, truth, whole
from ..expressions.positions import Position, position_of, value_at
from ..expressions.scope import Scope
from ..expressions.translator import Translator
from ..expressions.values import ExpressionError, Scalar, Value, index, number
from ..expressions.writer import Writer
from ..scenario.resolved import Variable
from .world import World


def flat_index(out: Writer, outer: Scalar, length: int, inner: Scalar) -> Scalar:
    if outer.constant == 0:
        return inner
    return arithmetic(out, "+", arithmetic(out, "*", outer, number(length)), inner)


def positions(count: int) -> Listing:
    """Returns the list 0, 1, … count - 1."""
    return Computed(number(count), lambda at: at)


def nested(out: Writer, shape: tuple[int, ...], outer: Scalar, entry: Callable[[Scalar], Value]) -> Value:
    """Returns nested lists of that shape, whose items are read by their flat index when they are asked for."""
    if not shape:
        return entry(outer)
    outer = out.hold(outer, "i")
    return Computed(number(shape[0]), lambda at: nested(out, shape[1:], flat_index(out, outer, shape[0], at), entry))


def is_single(value: Value) -> bool:
    return isinstance(value, Scalar | Position)


def stored_form(out: Writer, variable: Variable, value: Value) -> Scalar:
    """Returns a value as the variable stores it. The run stops if it cannot hold the value."""
    return position_of(out, variable.domain, value) if variable.domain else finite(out, value)


def for_each_entry(
    out: Writer, value: Value, shape: tuple[int, ...], outer: Scalar, use: Callable[[Scalar, Value], None]
) -> None:
    """Writes loops over nested lists that must have that shape. `use` is given each flat index and its item."""
    if not shape:
        use(outer, value)
        return
    if is_single(value):
        raise ExpressionError(f"the shape needs a list of {shape[0]} here, not a single value.")
    items = listed(out, value)
    length = out.hold(items.length(out), "length")
    fits = compare(out, "==", length, number(shape[0]))
    out.require(
        fits.constant if fits.known else fits.code, f"the shape needs a list of {shape[0]} here, not of {{}}.", length
    )
    if fits.constant is False:
        return

    def use_item(item: Value, at: Scalar) -> None:
        for_each_entry(out, item, shape[1:], out.hold(flat_index(out, outer, shape[0], at), "i"), use)

    for_each(out, items if length.known else Computed(number(shape[0]), partial(items.at, out)), use_item)


def write_entries(translator: Translator, world: World, variable: Variable, scope: Scope) -> None:
    """Writes a transition that names the entries which it changes: `{ set = … }` or `{ add = … }`."""
    out = translator.out

    def write_some(node: ast.expr) -> None:
        """The two sides of a condition need not be alike, so that one can be `[]`."""
        if not isinstance(node, ast.IfExp):
            translator.rule(scope, write_all, node)
            return
        test = translator.rule(scope, lambda value: out.hold(truth(out, value), "test"), node.test)
        if test.known:
            translator.check_names(node, scope)
            write_some(node.body if test.constant else node.orelse)
            return
        for header, side in ((f"if {test.code}:", node.body), (f"if not {test.code}:", node.orelse)):
            with out.inside(header):
                write_some(side)

    def write_all(writes: Value) -> None:
        if isinstance(writes, Listing) and writes.length(out).constant and _is_one_write(out, writes):
            _write_one(out, world, variable, writes)
            return
        with out.only_if(""):  # a write that is an array's row is read only now, and what it loads must come first
            for visit in spread(out, writes):
                with out.into(visit.block):
                    _write_one(out, world, variable, visit.item)

    write_some(scope.expression.tree)


def _is_one_write(out: Writer, items: Listing) -> bool:
    return not isinstance(items.at(out, number(0)), Listing | Generator)


def _write_one(out: Writer, world: World, variable: Variable, write: Value) -> None:
    lengths = world.shape_of(variable)
    parts = None if isinstance(write, Scalar | Member) else listed(out, write)
    if parts is None or parts.length(out).constant != len(lengths) + 1:
        names = [*(["member"] if variable.owner else []), *["index"] * len(variable.shape), "value"]
        raise ExpressionError(f"each write to {variable.name} is ({', '.join(names)}).")
    at = number(0)
    for axis, length in enumerate(lengths):
        part = parts.at(out, number(axis))
        if isinstance(part, Member) and axis == 0 and part.agent == variable.owner:
            part = part.index
        reason = f"the index {{}} is outside {variable.name}: it must be whole, from 0 to {length - 1}."
        at = flat_index(out, at, length, whole(out, part, 0, length - 1, reason))
    at, value = out.hold(at, "at"), parts.at(out, number(len(lengths)))
    entry = world.after(variable).at(at.code)
    if variable.writes == "add":
        domain = variable.domain
        so_far = value_at(out, domain, index(entry, domain.size, None)) if domain else Scalar(entry, "float")
        value = arithmetic(out, "+", so_far, value)
    out.assign(entry, stored_form(out, variable, value).code)
    if changes := world.changes.get(variable.label):
        out.assign(changes.entries.at(f"min({changes.count}, {changes.room})"), at.code)
        out.line(f"{changes.count} += 1")


def write_copy_of_changes(out: Writer, world: World, variable: Variable) -> None:
    """Writes the lines that bring the copy from before the step up to date, at the cost of what was written."""
    changes, before, after = world.changes[variable.label], world.before(variable), world.after(variable)
    k = out.names.fresh("k")
    with out.inside(f"if {changes.count} > {changes.room}:"), out.inside(f"for {k} in range({after.shape[0]}):"):
        out.assign(before.at(k), after.at(k))
    with out.inside(f"if {changes.count} <= {changes.room}:"), out.inside(f"for {k} in range({changes.count}):"):
        out.assign(before.at(changes.entries.at(k)), after.at(changes.entries.at(k)))
    out.assign(changes.count, "0")
