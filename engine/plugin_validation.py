"""Finds mistakes in a plugin's class that Python lets through. Most would quietly run the parent's rule instead."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, ClassVar, get_origin

import attrs

from .contracts import optional_methods
from .contracts.environment import Environment
from .contracts.settings import hints_of


def first_mistake(cls: type) -> str | None:
    """Returns what is wrong with a class, if anything. Built-in classes are not read, because that takes time."""
    bodies = {each: class_body(each) for each in cls.__mro__[:-1] if not each.__module__.startswith("coordtui.")}
    nodes = [node for body in bodies.values() for statement in body for node in ast.walk(statement)]
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    used |= {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    for each, body in bodies.items():
        for mistake in (*_mistakes_in_settings(cls, each, body), *_mistakes_in_methods(each, body, used)):
            return mistake
    return next(_missing_methods(cls), None)


def _missing_methods(cls: type) -> Iterator[str]:
    for name in dir(cls):
        method = inspect.getattr_static(cls, name, None)
        ours = inspect.isfunction(method) and str(method.__module__).startswith("coordtui.engine.contracts.")
        if ours and method is not None and method.__code__.co_names == ("NotImplementedError",):
            yield f"{cls.__name__} needs the method {name}()."
    functions = getattr(cls, "functions", ()) if issubclass(cls, Environment) else ()
    if isinstance(functions, str):
        yield f'functions must be a tuple, so it needs a comma: ("{functions}",).'
    for name in functions if isinstance(functions, tuple | list) else ():
        if not hasattr(cls, name):
            yield f'functions names "{name}", which is not a method of {cls.__name__}.'


def class_body(cls: type) -> list[ast.stmt]:
    """Returns the statements of a class, or none if its source cannot be read."""
    try:
        return getattr(ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0], "body", [])
    except (OSError, TypeError, SyntaxError):
        return []


def _mistakes_in_settings(plugin: type, cls: type, body: list[ast.stmt]) -> Iterator[str]:
    fields = attrs.fields_dict(plugin) if attrs.has(plugin) else {}
    for name in inspect.get_annotations(cls):
        hint = hints_of(plugin)[name]
        is_setting = ClassVar not in (hint, get_origin(hint)) and not name.startswith("_")
        if is_setting and (name not in fields or "__attrs_attrs__" not in vars(cls)):
            yield f'"{name}" is not a setting, because {cls.__name__} lacks @attrs.frozen.'
    own = {field.name for field in vars(cls).get("__attrs_attrs__", ()) if not field.inherited}
    for statement in body:  # only the source shows this, because attrs drops the value
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) if name in fields and name not in own:
                yield f'{cls.__name__} gives "{name}" a new default without an annotation, so it would be ignored.'
    if "use" in fields:
        yield 'a setting cannot be named "use", which is the key that names the plugin.'


def _mistakes_in_methods(cls: type, body: list[ast.stmt], used: set[str]) -> Iterator[str]:
    inherited = {name: thing for parent in reversed(cls.__mro__[1:-1]) for name, thing in vars(parent).items()}
    overridable = {name: thing for name, thing in inherited.items() if _is_method(thing) and not name.startswith("_")}
    for name in optional_methods.ARGUMENTS:  # checked only when a scenario needs them, so a plugin may use these names
        overridable.pop(name, None)
    for method in (statement for statement in body if isinstance(statement, ast.FunctionDef)):
        name, own = method.name, vars(cls).get(method.name)
        if name.startswith("_") or not _is_method(own):
            continue
        if name in overridable:
            yield from _mistakes_in_override(f"{cls.__name__}.{name}()", method, own, overridable[name])
        elif name not in used and (near := get_close_matches(name, overridable.keys() - vars(cls).keys(), 1, 0.8)):
            yield f'nothing calls {cls.__name__}.{name}(). Did you mean "{near[0]}"?'


def _mistakes_in_override(who: str, source: ast.FunctionDef, own: Any, inherited: Any) -> Iterator[str]:
    wanted = _signature(inherited)
    try:
        _signature(own).bind(*wanted.parameters)
    except (TypeError, ValueError):
        first = "" if isinstance(inherited, staticmethod) else "self, "
        under = "" if first else ", under @staticmethod"
        yield f"{who} must take ({first}{', '.join(wanted.parameters)}){under}."
    has_result = wanted.return_annotation not in (None, "None", wanted.empty)
    if has_result and not any(isinstance(node, ast.Return | ast.Raise) for node in ast.walk(source)):
        yield f"{who} must give a result, but has no return statement."


def _is_method(thing: object) -> bool:
    return inspect.isfunction(thing) or isinstance(thing, staticmethod)


def _signature(method: Any) -> inspect.Signature:
    """Returns a method's signature as its caller sees it, without `self`."""
    return inspect.signature(method.__get__(object()))
