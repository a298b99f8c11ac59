"""Keeps a total over a population, in a rule for each of its members, from taking quadratic time.

A total that is the same for all is worked out once, ahead of the loop over members. One that reads only a few small
values of the member, such as `sum(c.route == me.route for c in car)`, is worked out by the first member with those
values, and the others look it up. Either way it is the very number that each member would have got. `buckets.py` helps
with the totals that remain.
"""

import ast
from copy import copy, deepcopy
from math import prod

from attrs import evolve

from ..errors import ScenarioError
from ..expressions import postponing
from ..expressions.calls import call
from ..expressions.lists import Member
from ..expressions.loops import spread
from ..expressions.operators import radix
from ..expressions.scope import Scope
from ..expressions.translator import Translator
from ..expressions.values import Scalar, Value, numeric, scalar
from ..expressions.writer import Block, Repeats, Writer
from ..scenario.dependencies import dependencies_of
from ..scenario.resolved import ResolvedScenario
from .buckets import narrowed, whole_range
from .clauses import Comprehension, bound_by, clauses_in, conjuncts, only_generator, told_apart
from .population import Others, Population

FEWEST_MEMBERS = 16
"""With fewer members than this, each is as quick to work out its own total as to look it up."""
_TOTALS = ("sum", "mean", "min", "max", "any", "all", "len")
_UNKNOWN, _KNOWN, _NOT_SHARED = 0, 1, 2


