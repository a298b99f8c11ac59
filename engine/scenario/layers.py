"""Overlays: how they merge, and which of them set a key."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import toml_rs  # not where it is used: it crashes if the thread that imported it has ended
from attrs import frozen

from ..errors import InputError, KeyPath, ScenarioError
from .metadata_keys import table_without_metadata, without_metadata
from .ranges import SPACINGS, is_range
from .values import MAX_NESTING

T = TypeVar("T")
Document = dict[str, Any]
RULE_TABLES = ("definitions", "agents", "states", "observations", "transition", "reward", "learner", "metrics", "view")
_QUOTED = re.compile(r"""(['"])(.*?)\1""")
_DOMAIN_KEYS = {"values", "from", "to", "step", "real"}


@frozen
class Source:
    """A file, or something that stands for one, such as the command line."""

    name: str
    text: str | None = None
    folder: Path = Path()

    def position(self, path: KeyPath, near: str) -> tuple[int, int]:
        """Returns the line and column of a key, or of the text `near` inside its value. Zeros if unknown."""
        text = self.text or ""
        try:
            node: Any = toml_rs.load_with_metadata(text, toml_version="1.1.0").meta["nodes"]
        except toml_rs.TOMLDecodeError:
            return 0, 0
        if not near and (heading := _heading(text, path)):
            return text.count("\n", 0, heading.end()) + 1, len(heading[0]) + 1
        row = None
        for key in path:
            inside: Any = node["value"] if _is_placed(node) else node
            children = dict(enumerate(inside)) if isinstance(inside, list) else inside
            if not isinstance(children, dict) or key not in children:
                row = key if isinstance(key, int) and isinstance(inside, str) else None
                break
            node = children[key]
        node = next(_placed(node), None)  # a table has no place of its own, and toml_rs gives a date none
        if node is None:
            return 0, 0
        part = "key" if "key_line" in node and not near and row is None else "value"
        line, column = (at if isinstance(at, int) else at[0] for at in (node[f"{part}_line"], node[f"{part}_col"]))
        before = text.split("\n")[line - 1].encode()[: column - 1].decode(errors="ignore")
        before += node["value_raw"][: _offset(node["value_raw"], near, row)]
        return line + before.count("\n"), len(before.rpartition("\n")[2]) + 1


def _heading(text: str, path: KeyPath) -> re.Match[str] | None:
    """Returns the start of the line, up to its last key, that is the heading of a table."""
    keys = [re.escape(str(key)) for key in path]
    outer = "".join(rf"{key}\." for key in keys[:-1])
    return re.search(rf"^[ \t]*\[{outer}(?={keys[-1]}\])", text, re.MULTILINE) if keys else None


def _offset(written: str, near: str, row: int | None) -> int:
    """Returns where a row of a map starts in a value as it is written, or else where the text `near` does."""
    first_row = re.match(r"['\"]{3}\s*", written)
    if row is None or first_row is None:
        return max(written.find(near), 0)
    return first_row.end() + sum(map(len, written[first_row.end() :].splitlines(keepends=True)[:row]))


def _placed(node: Any) -> Iterator[Any]:
    """Yields the parser's nodes that have a line and a column."""
    if _is_placed(node):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _placed(child)


def _is_placed(node: Any) -> bool:
    return isinstance(node, dict) and isinstance(node.get("value_raw"), str)


@frozen(eq=False)
class Layer:
    """One overlay: a file, a condition, a point of the sweep, or a setting."""

    document: Document
    source: Source
    prefix: KeyPath = ()
    """Where in its source the document stands, such as `("conditions", "sound")`."""
    implied: KeyPath = ()
    """The document's first keys, if the source leaves them out, as a phase does with `experiment` before `trials`."""

    def __attrs_post_init__(self) -> None:
        level: list[Any] = [self.document]
        for _ in range(MAX_NESTING):
            inside = (node.values() if isinstance(node, dict) else node for node in level)
            if not (level := [child for node in inside for child in node if isinstance(child, dict | list)]):
                return
        raise InputError(f"{self.source.name[:200]}: tables and lists can be nested at most {MAX_NESTING} deep.")

    @cached_property
    def without_metadata(self) -> Document:
        """Its document without labels, descriptions and the like, as far as it can tell them without other layers."""
        return without_metadata(self.document)

    @cached_property
    def has_metadata(self) -> bool:
        return self.without_metadata != self.document

    @cached_property
    def parameters(self) -> Document:
        """The values that it gives to parameters, without the rest of their declarations."""
        return _without_declarations(table) if isinstance(table := self.document.get("parameters"), dict) else {}

    @cached_property
    def names(self) -> set[str]:
        """Every name in its texts."""
        return _names_in([self.without_metadata, self.document.get("metrics")])

    @cached_property
    def names_in_rules(self) -> set[str]:
        return _names_in([self.document.get(key) for key in RULE_TABLES])

    def depth(self, path: KeyPath) -> int:
        """Returns how many of a path's keys this layer has."""
        node: Any = self.document
        for depth, key in enumerate(path):
            if not isinstance(node, dict):
                return len(path) if isinstance(node, list) else depth
            if key not in node:
                return depth
            node = node[key]
        return len(path)


@frozen
class Layers:
    """Overlays, from the first applied to the last."""

    layers: tuple[Layer, ...]

    def over(self, *layers: Layer) -> "Layers":
        return Layers((*self.layers, *layers))

    def merged(self) -> Document:
        """Returns the layers as one document without metadata, in which a parameter is just its value.

        Do not change it.
        """
        document = {key: table for key in self._stating if (table := self.table(key)) is not None}
        if isinstance(document.get("parameters"), dict):
            document["parameters"] = _without_declarations(document["parameters"])
        return document

    def table(self, key: str) -> Any:
        """Returns one top-level key, merged and without metadata, or None if no layer has it.

        Cells in which the same layers state a key usually get the very same table. Do not change it.
        """
        return _merged_table(key, self._stating.get(key, ()))

    def derived(self, key: str, function: Callable[[Any], T]) -> T:
        """Returns `function(self.table(key))`, which is worked out once for all the cells that share the table."""
        found: T = _derived(function, key, self._stating.get(key, ()))
        return found

    def quoted(self) -> set[str]:
        """Returns the words that the merged document mentions in quotes."""
        keys = (key for key in self._stating if key not in ("title", "description"))
        return set().union(*(self.derived(key, quoted_in) for key in keys))

    @cached_property
    def _stating(self) -> dict[str, tuple[Layer, ...]]:
        """For each top-level key, the layers that have it."""
        stating: dict[str, tuple[Layer, ...]] = {}
        for layer in self.layers:
            for key in layer.document:
                stating[key] = (*stating.get(key, ()), layer)
        return stating

    def setter(self, path: KeyPath) -> Layer:
        """Returns the last layer that has the most of a path. If none has any of it, the last file."""
        deepest = max(reversed(self.layers), key=lambda layer: layer.depth(path))
        if deepest.depth(path):
            return deepest
        return next((layer for layer in reversed(self.layers) if layer.source.text is not None), deepest)

    def locate(self, error: ScenarioError) -> ScenarioError:
        """Gives an error the file, line and column of the layer that set its key."""
        if not error.file:
            layer = self.setter(error.path)
            error.file = layer.source.name
            if layer.source.text and layer.depth(error.path):
                written = (*layer.prefix, *error.path[len(layer.implied) :])
                error.line, error.column = layer.source.position(written, error.near)
        return error


@lru_cache(maxsize=512)
def _merged_table(key: str, layers: tuple[Layer, ...]) -> Any:
    table = None
    for layer in layers:
        if key == "metrics":  # a plugin that an earlier layer names may have a setting called `label`
            stated = table_without_metadata(key, layer.document[key], table)
        else:
            stated = layer.without_metadata.get(key, {})
        if stated != {} or layer.document[key] == {}:
            table = merge(table, stated, (key,))
    return table


@lru_cache(maxsize=512)
def _derived(function: Callable[[Any], Any], key: str, layers: tuple[Layer, ...]) -> Any:
    return function(_merged_table(key, layers))


def _without_declarations(parameters: Document) -> Document:
    declared = {name: v if isinstance(v, dict) else {"value": v} for name, v in parameters.items()}
    return {name: table["value"] for name, table in declared.items() if "value" in table}


def merge(under: Any, over: Any, path: KeyPath = ()) -> Any:
    """Returns one value laid over another. Tables merge key by key. Anything else, and a domain, is replaced."""
    if holds_domain(path) and isinstance(over, list):
        over = {"values": over}
    if _holds_parameter(path) and under is not None and isinstance(under, dict) != isinstance(over, dict):
        under, over = (each if isinstance(each, dict) else {"value": each} for each in (under, over))
    if not isinstance(over, dict):
        return over
    under = under if isinstance(under, dict) else {}
    stated = {key for key, value in over.items() if value is not False}
    if holds_domain(path) and (stated & {"values", "real"} or stated >= {"from", "to"}):
        under = {key: value for key, value in under.items() if key not in _DOMAIN_KEYS}
    if path[:1] == ("sweep",) and is_range(under) and stated & {*SPACINGS}:
        under = {} if stated >= {"from", "to"} else {key: under[key] for key in under if key not in SPACINGS}
    if len(path) == 2 and path[0] == "agents" and stated & {"count", "grid"}:
        under = {key: value for key, value in under.items() if key not in ("count", "grid")}
    if path[:1] == ("transition",) and len(path) == 2 and stated:  # either set or add
        under = {}
    if len(path) == 3 and path[::2] == ("agents", "network") and _is_another_network(under, over):
        under = {}
    if len(path) == 2 and path[0] == "metrics" and _is_another_metric(under, over):
        under = {}
    return under | {key: merge(under.get(key), value, (*path, key)) for key, value in over.items()}


def holds_domain(path: KeyPath) -> bool:
    """Whether the key is a state, an action part or a sensor."""
    match path:
        case ("states", _) | ("agents", _, "actions", _) | ("observations", _, "sensors", _):
            return True
    return False


def _holds_parameter(path: KeyPath) -> bool:
    match path:
        case ("parameters", _) | ("conditions", _, "parameters", _):
            return True
    return False


def _is_another_network(under: Document, over: Document) -> bool:
    return over.get("use", under.get("use")) != under.get("use") or ("file" in over and "file" not in under)


def _is_another_metric(under: Document, over: Document) -> bool:
    return over.get("use", under.get("use")) != under.get("use") or (
        "use" not in under and len({*over} - {"every"}) == 1
    )


def nest(path: KeyPath, value: Any) -> Any:
    """Returns the document that sets one key."""
    for key in reversed(path):
        value = {key: value}
    return value


def texts(value: Any) -> list[str]:
    """Returns every string in a document."""
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in texts(item)]
    return [value] if isinstance(value, str) else []


def quoted_in(value: Any) -> set[str]:
    """Returns the words that the strings of a document mention in quotes."""
    return {word for text in texts(value) for _, word in _QUOTED.findall(text)}


def _names_in(value: Any) -> set[str]:
    return {name for text in texts(value) for name in re.findall(r"\w+", text)}
