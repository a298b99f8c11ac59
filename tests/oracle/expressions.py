"""Evaluates an expression by walking its tree. The scenario's own names are looked up in a `Moment`."""

import ast
from functools import lru_cache, partial, reduce
from types import GeneratorType
from typing import Any, NamedTuple

from .draws import DRAWS, key_of
from .functions import FUNCTIONS, OPERATORS
from .values import (
    Candidate,
    Hypothesis,
    LazyList,
    Member,
    Population,
    Set,
    Stop,
    Unspecified,
    is_list,
    item_at,
    present,
    whole,
)


class Scope(NamedTuple):
    moment: Any
    stream: tuple
    """The rule, then each call on the way here."""
    counters: tuple
    """The member, then the turn of each enclosing loop."""
    me: Member | None
    bound: dict
    hypothesis: Hypothesis | Candidate | None = None
    unfiltered: bool = False
    """Whether generators ignore their filters. That is how the kind of a sum with no items is found."""


class Argument(NamedTuple):
    """A function's argument. A draw in the function's body reads it again, without the caller's hypothesis."""

    value: Any
    node: ast.expr
    scope: Scope


@lru_cache(maxsize=1024)
def parse(text):
    tree = ast.parse(f"({text}\n)", mode="eval").body
    for site, node in enumerate(ast.walk(tree)):
        node.site = site
    return tree


def mentions_me(text):
    return any(isinstance(node, ast.Name) and node.id == "me" for node in ast.walk(parse(text)))


def evaluate_rule(text, moment, stream, me=None, hypothesis=None, turn=None):
    """Returns the value of a whole rule. `turn` numbers the entry, or the candidate, that it is evaluated for."""
    counters = (*([me.index] if me else []), *([] if turn is None else [turn]))
    return checked(parse(str(text)), Scope(moment, stream, counters, me, {}, hypothesis))


def checked(node, scope):
    """Evaluates an expression, and raises `Stop` where Python raises on a value."""
    try:
        value = evaluate(node, scope)
        return list(value) if isinstance(value, GeneratorType) else value
    except (ArithmeticError, ValueError) as error:
        raise Stop(f"{error}, in {ast.unparse(node)}") from None


def evaluate(node, scope):
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return look_up(name, scope)
        case ast.Attribute():
            return attribute(node, scope)
        case ast.BinOp(left, op, right):
            a, b = evaluate(left, scope), evaluate(right, scope)
            if isinstance(op, ast.Add | ast.Mult) and (is_list(a) or is_list(b)):
                return LazyList(calls_for(a) + calls_for(b) if isinstance(op, ast.Add) else calls_for(a) * calls_for(b))
            return OPERATORS[type(op)](a, b)
        case ast.UnaryOp(op, operand):
            return OPERATORS[type(op)](evaluate(operand, scope))
        case ast.BoolOp(op, operands):
            for operand in operands:
                value = evaluate(operand, scope)
                if bool(value) == isinstance(op, ast.Or):
                    break
            return value
        case ast.Compare(left, ops, others):
            a = evaluate(left, scope)
            for op, other in zip(ops, others, strict=True):
                b = evaluate(other, scope)
                if not OPERATORS[type(op)](a, b):
                    return False
                a = b
            return True
        case ast.IfExp(test, then, otherwise):
            return evaluate(then if evaluate(test, scope) else otherwise, scope)
        case ast.List(items):
            return lazy_list([(item, scope) for item in items], scope)
        case ast.Tuple(items):
            return tuple(evaluate(item, scope) for item in items)
        case ast.Set(items):
            return Set(evaluate(item, scope) for item in items)
        case ast.Subscript(base, ast.Slice(start, stop, step)):
            calls = calls_for(evaluate(base, scope))
            return LazyList(calls[slice(*(end and int(whole(evaluate(end, scope))) for end in (start, stop, step)))])
        case ast.Subscript(base, position):
            return subscript(evaluate(base, scope), evaluate(position, scope))
        case ast.GeneratorExp(item, clauses):
            return (evaluate(item, inner) for inner in turns(clauses, scope))
        case ast.ListComp(item, clauses):
            return lazy_list([(item, inner) for inner in turns(clauses, scope)], scope)
        case ast.SetComp(item, clauses):
            return Set(present(evaluate(item, inner) for inner in turns(clauses, scope)))
        case ast.Call():
            return call(node, scope)
    raise NotImplementedError(ast.dump(node))


def look_up(name, scope):
    if name in scope.bound:
        found = scope.bound[name]
        if not isinstance(found, Argument):
            return found
        if scope.hypothesis == found.scope.hypothesis or isinstance(found.value, Member):
            return found.value
        return evaluate(found.node, found.scope._replace(hypothesis=scope.hypothesis))
    if name == "me":
        return scope.me
    return scope.moment.named(name, scope.hypothesis)


