"""Calls: to a definition, to a built-in function, to a random draw, or into an environment's Python."""

import ast
import inspect
from collections.abc import Callable, Iterable
from typing import Any, Protocol, get_type_hints

from attrs import evolve, frozen

from ..errors import CycleError
from .functions import FUNCTIONS
from .lists import Items, Member
from .operators import whole
from .sampling import DRAWS, OpenOptions
from .scope import Deferred, Hypothesis, Scope
from .syntax import Definition
from .values import EXACT, ExpressionError, Scalar, Value, cast, numeric, scalar
from .writer import PluginMethod, Writer


class Caller(Protocol):
    """What translating a call needs of the translator."""

    out: Writer

    def value(self, node: ast.expr, scope: Scope) -> Value: ...
    def function(self, name: str, owner: Member | None) -> Definition | Callable[..., Any] | None: ...
    def method(self, member: Member, name: str, node: ast.Call, scope: Scope) -> Value | None: ...
    def vocabulary(self) -> Iterable[str]: ...
    def unknown(self, name: str, scope: Scope) -> ExpressionError: ...
    def step_key(self) -> str: ...


@frozen
class Named(Items):
    """What an environment's function returned, by field."""

    names: tuple[str, ...] = ()


def call(translator: Caller, node: ast.Call, scope: Scope) -> Value:
    owner = scope.me
    if isinstance(node.func, ast.Attribute):
        base, name = translator.value(node.func.value, scope), node.func.attr
        owner = base if isinstance(base, Member) else None
        if owner is None or not isinstance(translator.function(name, owner), Definition):
            if owner and (found := translator.method(owner, name, node, scope)):
                return found
            raise ExpressionError(f'"{ast.unparse(node.func)}" is not a function.')
    elif isinstance(node.func, ast.Name):
        name = node.func.id
    else:
        raise ExpressionError("only a function's name can be called.")
    built_in = scope.expression.internal and (name in FUNCTIONS or name in DRAWS)
    own = None if built_in else translator.function(name, owner)  # a scenario's names hide ours only from itself
    if isinstance(own, Definition):
        return _inline(translator, own, owner, node, scope)
    if name == "_given":
        return _given(translator, node, scope)
    if own or name in DRAWS:
        return _draw(translator, name, own, node, scope)
    if name in FUNCTIONS:
        return _apply(translator, name, FUNCTIONS[name], node, evolve(scope, fixed=scope.fixed or name == "range"))
    if name == "expected":
        raise ExpressionError(
            "expected() averages over an agent's belief, so it belongs in a rule of an agent that has one."
        )
    if name in scope.bound or name in translator.vocabulary():
        raise ExpressionError(f'"{name}" is not a function.')
    raise translator.unknown(name, scope)


def _apply(translator: Caller, name: str, to: Callable[..., Value], node: ast.Call, scope: Scope, *first: Any) -> Value:
    arguments = [translator.out, *first, *(translator.value(argument, scope) for argument in node.args)]
    keywords = {keyword.arg or "": translator.value(keyword.value, scope) for keyword in node.keywords}
    try:
        return to(*arguments, **keywords)
    except TypeError:
        _bind(name, to, arguments, keywords)
        raise


def _bind(name: str, function: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
    try:
        return inspect.signature(function).bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise ExpressionError(f"{name}(): {error}.") from None


def _draw(translator: Caller, name: str, python: Callable[..., Any] | None, node: ast.Call, scope: Scope) -> Value:
    takes_key = python is None or "key" in inspect.signature(python).parameters
    if takes_key and scope.hypothesis and not scope.hypothesis.in_draws_too:
        scope = evolve(scope, hypothesis=None)
    key = scope.key(translator.step_key(), vars(node)["number"]) if takes_key else None
    if python:
        return _apply(translator, name, lambda out, *rest: _python(out, name, python, key, rest), node, scope)
    try:
        return _apply(translator, name, DRAWS[name], node, scope, key)
    except OpenOptions:
        return _apply(translator, name, DRAWS[name], node, evolve(scope, fixed=True), key)


def _python(out: Writer, name: str, function: Callable[..., Any], key: str | None, given: tuple[Value, ...]) -> Value:
    if out.constant:
        raise ExpressionError(f"{name}() cannot be called before the run.")
    hints, codes = get_type_hints(function), []
    for argument, value in _bind(name, function, [*[key] * bool(key), *given], {}).items():
        if isinstance(value, str):
            codes.append(value)
            continue
        x = scalar(value)
        if x.kind == "word" and not x.place:
            raise ExpressionError(f"{name}() can take a word only straight from a variable or an action.")
        x = x.place[1] if x.kind == "word" and x.place else out.present(numeric(x))
        reason = f"{name}() takes a whole number for {argument}, not {{}}."
        codes.append((whole(out, x, -EXACT, EXACT, reason) if hints.get(argument) is int else cast(x, "float")).code)
    result, returns = (
        out.let(name, f"{out.module.use_plugin(name, PluginMethod('environment', '', name))}({', '.join(codes)})"),
        hints.get("return", float),
    )
    if not hasattr(returns, "_fields"):
        return _returned(result, returns)
    fields = get_type_hints(returns)
    return Named(tuple(_returned(f"{result}[{i}]", hint) for i, hint in enumerate(fields.values())), tuple(fields))


def _returned(code: str, hint: Any) -> Scalar:
    if hint is bool:
        return Scalar(f"bool({code})", "bool", 0, 1)
    return Scalar(f"float({code})", "float", may_be_int=hint is int)


def _inline(translator: Caller, function: Definition, owner: Member | None, node: ast.Call, scope: Scope) -> Value:
    """A function is written out at each call, with draws of its own."""
    names, given = function.arguments or (), {keyword.arg: keyword.value for keyword in node.keywords}
    if len(node.args) + len(given) != len(names) or set(given) != set(names[len(node.args) :]):
        raise ExpressionError(
            f"{function.name}() takes {len(names)} argument{'s' * (len(names) != 1)}: {', '.join(names)}."
        )
    if function.name in scope.calling:
        raise ExpressionError(
            f"these call each other in a cycle: {' -> '.join((*scope.calling, function.name))}.", CycleError
        )
    bound: dict[str, Value] = {}
    for name, argument in [*zip(names, node.args, strict=False), *((str(key), it) for key, it in given.items())]:
        value = None if function.lazy else translator.out.keep(translator.value(argument, scope), name)
        bound[name] = (
            value if value and (isinstance(value, Member) or not scope.hypothesis) else Deferred(argument, scope, value)
        )
    inner = evolve(scope, expression=function.body, stream=(*scope.stream, vars(node)["number"]), me=owner, bound=bound)
    translator.out.spend()
    translator.out.module.read.add(function)
    result = translator.value(function.body.tree, evolve(inner, calling=(*scope.calling, function.name)))
    return translator.out.keep(result, function.name)


def _given(translator: Caller, node: ast.Call, scope: Scope) -> Value:
    """`_given(variable, value, expression)`, with which the belief addition weighs each hypothesis."""
    variable, value, body = node.args
    supposed, name, member = translator.value(value, scope), ast.unparse(variable), None
    if isinstance(variable, ast.Attribute):
        name, member = variable.attr, translator.value(variable.value, scope)
    if not (member is None or isinstance(member, Member)):
        raise ExpressionError("a belief is about the state of one member.")
    hypothesis = Hypothesis({(member.agent if member else None, name): supposed}, member)
    return translator.value(body, evolve(scope, hypothesis=hypothesis))