class SharedTotals:
    """Writes the calls that members can share, for one translator."""

    def __init__(self, translator: Translator, scenario: ResolvedScenario) -> None:
        self._translator, self._out, self._scenario = translator, translator.out, scenario

    def value(self, node: ast.Call, scope: Scope) -> Value | None:
        """Returns the value of a call inside a loop, or None if each turn of the loop must work it out."""
        is_own_function = self._translator.function(ast.unparse(node.func), None)
        if not (self._out.depth and (is_own_function or clauses_in(node))):
            return None
        if self._is_invariant(node, scope) and (common := self._once(node, scope)):
            return common
        name = ast.unparse(node.func)
        if self._translator.function(name, scope.me) or not self._is_over_many(node):
            return None
        if name in ("choice", "sample"):
            return self._drawn_from_others(node, scope)
        if name in _TOTALS:
            return self._by_case(node, scope) or self._total(node, scope)
        return None

    def _total(self, node: ast.Call, scope: Scope) -> Value:
        return call(self._translator, *narrowed(self._translator, self._scenario, node, scope))

    def _is_invariant(self, node: ast.expr, scope: Scope) -> bool:
        """Whether it is sure to be the same for every member, and at every turn of the loops around it."""
        on = dependencies_of(node, self._scenario)
        return not (on.free & scope.bound.keys() or on.member or on.random or scope.hypothesis or scope.rare)

    def _is_over_many(self, node: ast.Call) -> bool:
        over = {each for clause in clauses_in(node) for each in dependencies_of(clause.iter, self._scenario).free}
        agents = [agent for agent in self._scenario.agents.values() if over & {agent.name, "agents"}]
        return sum(agent.members for agent in agents) >= FEWEST_MEMBERS

    def _once(self, node: ast.Call, scope: Scope) -> Value | None:
        out, certain, may_be_unread = self._out, self._out.certain, self._out.may_be_unread
        with out.hoisted():
            out.may_be_unread = may_be_unread
            with out.into(Block(), certain=certain) as block:
                value = out.keep(call(self._translator, node, scope), "common")
            if not isinstance(value, Scalar) or (block.can_fail and not certain):
                return None
            failure = postponing.place(out, block, "common", may_be_unread)
        if failure:
            failure.write_check(out)
        return value

    def _by_case(self, node: ast.Call, scope: Scope) -> Scalar | None:
        """Works the total out once a step for each case: each combination of the values that it reads of a member."""
        out = self._out
        try:
            with out.into(Block()) as reading:
                digits, leaves_one_out = self._digits(node, scope)
        except (ScenarioError, _NotByCase):  # if it is a real error, translating the call will raise it again
            return None
        cases = prod(size for _, size in digits)
        if reading.can_fail or 2 * cases > out.repeats.least:
            return None
        out.line(reading)
        case, states = out.let("case", f"{radix(digits)} + 0"), out.module.data.add("total_state", "int8", (cases,))
        with out.hoisted():
            each = out.names.fresh("case")
            with out.inside(f"for {each} in range({cases}):"):
                out.assign(states.at(each), str(_UNKNOWN))
        state, repeats = states.at(case), out.repeats
        with out.inside(f"if {state} != {_KNOWN}:", certain=True):
            out.repeats = Repeats(cases, cases)
            try:
                with out.into(Block(f"if {state} == {_UNKNOWN}:")) as test_of_order:
                    any_order = self._in_any_order(node, scope) if leaves_one_out else "True"
                if any_order != "True":
                    out.repeats = Repeats(cases, repeats.most)
                total = scalar(self._total(node, scope))
            finally:
                out.repeats = repeats
            totals = out.module.data.add("totals", total.dtype, (cases,))
            out.assign(totals.at(case), total.code)
            if any_order == "True":
                out.assign(state, str(_KNOWN))
            else:
                test_of_order.lines.append(f"{state} = {_KNOWN} if {any_order} else {_NOT_SHARED}")
                out.line(test_of_order)
        return total if total.known else evolve(total, code=out.let("total", totals.at(case)), keys=None, place=None)

    def _digits(self, node: ast.Call, scope: Scope) -> tuple[list[tuple[str, int]], bool]:
        """Returns code for each digit of a member's case with its size, and whether the total leaves that member out.

        Two members that are alike in all that the total reads of anyone have the same others, in another order.
        """
        outer = {"me", *scope.bound}
        if any(outer & bound_by(clause) for clause in clauses_in(node)):
            raise _NotByCase
        rest = deepcopy(node)
        left_out = self._take_out_exclusion(rest, scope)
        scopes = [(read, scope) for read in _take_out_reads(rest, outer)]
        if not self._is_invariant(rest, scope):
            raise _NotByCase
        if left_out:
            name, member = left_out
            as_item = evolve(scope, bound={**scope.bound, name: member})
            scopes += [(read, as_item) for read in _take_out_reads(deepcopy(rest), {name})]
        digits = (_digit(self._out, self._translator.value(read, its_scope)) for read, its_scope in scopes)
        return list(dict.fromkeys(digits)), left_out is not None

    def _take_out_exclusion(self, node: ast.Call, scope: Scope) -> tuple[str, Member] | None:
        """Removes the test in `for c in POPULATION if c != me`. Returns `c`, with the member that it leaves out."""
        generator = only_generator(node)
        if not (generator and (found := self._exclusion(generator, scope))):
            return None
        clause, (test, others) = generator.generators[0], found
        item = ast.unparse(clause.target)
        if sum(item in bound_by(each) for each in clauses_in(node)) > 1:
            return None
        clause.ifs = [each for each in conjuncts(*clause.ifs) if each is not test]
        if ast.unparse(generator.elt) == item:  # the members are only counted
            generator.elt = ast.Constant(0)
        return item, evolve(others.left_out, after=others.population.after)

    def _exclusion(self, generator: Comprehension, scope: Scope) -> tuple[ast.expr, Others] | None:
        """Returns a generator's test that leaves one member of a population out, and the members that pass it."""
        clause = generator.generators[0]
        item = ast.unparse(clause.target)
        for test in conjuncts(*clause.ifs):
            if item in told_apart(test) and (names := (told_apart(test) - {item}) & {"me", *scope.bound}):
                with self._out.into(Block()):  # a population takes no lines, and anything else is not used
                    population = self._translator.value(clause.iter, scope)
                member = scope.bound.get(names.pop(), scope.me)
                if isinstance(population, Population) and isinstance(member, Member):
                    return (test, Others(population, member)) if member.agent == population.agent.name else None
        return None

    def _drawn_from_others(self, node: ast.Call, scope: Scope) -> Value | None:
        """Returns a draw from `[c for c in POPULATION if c != me]`, which needs no list."""
        match node.args:
            case [ast.ListComp(ast.Name(item), [clause]) | ast.GeneratorExp(ast.Name(item), [clause]) as generator, *_]:
                is_only_a_filter = item == ast.unparse(clause.target) and len(conjuncts(*clause.ifs)) == 1
            case _:
                return None
        if not (is_only_a_filter and (found := self._exclusion(generator, scope))):
            return None
        drawing = copy(node)
        drawing.args = [ast.copy_location(ast.Name("_others", ast.Load()), generator), *node.args[1:]]
        return call(self._translator, drawing, evolve(scope, bound={**scope.bound, "_others": found[1]}))

    def _in_any_order(self, node: ast.Call, scope: Scope) -> str:
        """Returns code for whether the total would be the same if its items came in another order."""
        out, name = self._out, ast.unparse(node.func)
        if name not in ("sum", "mean", "any", "all"):
            return "True"
        exact = out.let("exact", "True")
        visits = spread(out, self._translator.value(node.args[0], scope))
        if name in ("any", "all"):  # which stop at their answer, and so perhaps before an item that fails
            if not out.block.can_fail:
                return "True"
            out.block.lines.clear()
            return "False"
        reals = [(visit, numeric(visit.item)) for visit in visits if numeric(visit.item).kind == "float"]
        for visit, item in reals:  # small multiples of 1/256 add up with no rounding
            with out.into(visit.block):
                scaled = out.let("scaled", f"{item.code} * 256.0")
                out.line(f"{exact} &= ({scaled} == floor({scaled})) & (abs({scaled}) < {2.0**28})")
        return exact if reals else "True"


class _NotByCase(Exception):
    """A total depends on more than a few small values of the member."""


def _digit(out: Writer, value: Value) -> tuple[str, int]:
    """Returns code that numbers the values which something can have, and how many there are."""
    x = value.place[1] if isinstance(value, Scalar) and value.place else value
    least, size = whole_range(out, x)
    if not size:
        raise _NotByCase
    return f"({scalar(x).code} - {least})", size


def _take_out_reads(node: ast.expr, variables: set[str]) -> list[ast.expr]:
    """Puts 0 in the place of each use of these variables, such as `me.route` or `next.me.x`. Returns those uses."""
    reads: list[ast.expr] = []

    class Remover(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(getattr(node, "ctx", None), ast.Load):
                path = ast.unparse(node).removeprefix("next.").split(".")
                if path[0] in variables and all(map(str.isidentifier, path)):
                    reads.append(node)
                    return ast.Constant(0)
            return self.generic_visit(node)

    Remover().visit(node)
    return reads