def attribute(node, scope):
    match node:
        case ast.Attribute(ast.Name(name), "values"):
            return scope.moment.scenario.domain(None, name)
        case ast.Attribute(ast.Attribute(owner, name), "values"):
            members = evaluate(owner, scope)
            member = members if isinstance(members, Member) else members.members[0]
            return scope.moment.scenario.domain(member.agent, name)
        case ast.Attribute(ast.Attribute(owner, "greedy"), part):
            return scope.moment.choice_of(evaluate(owner, scope)).greedy[part]
        case ast.Attribute(ast.Name("next"), name) if name == "me" or name in scope.bound:
            member = look_up(name, scope)
            return Member(member.agent, member.index, after=True)
        case ast.Attribute(ast.Name("next"), name):
            return scope.moment.named_next(name)
    owner = evaluate(node.value, scope)
    if isinstance(owner, Population):
        return scope.moment.pairs.listed(owner.members[0].agent, node.attr, owner.members[0].after)
    return scope.moment.of_member(owner, node.attr, scope.hypothesis)


def subscript(base, position):
    if isinstance(base, Population) and isinstance(position, tuple):
        rows, cols = base.shape
        return base.members[item_at(range(rows), position[0]) * cols + item_at(range(cols), position[1])]
    if isinstance(position, tuple):
        return reduce(item_at, position, base)
    return item_at(base.members if isinstance(base, Population) else base, position)


def calls_for(items):
    """Returns a call for each item of a list, so that Python's own list operators can be used without reading any."""
    return [partial(items.__getitem__, at) for at in range(len(items))] if is_list(items) else int(whole(items))


def lazy_list(items, scope):
    """An item of a list that nothing reads may be evaluated or not, so its failure may stop the run or not."""
    made = LazyList(partial(checked, node, inner) for node, inner in items)
    if not scope.unfiltered:
        scope.moment.lists.append(made)
    return made


def turns(clauses, scope):
    """Yields the scope of each turn of a generator that passes its filters."""
    if not clauses:
        yield scope
        return
    clause = clauses[0]
    source = evaluate(clause.iter, scope)
    if scope.unfiltered and source == range(0):
        source = range(1)
    for turn, value in enumerate(source):
        inner = scope._replace(bound=scope.bound | unpack(clause.target, value), counters=(*scope.counters, turn))
        if scope.unfiltered or all(evaluate(test, inner) for test in clause.ifs):
            yield from turns(clauses[1:], inner)


def unpack(target, value):
    """Returns the names that a `for` clause binds, with their values."""
    if isinstance(target, ast.Name):
        return {target.id: value}
    bound = {}
    for part, item in zip(target.elts, value, strict=True):
        bound |= unpack(part, item)
    return bound


def call(node, scope):
    if isinstance(node.func, ast.Attribute):
        name, owner = node.func.attr, evaluate(node.func.value, scope)
    else:
        name, owner = node.func.id, scope.me
    if function := scope.moment.scenario.function(owner and owner.agent, name):
        given = dict(zip(function.arguments, node.args, strict=False)) | {k.arg: k.value for k in node.keywords}
        bound = {key: Argument(evaluate(argument, scope), argument, scope) for key, argument in given.items()}
        return evaluate(parse(function.body), scope._replace(stream=(*scope.stream, node.site), me=owner, bound=bound))
    if name == "probability":
        return scope.moment.choice_of(owner).probability({k.arg: evaluate(k.value, scope) for k in node.keywords})
    if name == "expected":
        return scope.moment.expected(owner, lambda it: evaluate(node.args[0], scope._replace(hypothesis=it)))
    if name in DRAWS:
        key = key_of(scope.moment.clock, (*scope.stream, node.site), scope.counters)
        real = scope._replace(hypothesis=None) if isinstance(scope.hypothesis, Hypothesis) else scope
        return DRAWS[name](key, *(evaluate(argument, real) for argument in node.args))
    arguments = [evaluate(argument, scope) for argument in node.args]
    if name == "sum":
        arguments = [list(arguments[0]) or ([0.0] if would_be_real(node.args[0], scope) else [])]
    return FUNCTIONS[name](*arguments, **{k.arg: evaluate(k.value, scope) for k in node.keywords})


def would_be_real(items, scope):
    """Whether a generator that gave no items would give real numbers if its filters let everything pass."""
    try:
        return any(isinstance(item, float) for item in evaluate(items, scope._replace(unfiltered=True)))
    except (Stop, Unspecified, ArithmeticError, ValueError):
        return False
