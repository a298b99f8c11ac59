"""Which overlays make up each cell: conditions, the sweep, and settings from the command line."""

import re
from itertools import product
from math import prod
from typing import Any

import tomli

from ..errors import InputError, KeyPath, ScenarioError, suggest
from .files import key_path
from .layers import Document, Layer, Layers, Source, nest, texts
from .model import Scenario
from .reading import keys_of

MAX_CELLS = 100_000


def parse_value(text: str) -> Any:
    """A value as typed on the command line: TOML, or else bare text."""
    try:
        (value,) = tomli.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return text.strip()
    return value


def parse_values(text: str) -> list[Any]:
    """`A,B,C` as typed on the command line."""
    values = parse_value(f"[{text}]")
    return values if isinstance(values, list) else [parse_value(item) for item in re.split(r",(?![^()]*\))", text)]


def condition_names(files: Layers) -> list[str]:
    """In the order of the file, which is the order to show them in."""
    conditions = files.merged().get("conditions") or {}
    if not isinstance(conditions, dict):
        raise ScenarioError(("conditions",), "expected a table for each condition.")
    for name, table in conditions.items():
        if table is not False and not isinstance(table, dict):
            raise ScenarioError(("conditions", name), "a condition is a table.")
    return [name for name, table in conditions.items() if table is not False]


def condition_layers(files: Layers, name: str, chain: tuple[str, ...] = ()) -> list[Layer]:
    """The conditions that it is `like`, each only once, then its own overlay from each file that has one."""
    known, path, layers = condition_names(files), ("conditions", name), []
    like = files.merged()["conditions"][name].get("like") or []
    for other in like if isinstance(like, list) else [like]:
        if other not in known:
            raise ScenarioError((*path, "like"), f'unknown condition "{other}".{suggest(str(other), known)}')
        if other in (*chain, name) or len(chain) > 32:
            raise ScenarioError(
                (*path, "like"), f"these are like each other in a cycle: {' -> '.join((*chain, name, other))}."
            )
        layers += condition_layers(files, other, (*chain, name))
        if len(layers) > 1000:
            raise ScenarioError((*path, "like"), "this applies more than 1,000 overlays.")
    own: list[Layer] = []
    for file in files.layers:
        conditions = file.document.get("conditions", {})
        table = conditions and conditions.get(name, {})
        if not isinstance(table, dict):
            own.clear()
        elif refused := {"extends", "conditions"} & set(table):
            raise ScenarioError((*path, min(refused)), "a condition cannot set this.")
        elif table:
            own.append(
                Layer({key: value for key, value in table.items() if key != "like"}, file.source, (*file.prefix, *path))
            )
    return list({(layer.source, layer.prefix): layer for layer in layers + own}.values())


def setting_path(key: str, parameters: set[str]) -> KeyPath:
    """A key is a parameter's name or a dotted path."""
    path = key_path(key)
    if path and path[0] in parameters and len(path) == 1:
        return ("parameters", *path)
    if not path or path[0] not in keys_of(Scenario) or path[0] in ("extends", "conditions"):
        hint = f'{suggest(key, parameters)} For a setting, write its path, such as "learner.{key}".'
        raise InputError(f'"{key}" is not a parameter, or a path into the scenario.{hint}')
    return path


def setting_layer(key: str, value: Any, parameters: set[str], origin: str) -> Layer:
    return Layer(nest(setting_path(key, parameters), value), Source(origin))


def sweep_axes(table: Any, prefix: str = "") -> dict[str, Any]:
    """`learner.alpha = […]` may be written with or without quotes."""
    if not isinstance(table, dict):
        return {prefix[:-1]: table} if table is not False else {}
    return {key: v for name, inner in table.items() for key, v in sweep_axes(inner, f"{prefix}{name}.").items()}


def combinations(axes: Document, overridden: set[KeyPath], parameters: set[str]) -> list[dict[str, Any]]:
    """Crosses the axes. Keys joined by commas move together. A key that a later overlay sets is not swept."""
    crossed, swept = [], set[KeyPath]()
    for axis, values in sorted(axes.items()):
        keys = [key.strip() for key in axis.split(",")]
        try:
            paths = [setting_path(key, parameters) for key in keys]
            if not isinstance(values, list) or not values:
                raise InputError("give a list of at least one value.")
            rows = [[value] for value in values] if len(keys) == 1 else values
            if not all(isinstance(row, list) and len(row) == len(keys) for row in rows):
                raise InputError(f"each value is a list of {len(keys)}, one for each key.")
            if swept & set(paths):
                raise InputError("this is swept twice.")
        except InputError as error:
            raise ScenarioError(("sweep", axis), str(error)) from None
        swept |= set(paths) - overridden
        kept = [{k: v for k, path, v in zip(keys, paths, row, strict=True) if path not in overridden} for row in rows]
        crossed.append(list({repr(row): row for row in kept}.values()))
    if prod(map(len, crossed)) > MAX_CELLS:
        raise ScenarioError(("sweep",), f"a sweep has at most {MAX_CELLS:,} cells.")
    return [{key: value for part in parts for key, value in part.items()} for parts in product(*crossed)]


def check_parameters_used(layers: Layers, everything: Layers) -> None:
    """An overlay that misspells a parameter would otherwise add a new one, and change nothing."""
    known: set[str] = set()
    for layer in layers.layers:
        stated = layer.document.get("parameters")
        names = set(stated) if isinstance(stated, dict) else set()
        for name in sorted(names - known) if known else ():
            written = [text for each in (*everything.layers, *layers.layers) for text in texts(each.document)]
            if not any(re.search(rf"\b{re.escape(name)}\b", text) for text in written):
                raise ScenarioError(("parameters", name), f'nothing uses "{name}".{suggest(name, known)}')
        known |= names
