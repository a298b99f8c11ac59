"""Turns parsed TOML into attrs classes, strictly: no unknown key, and no value bent to fit."""

import math
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import attrs

from ..contracts.settings import Between, Kind, Unsuitable, hints_of
from ..errors import KeyPath, ScenarioError, suggest
from ..files import user_path
from .values import number_in, shown

T = TypeVar("T")
_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text", Path: "a file name"}


def keys_of(cls: type[Any]) -> dict[str, tuple["attrs.Attribute[Any]", Any]]:
    """Returns the field and type behind each key of a table. `from_` is written `from`."""
    hints = hints_of(cls)
    return {field.name.rstrip("_"): (field, hints[field.name]) for field in attrs.fields(cls) if field.init}


@attrs.frozen
class Reader:
    """Reads values as the types that a class's annotations ask for."""

    constant: Callable[[str, KeyPath, bool], Any]
    """Works out an expression of parameters. The flag says that it sizes something."""
    folder: Callable[[KeyPath], Path]
    """The folder of the file that set a key."""

    def table(self, cls: type[T], table: dict[str, Any], path: KeyPath) -> T:
        """Returns an instance of the class, with a field for each key."""
        keys, given = keys_of(cls), {}
        for key, value in table.items():
            if key not in keys:
                raise ScenarioError((*path, key), f'unknown key "{key}".{suggest(key, keys)}')
            field, hint = keys[key]
            if value is not False or hint is bool:
                given[field.alias] = self.value(hint, value, (*path, key))
        for key, (field, _) in keys.items():
            if field.default is attrs.NOTHING and field.alias not in given:
                raise ScenarioError(path, f'"{key}" is missing.')
        try:
            return cls(**given)
        except (ValueError, Unsuitable) as error:  # a plugin's own validators
            raise ScenarioError(path, str(error.args[0])) from error

    def value(self, hint: Any, value: Any, path: KeyPath, sizes: bool = False) -> Any:
        """Returns a value as the type `hint`. `sizes` says that it decides the size of something."""
        origin, arguments = get_origin(hint), get_args(hint)
        if hint is Any:
            return value
        if origin is Annotated:
            result = self.value(arguments[0], value, path, sizes or Kind.SIZE in arguments)
            for limits in arguments[1:]:
                if isinstance(limits, Between) and _fits(float, result) and not limits.low <= result <= limits.high:
                    raise ScenarioError(path, f"must be {limits}, not {result:,.15g}.")
            return result
        if origin in (Union, UnionType):
            options = [option for option in arguments if option is not NoneType]
            fitting = [option for option in options if _fits(option, value)]
            if fitting or len(options) == 1:
                return self.value((fitting or options)[0], value, path, sizes)
        elif isinstance(value, str) and (hint in (int, float) or (origin is list and not _fits(arguments[0], ""))):
            number = number_in(value)
            sizes_here = sizes or Kind.SIZE in get_args((arguments or [None])[0])
            value = self.constant(value, path, sizes_here) if number is None else number
        if hint is int and isinstance(value, float) and value.is_integer():
            value = int(value)
        if not _fits(hint, value):
            raise ScenarioError(path, f"expected {_describe(hint)}, found {shown(value)}.")
        if origin is Literal and value not in arguments:
            raise ScenarioError(path, f'unknown choice "{value}".{suggest(value, arguments)}')
        if origin is list:
            return [self.value(arguments[0], item, (*path, i), sizes) for i, item in enumerate(value)]
        if origin is dict:
            kept = {key: item for key, item in sorted(value.items()) if item is not False or arguments[1] is Any}
            return {key: self.value(arguments[1], item, (*path, key)) for key, item in kept.items()}
        if attrs.has(hint):
            return self.table(hint, value, path)
        if _fits(float, value) and not abs(value) <= (1e308 if isinstance(value, int) else math.inf):
            raise ScenarioError(path, "expected a number that a float can hold.")
        return self.folder(path) / user_path(value) if hint is Path else value


def _fits(hint: Any, value: Any) -> bool:
    origin = get_origin(hint)
    if origin is Annotated:
        return _fits(get_args(hint)[0], value)
    if origin in (Union, UnionType):
        return any(_fits(option, value) for option in get_args(hint))
    if hint in (int, float):
        return isinstance(value, int | hint) and not isinstance(value, bool)
    if origin is Literal or hint is Path:
        return isinstance(value, str)
    return hint is Any or isinstance(value, dict if attrs.has(hint) else origin or hint)


def _describe(hint: Any) -> str:
    origin = get_origin(hint)
    if origin is Annotated:
        return _describe(get_args(hint)[0])
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_describe(option) for option in get_args(hint) if option is not NoneType))
    if origin is Literal:
        return "one of " + ", ".join(get_args(hint))
    return "a list" if origin is list else _NAMES.get(hint, "a table")
