"""Reads a value in the same way wherever it comes from: a file, the command line, the form, Python or NumPy.

`parse_value` and `toml_value` give a value the types that TOML has. `read_like` then makes it the kind of thing that
its parameter already is.
"""

import datetime
import numbers
import os
import re
from collections.abc import Hashable, Iterable, Mapping, Set
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import tomli

from ..errors import InputError

Kind = Literal["a number", "true or false", "a word", "a list"]
MAX_NESTING = 32
_FLAGS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}
_TEXT_SETTINGS = (("title",), ("description",), ("experiment", "start_from"))
_DATE = re.compile(r"(?:19|20)\d\d([-/])\d\d?\1\d\d?|\d\d?([-/])\d\d?\2(?:19|20)\d\d")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'|.""", re.DOTALL)


class Spelt:
    """A number that remembers how it was typed, such as `007`, in case it turns out to be a word."""

    text: str


class _SpeltInt(Spelt, int):
    pass


class _SpeltFloat(Spelt, float):
    pass


def number_in(text: str) -> int | float | None:
    """Returns the number that text spells, such as `.5`, `010`, `1e3` or `1_000`, or None if it spells none."""
    text = text.replace("\N{MINUS SIGN}", "-")
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return None


def parse_value(text: str) -> Any:
    """Returns a value as it is typed on the command line or in the form: a number, TOML, or else bare text."""
    if "\n" in text.strip() and not text.lstrip().startswith(("[", "{", '"', "'")):
        return text  # a map, whose spaces are cells and whose # starts no comment
    text = text.strip()
    if quoted := re.fullmatch("[“‘]([^“”‘’]*)[”’]", text):  # as a word processor writes quotes
        return quoted[1]
    try:
        (value,) = tomli.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        value = _numbers_in(text)
    if value is None or isinstance(value, datetime.date | datetime.time):
        return text
    if kind_of(value) == "a number" and str(value) != text:
        value = _SpeltInt(value) if isinstance(value, int) else _SpeltFloat(value)
        value.text = text
    return value


def _numbers_in(text: str) -> Any:
    """Reads a number, or lists or a table of numbers, in spellings that TOML lacks. Returns None for any other text."""
    if re.fullmatch(r"\{[^{}]*=[^{}]*\}", text):  # a range, such as {from=.1,to=.5,count=3}
        pairs = [item.partition("=") for item in _split(text[1:-1])]
        table = {key.strip(): parse_value(value) for key, _, value in pairs}
        return None if any(isinstance(value, str) for value in table.values()) else table
    if not (text.startswith("[") and text.endswith("]")) or text.startswith("[" * MAX_NESTING):
        return number_in(text)
    items = [_numbers_in(item) for item in _split(text[1:-1])]
    return None if None in items else items


def parse_values(text: str) -> list[Any]:
    """Returns `A,B,C` as it is typed on the command line or in the form."""
    return [parse_value(item) for item in _split(text)]


def _split(text: str) -> list[str]:
    """Returns the items between those commas that are outside brackets and quotes. A last comma is ignored."""
    items: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(text):
        if token in "([{":
            depth += 1
        elif token in ")]}":
            depth -= 1
        if token == "," and depth == 0:
            items.append([])
        else:
            items[-1].append(token)
    texts = ["".join(item).strip() for item in items]
    return texts if texts[-1] else texts[:-1]


def parse_settings(texts: Iterable[str], origin: str) -> dict[str, Any]:
    """Returns `KEY=VALUE` texts as a table, in the order in which they apply. The last value of a key wins."""
    settings: dict[str, Any] = {}
    for key, value in _pairs(texts, origin, "KEY=VALUE"):
        settings.pop(key, None)
        settings[key] = parse_value(value)
    return settings


def parse_sweep(texts: Iterable[str], origin: str) -> dict[str, list[Any]]:
    """Returns `KEY=A,B,C` texts as a table. The lists of one key add up."""
    sweep: dict[str, list[Any]] = {}
    for key, values in _pairs(texts, origin, "KEY=A,B,C"):
        sweep.setdefault(key, []).extend(parse_values(values))
    return sweep


def _pairs(texts: Iterable[str], origin: str, form: str) -> Iterable[tuple[str, str]]:
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{origin} {text.strip()}: write it as {form}.")
        yield key.strip(), value


