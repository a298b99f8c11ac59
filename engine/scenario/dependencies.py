"""What an expression depends on. Whatever moves a rule out of a loop, rewrites it or leaves it out asks here.

The answer goes by names, so it may include too much, but never too little.
"""

import ast
from functools import lru_cache

from attrs import Factory, define, frozen

from ..expressions.sampling import DRAWS
from ..expressions.syntax import Definition
from .resolved import ResolvedScenario, Variable


@frozen
class Dependencies:
    free: frozenset[str]
    """The names that the expression itself takes from around it, such as the variable of an enclosing loop."""
    names: frozenset[str]
    """Every name and attribute that it reads, directly or through definitions and functions."""
    attributes: frozenset[str]
    """Those of `names` that follow a dot."""
    before: frozenset[str]
    """Those of `names` that are read other than as `next.x` or `x.values`."""
    after: frozenset[str]
    """The `x` of every `next.x` that it reads."""
    own: frozenset[str]
    """Those of `names` that may be the member's own: read as `me.x`, or by a bare name."""
    member: bool
    """Whether it reads `me`, or by its bare name a state or a function that belongs to a member."""
    surely_member: bool
    """The same, but without a `next.x` whose `x` is also a generator's variable, which may hold any member."""
    random: bool
    """Whether it draws or calls the environment, so that two evaluations in one step may differ."""


def dependencies_of(tree: ast.expr, scenario: ResolvedScenario) -> Dependencies:
    """Follows an expression into every function and definition that it may reach."""
    own = _mentions(tree)
    in_place = _follow(own, scenario, functions_only=True)  # a definition has one value a step, whoever reads it
    everything = _follow(own, scenario, functions_only=False)
    as_me = _follow(own, scenario, functions_only=True, through_members=False)  # in `c.f()`, `me` is c
    per_member = {variable.name for variable in scenario.variables if variable.owner and variable.is_state}
    per_member -= {*scenario.parameters, *scenario.definitions, *scenario.agents}  # those hide it
    per_member |= {
        name for agent in scenario.agents.values() for name, d in agent.definitions.items() if d.arguments is not None
    }
    return Dependencies(
        free=frozenset(own.free),
        names=frozenset(everything.free | everything.attributes),
        attributes=frozenset(everything.attributes),
        before=frozenset(everything.before),
        after=frozenset(everything.after),
        own=frozenset(everything.free | everything.of_me),
        member="me" in as_me.free or bool(per_member & (as_me.free | as_me.after)),
        surely_member="me" in as_me.free or bool(per_member & as_me.free),
        random=bool(in_place.free & (DRAWS.keys() | scenario.functions.keys())),
    )


def readouts_in(tree: ast.expr, scenario: ResolvedScenario) -> list[str]:
    """Returns what an expression may read of a learner, such as `greedy`."""
    offered = {name for agent in scenario.agents.values() for name in agent.readouts}
    return sorted(offered & _follow(_mentions(tree), scenario, functions_only=False).attributes)


def started_together(variable: Variable, scenario: ResolvedScenario) -> list[Variable]:
    """Returns the variables whose starts read this one's and are read by it, or nothing if its own does not read it.

    Such starts read earlier members or entries. Each comes after those that it reads of its own member.
    """
    if not variable.start or not (variable.shape or (variable.owner and scenario.agents[variable.owner].shape)):
        return []
    peers = [
        each for each in scenario.variables if each.start and (each.owner, each.keep) == (variable.owner, variable.keep)
    ]
    reads = {each: dependencies_of(each.start.tree, scenario) for each in peers if each.start}

    def reached_from(first: Variable) -> list[Variable]:
        found = [each for each in peers if each.name in reads[first].before]
        for reader in found:  # grows as it is read
            found += [each for each in peers if each.name in reads[reader].before and each not in found]
        return found

    reached = reached_from(variable)
    waiting = [each for each in peers if each in reached and variable in reached_from(each)]
    ordered: list[Variable] = []
    while waiting:
        free = (each for each in waiting if not any(it.name in reads[each].own for it in waiting if it is not each))
        ordered.append(next(free, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered


def called(tree: ast.expr) -> set[str]:
    """The functions that an expression calls by their bare names."""
    calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    return {function.id for function in calls if isinstance(function, ast.Name)}


@define
class _Mentions:
    """The names in the text of some expressions."""

    free: set[str] = Factory(set)
    """Bare names that no generator or argument binds. The `x` of `next.x` counts as a bare name."""
    attributes: set[str] = Factory(set)
    after: set[str] = Factory(set)
    """The `x` of every `next.x`, bound or not: `next.` looks past a variable that holds no member."""
    before: set[str] = Factory(set)
    of_me: set[str] = Factory(set)


def _follow(
    start: _Mentions, scenario: ResolvedScenario, functions_only: bool, through_members: bool = True
) -> _Mentions:
    tables = (scenario.definitions, *(agent.definitions for agent in scenario.agents.values()))
    by_name: dict[str, list[Definition]] = {}
    for definition in (definition for table in tables for definition in table.values()):
        if definition.arguments is not None or not functions_only:
            by_name.setdefault(definition.name, []).append(definition)
    found, waiting = _Mentions(), [start]
    while waiting:
        more = waiting.pop()
        found.free |= more.free
        found.attributes |= more.attributes
        found.after |= more.after
        found.before |= more.before
        found.of_me |= more.of_me
        for name in more.free | more.attributes if through_members else more.free:
            waiting += [_mentions(each.body.tree, each.arguments or ()) for each in by_name.pop(name, ())]
    return found


@lru_cache(maxsize=4096)
def _mentions(tree: ast.expr, arguments: tuple[str, ...] = ()) -> _Mentions:
    found = _Mentions()

    def visit(node: ast.AST, bound: frozenset[str], is_read: bool = True) -> None:
        match node:
            case ast.Name(name) if name not in bound:
                found.free.add(name)
                if is_read:
                    found.before.add(name)
            case ast.Attribute(ast.Name("next"), name):
                found.after.add(name)
                found.attributes.add(name)
                if name not in bound:
                    found.free.add(name)
            case ast.Attribute(base, "values"):
                visit(base, bound, is_read=False)
            case ast.Attribute(base, name):
                found.attributes.add(name)
                if isinstance(base, ast.Name) and base.id == "me":
                    found.of_me.add(name)
                if is_read and not _is_reached_through_next(base):
                    found.before.add(name)
                visit(base, bound)
            case ast.GeneratorExp(item, clauses) | ast.ListComp(item, clauses) | ast.SetComp(item, clauses):
                for clause in clauses:
                    visit(clause.iter, bound)
                    bound |= {target.id for target in ast.walk(clause.target) if isinstance(target, ast.Name)}
                    for test in clause.ifs:
                        visit(test, bound)
                visit(item, bound)
            case _:
                for child in ast.iter_child_nodes(node):
                    visit(child, bound)

    visit(tree, frozenset(arguments))
    return found


def _is_reached_through_next(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return isinstance(node, ast.Name) and node.id == "next"
