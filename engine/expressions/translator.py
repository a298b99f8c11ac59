"""Walks an expression and writes the lines that compute it. Subclasses say what the scenario's names mean."""

import ast
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeGuard, TypeVar

from attrs import evolve

from ..errors import InputError, InternalError, ScenarioError, UnknownNameError, suggest
from .calls import call
from .functions import CONSTANTS, FUNCTIONS, negative
from .lists import Array, Items, Listing, Member, Values, branch, constant, contents
from .loops import Generator, Round, Unordered, listed, settled
from .operators import COMPARISONS, arithmetic, combined, compare, negation, truth
from .ordering import distinct
from .sampling import DRAWS
from .scope import Deferred, Scope
from .sequences import is_list, joined, repeated, sliced
from .sets import set_of
from .syntax import Definition
from .values import ExpressionError, Scalar, Truth, Value, any_of, cast, number, numeric, scalar, widest
from .writer import Block, Writer

T = TypeVar("T")
_CHEAPER_THAN_A_JUMP = 6
"""Up to this many harmless lines after `and` or `or` are run whether or not they are needed."""
_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"}


class Translator:
    def __init__(self, out: Writer) -> None:
        self.out = out

    def lookup(self, name: str, scope: Scope) -> Value | None:
        raise NotImplementedError

    def vocabulary(self) -> Iterable[str]:
        """Every name that `lookup` or `function` knows."""
        raise NotImplementedError

    def function(self, name: str, owner: Member | None) -> Definition | Callable[..., Any] | None:
        """A function of the scenario's own, or of its environment."""
        raise NotImplementedError

    def attribute(self, node: ast.Attribute, scope: Scope) -> Value:
        base = self.value(node.value, scope)
        if node.attr == "values" and isinstance(base, Scalar) and base.place:
            return Values(base.place[0])
        raise ExpressionError(f'"{ast.unparse(node.value)}" is {base.what}, and has no "{node.attr}".')

    def shared_call(self, node: ast.Call, scope: Scope) -> Value | None:
        """Returns the value of a call that the turns of the loops around it can share, or None if they cannot."""
        return None

    def step_key(self) -> str:
        """Code for the number that this step's random keys come from."""
        raise ExpressionError("nothing can be drawn at random here.")

    def rule(self, scope: Scope, finish: Callable[[Value], T], part: ast.expr | None = None) -> T:
        """Writes the lines that compute the scope's expression, or `part` of it, and returns `finish(its value)`.

        `finish` turns the value into what the caller needs, such as a truth value. Any error on the way, and any check
        that fails while a run goes on, is reported at the expression's place in the file.
        """
        out, before = self.out, (self.out.at, self.out.rule)
        out.rule, out.at = scope.expression.path, (scope.expression, None)
        try:
            return finish(self.value(part or scope.expression.tree, scope))
        except ExpressionError as error:
            raise _located(error, scope) from None
        except RecursionError:
            raise scope.expression.error("this is nested too deeply, counting the definitions that it uses.") from None
        except (InputError, InternalError, MemoryError):
            raise
        except Exception as error:
            raise InternalError.at(scope.expression.path, error) from error
        finally:
            out.last_rule = scope.expression.path
            out.at, out.rule = before

    def value(self, node: ast.expr, scope: Scope) -> Value:
        before, self.out.at = self.out.at, (scope.expression, node)
        try:
            return self._value(node, scope)
        except ExpressionError as error:
            raise _located(error, scope, node) from None
        finally:
            self.out.at = before

    def _value(self, node: ast.expr, scope: Scope) -> Value:
        out, of = self.out, partial(self.value, scope=scope)
        match node:
            case ast.Constant(value):
                return constant(out, "", value)
            case ast.Name(name):
                return self._name(name, scope)
            case ast.Attribute():
                return self.attribute(node, scope)
            case ast.BinOp(left, op, right):
                return self._operation(_SYMBOLS[type(op)], left, right, scope)
            case ast.UnaryOp(ast.Not(), operand):
                return negation(out, of(operand))
            case ast.UnaryOp(op, operand):
                return negative(out, of(operand)) if isinstance(op, ast.USub) else numeric(of(operand))
            case ast.BoolOp(op, operands):
                return self._logic(isinstance(op, ast.And), [partial(of, operand) for operand in operands], node, scope)
            case ast.Compare():
                return self._comparison(node, scope)
            case ast.IfExp(test, then, otherwise):
                self.check_names(node, scope)
                return branch(
                    out,
                    of(test),
                    partial(self._value_or_list, then, scope),
                    partial(self._value_or_list, otherwise, scope),
                )
            case ast.Set(items):
                return set_of(
                    out, tuple(out.keep(of(item), "item") for item in items), partial(self._equal, strict=False)
                )
            case ast.List(items) | ast.Tuple(items):
                listing = Items(tuple(out.keep(self._value_or_list(item, scope), "item") for item in items))
                known = contents(out, listing) if all(_is_literal(item) for item in listing.items) else None
                return listing if known is None else constant(out, "list", known)
            case ast.Subscript(base, ast.Slice(start, stop, step)):
                ends = [self.value(end, evolve(scope, fixed=True)) if end else None for end in (start, stop, step)]
                return sliced(out, of(base), *ends)
            case ast.Subscript(base, position):
                return self._subscript(of(base), position, scope)
            case ast.SetComp():
                return distinct(out, self._generator(node, 0, scope))
            case ast.GeneratorExp() | ast.ListComp():
                return self._generator(node, 0, scope)
            case ast.Slice():
                raise ExpressionError("slice one axis at a time, as in [row[1:3] for row in grid[1:3]].")
        assert isinstance(node, ast.Call)
        return self.shared_call(node, scope) or call(self, node, scope)

    def _operation(self, symbol: str, left: ast.expr, right: ast.expr, scope: Scope) -> Value:
        out, a, b = self.out, self.value(left, scope), self.value(right, scope)
        if symbol == "+" and (is_list(a) or is_list(b)):
            return joined(out, a, b)
        if symbol == "*" and is_list(a) != is_list(b):
            items, times = (a, right) if is_list(a) else (b, left)
            return repeated(out, items, self.value(times, evolve(scope, fixed=True)))  # it sizes the list
        return arithmetic(out, symbol, a, b)

    def _value_or_list(self, node: ast.expr, scope: Scope) -> Value:
        """Returns a value that can be read more than once: a generator becomes a list."""
        return settled(self.out, self.value(node, scope))

    def _name(self, name: str, scope: Scope) -> Value:
        found = scope.bound.get(name) or self.lookup(name, scope)
        if isinstance(found, Deferred):
            if found.value and scope.hypothesis is found.scope.hypothesis:
                return found.value
            return self.value(found.node, evolve(found.scope, hypothesis=scope.hypothesis))
        if found is None and name in CONSTANTS:
            return number(CONSTANTS[name])
        if found is None:
            raise self.unknown(name, scope)
        return found

    def method(self, member: Member, name: str, node: ast.Call, scope: Scope) -> Value | None:
        """Returns the value of a call to something that every member has built in, or None if there is none."""
        return None

    def unknown(self, name: str, scope: Scope) -> ExpressionError:
        if name in FUNCTIONS or name in DRAWS or self.function(name, scope.me):
            return ExpressionError(f'"{name}" is a function: write {name}(…).')
        if name in self.out.module.words:
            return ExpressionError(f"unknown name \"{name}\". A word goes in quotes: '{name}'.", UnknownNameError)
        known = [*self.vocabulary(), *scope.bound, *FUNCTIONS, *DRAWS, "pi"]
        advice = ' Write its functions without "math.".' if name == "math" else ""
        return ExpressionError(
            f'unknown name "{name}".{advice or suggest(name, (k for k in known if k[0] != "_"))}', UnknownNameError
        )

    def check_names(self, node: ast.expr, scope: Scope, arguments: Iterable[str] = ()) -> None:
        """A branch that the parameters rule out is never translated, but a slip in it is still an error."""
        names = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
        known = {*self.vocabulary(), *scope.bound, *arguments, *FUNCTIONS, *DRAWS, *CONSTANTS}
        known |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        for name in names:
            if name.id not in known and not name.id.startswith("_"):
                raise _located(self.unknown(name.id, scope), scope, name)

    def _logic(self, conjunction: bool, operands: list[Callable[[], Value]], node: ast.expr, scope: Scope) -> Value:
        """As in Python, the result is the operand that settles it, and later ones are not evaluated."""
        out, result = self.out, operands[0]()
        for operand in operands[1:]:
            first, test = result, truth(out, result)
            if test.known:
                self.check_names(node, scope)
                result = operand() if test.constant == conjunction else first
                continue
            with out.into(Block()) as block:
                second = operand()
                if mixed := _only_truth_in_common(first, second):
                    first, second = test, truth(out, second)
            if block.cost_if_unwanted <= _CHEAPER_THAN_A_JUMP and _is_flag(first) and _is_flag(second):
                out.block.lines.append(block)
                result = combined(out, "&" if conjunction else "|", test, truth(out, second))
                if widest((first, second)) == "int":
                    sides = (second, first) if conjunction else (first, second)
                    result = any_of(cast(result, "int").code, sides, result.keys)
            else:
                ways = [partial(_after_block, out, block, second), partial(_after_block, out, Block(), first)]
                result = branch(out, test, *(ways if conjunction else reversed(ways)))
            if mixed:
                result = Truth(truth(out, result))
        return result

    def _comparison(self, node: ast.Compare, scope: Scope) -> Value:
        out, operands = self.out, [self.value(node.left, scope)]

        def link(op: ast.cmpop, right: ast.expr) -> Value:
            value = self.value(right, scope)
            operands.append(out.keep(value, "middle") if right is not node.comparators[-1] else value)
            a, b = operands[-2:]
            if isinstance(op, ast.In | ast.NotIn):
                found = self._membership(a, b)
            elif type(op) in (ast.Eq, ast.NotEq) or isinstance(op, ast.Is | ast.IsNot):
                found = self._equal(a, b)
            else:
                return compare(out, COMPARISONS[type(op)], a, b)
            return negation(out, found) if isinstance(op, ast.NotIn | ast.NotEq | ast.IsNot) else found

        return self._logic(
            True, [partial(link, *pair) for pair in zip(node.ops, node.comparators, strict=True)], node, scope
        )

    def _equal(self, a: Value, b: Value, strict: bool = True) -> Value:
        """With `strict`, words that can never be equal are taken for a slip, and refused."""
        out = self.out
        if isinstance(a, Unordered) and isinstance(b, Unordered):
            within = [_mapped(x, partial(self._membership, collection=y, strict=False)) for x, y in ((a, b), (b, a))]
            return combined(out, "&", *(truth(out, FUNCTIONS["all"](out, each)) for each in within))
        if isinstance(a, Member) and isinstance(b, Member):
            return compare(out, "==", a.index, b.index) if a.agent == b.agent else number(False)
        if isinstance(a, Listing | Generator) and isinstance(b, Listing | Generator):
            a, b = listed(out, a), listed(out, b)
            pairs = FUNCTIONS["zip"](out, a, b)
            same = _mapped(pairs, lambda pair: self._equal(pair.items[0], pair.items[1], strict))
            lengths = compare(out, "==", a.length(out), b.length(out))
            return combined(out, "&", lengths, truth(out, FUNCTIONS["all"](out, same)))
        return compare(out, "==", a, b, strict)

    def _membership(self, item: Value, collection: Value, strict: bool = True) -> Value:
        item = self.out.keep(item, "sought")
        if isinstance(collection, Scalar) and collection.kind == "word":
            if any(len(word) != 1 for word in scalar(item).options or ("",) if isinstance(word, str)):
                raise ExpressionError("only a single character can be looked for in a word.")
            collection = listed(self.out, collection)
        if isinstance(collection, Unordered):
            collection = collection.items.source  # repeats change nothing here
        if isinstance(collection, Array) and collection.fixed and collection.entries.size <= 64:
            length = collection.length(self.out)
            if length.known:  # one by one, so that each word is checked
                collection = Items(tuple(collection.at(self.out, number(i)) for i in range(length.constant)))
        return FUNCTIONS["any"](self.out, _mapped(collection, partial(self._equal, item, strict=strict)))

    def _subscript(self, base: Value, position: ast.expr, scope: Scope) -> Value:
        out = self.out
        positions = [self.value(p, scope) for p in (position.elts if isinstance(position, ast.Tuple) else [position])]
        if len(positions) == 2 and hasattr(base, "on_grid"):
            return base.on_grid(out, *positions)  # type: ignore[no-any-return]
        for at in positions:
            items, certain = listed(out, base), out.certain
            out.certain |= isinstance(position, ast.Constant | ast.UnaryOp)  # a typed index is wrong wherever it stands
            try:
                base = items.item(out, at)
            finally:
                out.certain = certain
        return base

    def _generator(
        self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp, clause_number: int, scope: Scope
    ) -> Generator:
        clause, last = node.generators[clause_number], clause_number + 1 == len(node.generators)

        def bind(item: Value, position: Scalar) -> Round:
            inner = scope.binding(self._unpack(clause.target, item), position)
            of = partial(self.value, scope=inner)
            tests: list[Callable[[], Value]] = [partial(self._test, test, inner) for test in clause.ifs]
            pair = node.elt.elts if last and isinstance(node.elt, ast.Tuple) and len(node.elt.elts) == 2 else None
            return Round(
                lambda: truth(self.out, self._logic(True, tests or [partial(number, True)], clause.iter, inner)),
                partial(of, node.elt) if last else partial(self._generator, node, clause_number + 1, inner),
                (partial(of, pair[0]), partial(of, pair[1])) if pair else None,
            )

        name = clause.target.id if isinstance(clause.target, ast.Name) else "item"
        source, in_brackets = self.value(clause.iter, scope), isinstance(node, ast.ListComp)
        return Generator(source, name, bind, bool(clause.ifs), not last, clause_number > 0, in_brackets)

    def _test(self, node: ast.expr, scope: Scope) -> Value:
        return truth(self.out, self.value(node, scope))

    def _unpack(self, target: ast.expr, item: Value) -> dict[str, Value]:
        if isinstance(target, ast.Name):
            return {target.id: self.out.keep(item, target.id)}
        if not isinstance(target, ast.Tuple | ast.List):
            raise ExpressionError('"for" takes a name, or names separated by commas.')
        parts = listed(self.out, item)
        if parts.length(self.out).constant != len(target.elts):
            raise ExpressionError(f"each item must have {len(target.elts)} parts.")
        bound: dict[str, Value] = {}
        for i, part in enumerate(target.elts):
            bound |= self._unpack(part, parts.at(self.out, number(i)))
        return bound


def _located(error: ExpressionError, scope: Scope, node: ast.AST | None = None) -> ScenarioError:
    return scope.expression.error(str(error), node, error.kind)


def _only_truth_in_common(a: Value, b: Value) -> bool:
    """Whether one is a word and the other a number, as in `me.heard and x > 0`."""
    kinds = {x.kind == "word" if isinstance(x, Scalar) else x.what for x in (a, b)}
    return len(kinds) == 2 or isinstance(a, Truth | Generator) or isinstance(b, Truth | Generator)


def _is_flag(value: Value) -> TypeGuard[Scalar]:
    """Whether it is a truth value, or an integer that is 0 or 1."""
    return isinstance(value, Scalar) and value.kind in ("bool", "int") and value.low >= 0 and value.high <= 1


def _is_literal(value: Value) -> bool:
    return value.known if isinstance(value, Scalar) else isinstance(value, Array) and value.fixed


def _after_block(out: Writer, block: Block, value: Value) -> Value:
    """Puts in the lines that compute a value, which were written ahead of time, and returns the value."""
    out.block.lines.append(block)
    return value


def _mapped(source: Value, function: Callable[[Any], Value]) -> Generator:
    return Generator(source, "item", lambda item, _: Round(partial(number, True), partial(function, item), None))