def toml_value(value: Any, depth: int = 0) -> Any:
    """Returns a value from Python or NumPy in the types that TOML gives. Tuples, ranges and arrays become lists."""
    if depth > MAX_NESTING:
        raise InputError(f"tables and lists can be nested at most {MAX_NESTING} deep.")
    match value:
        case bool() | np.bool_():
            return bool(value)
        case str():
            return str.__str__(value)  # its characters, even for the member of an Enum
        case numbers.Integral():
            return int(value)
        case np.floating():
            return float(str(value))  # so that a float32 of 0.1 is 0.1
        case numbers.Real() | Decimal():
            return float(value)
        case os.PathLike():
            return os.fspath(value)
        case np.ndarray() if value.ndim == 0:
            return toml_value(value[()], depth + 1)
        case Mapping():
            return {str(key): toml_value(item, depth + 1) for key, item in value.items()}
        case Set():
            return sorted((toml_value(item, depth + 1) for item in value), key=lambda item: (kind_of(item) or "", item))
        case Iterable() if not isinstance(value, bytes):
            return [toml_value(item, depth + 1) for item in value]
    return value


def kind_of(value: Any) -> Kind | None:
    """Returns what kind of parameter has this value, or None if no parameter can."""
    if isinstance(value, bool):
        return "true or false"
    if isinstance(value, int | float):
        return "a number"
    if isinstance(value, list | np.ndarray):
        return "a list"
    return "a word" if isinstance(value, str) else None


def item_of(example: Any) -> Any:
    """Returns an item that stands for all those of a list, or None if they are not of one kind."""
    if isinstance(example, list) and len({kind_of(item) for item in example}) == 1:
        return example[0] if not isinstance(example[0], list) else [item for row in example for item in row]
    return None


def read_like(given: Any, example: Any) -> Any:
    """Returns `given` as the same kind of thing as `example`, or raises `InputError`.

    An example of None accepts anything. Text that may be an expression is left as it is, for the caller to work out.
    """
    kind = kind_of(example)
    if kind == "a word" and isinstance(given, Spelt):
        return given.text
    if kind == "a list" and isinstance(given, list):
        item = item_of(example)
        return [read_like(each, item) for each in given]
    value = toml_value(given)
    match kind, value:
        case None, _:
            return value
        case "a word", bool():
            return str(value).lower()
        case "a word", str() | int() | float() | datetime.date() | datetime.time():
            return str(value)
        case "a list", list():
            return read_like(value, example)
        case "a list", str():
            return value if (parsed := _numbers_in(value.strip())) is None else read_like(parsed, example)
        case "a number", bool():
            return int(value)
        case "a number", int() | float():
            return value
        case "true or false", int() | float() if value in (0, 1):
            return bool(value)
        case "a number" | "true or false", str() if not _DATE.fullmatch(value.strip()):
            parsed = number_in(value)
            if parsed is None and (kind == "true or false" or value.lower() in ("true", "false")):
                parsed = _FLAGS.get(value.strip().lower())
            return value if parsed is None else read_like(parsed, example)
    raise InputError(f"expected {kind}, found {shown(value)}.")


def read_setting(given: Any, path: tuple[str | int, ...]) -> Any:
    """Returns the value for a key that is not a parameter, in its usual spelling. Its type is checked later."""
    if path in _TEXT_SETTINGS and given is not False:
        return read_like(given, "")
    value = toml_value(given)
    if not isinstance(value, str) or path[-1] == "use":
        return value
    if _DATE.fullmatch(value) and path[0] != "environment" and path[-1] != "start":
        raise InputError(f"expected a number or an expression, found the date {value}.")
    if value.lower() in ("true", "false") and not value.islower():
        return value.lower() == "true"
    return read_like(value, 0) if path[0] == "experiment" or "learner" in path[:-1] else value


def canonical(value: Any) -> Hashable:
    """Returns a key that equal values share, such as 0 and 0.0. False removes a setting, so it is not 0."""
    if isinstance(value, dict):
        return frozenset((key, canonical(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(canonical, value))
    return (kind_of(value), value) if kind_of(value) else repr(value)


def shown(value: Any) -> str:
    """Returns a value as an error message names it."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a table"
    return f'"{value}"' if isinstance(value, str) else str(value).lower()
