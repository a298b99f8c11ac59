"""Which overlays make up each cell: conditions, the sweep, and settings from the command line."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, Literal

from attrs import frozen

from ..errors import InputError, KeyPath, ScenarioError, suggest
from . import values
from .files import key_path
from .layers import Document, Layer, Layers, Source, holds_domain, nest
from .metadata_keys import OVERLAY_METADATA_KEYS
from .model import Scenario
from .parameters import Declaration
from .ranges import MAX_CELLS, is_range, range_values
from .reading import keys_of

MAX_LIKE_DEPTH = 32
MAX_OVERLAYS = 1000
Kind = Literal["conditions", "phases"]


def overlay_names(files: Layers, kind: Kind) -> list[str]:
    """Returns the conditions or the phases in the order of the file, which is the order to show them in."""
    tables = files.table(kind) or {}
    if not isinstance(tables, dict):
        raise ScenarioError((kind,), f"expected a table for each {kind[:-1]}, such as [{kind}.NAME].")
    for name, table in tables.items():
        if table is not False and not isinstance(table, dict):
            raise ScenarioError((kind, name), f"a {kind[:-1]} is a table.")
    return [name for name, table in tables.items() if table is not False]


def overlay_layers(files: Layers, kind: Kind, name: str) -> list[Layer]:
    """Returns a condition's or a phase's overlays: first of those that it is `like`, each once, and then its own."""
    tables, one = files.table(kind), kind[:-1]
    applied: dict[str, list[Layer]] = {}

    def apply(name: str, chain: tuple[str, ...]) -> None:
        path, like = (kind, name, "like"), tables[name].get("like") or []
        for other in like if isinstance(like, list) else [like]:
            if not isinstance(other, str) or tables.get(other, False) is False:
                raise ScenarioError(path, f'unknown {one} "{other}".{suggest(str(other), overlay_names(files, kind))}')
            if other in chain:
                raise ScenarioError(path, f"these are like each other in a cycle: {' -> '.join((*chain, other))}.")
            if len(chain) > MAX_LIKE_DEPTH + 1 or len(applied) > MAX_OVERLAYS:
                limits = f"{MAX_OVERLAYS:,} others, in chains of at most {MAX_LIKE_DEPTH}"
                raise ScenarioError(path, f"a {one} can be like at most {limits}.")
            if other not in applied:
                apply(other, (*chain, other))
        applied[name] = _own_layers(files, kind, name)

    apply(name, (name,))
    return [layer for layers in applied.values() for layer in layers]


def _own_layers(files: Layers, kind: Kind, name: str) -> list[Layer]:
    """Returns a condition's or a phase's table from each layer that has one, since the last that removed it."""
    path = (kind, name)
    own: list[Layer] = []
    for file in files.layers:
        tables = file.document.get(kind, {})
        table = tables.get(name, {}) if isinstance(tables, dict) else False
        if not isinstance(table, dict):
            own.clear()
        elif refused := {"extends", "conditions"} & set(table):
            raise ScenarioError((*path, min(refused)), f"a {kind[:-1]} cannot set this.")
        elif table:
            overlay = {key: value for key, value in table.items() if key not in ("like", *OVERLAY_METADATA_KEYS)}
            own.append(Layer(overlay, file.source, (*file.prefix, *path)))
    return own


def setting_path(key: str, parameters: Collection[str]) -> KeyPath:
    """Returns the path that a key means. A key is a parameter's name or a dotted path."""
    path = key_path(key)
    if path and path[0] in parameters and len(path) == 1:
        return ("parameters", *path)
    if path[:1] == ("parameters",) and path[2:] == ("value",):
        return path[:2]
    if not path or path[0] not in keys_of(Scenario) or path[0] in ("extends", "conditions"):
        if key == "phase":
            raise InputError('"phase" is not a parameter. To choose a phase, use --phase.')
        hint = f'{suggest(key, parameters)} For a setting, write its path, such as "learner.{key}".'
        raise InputError(f'"{key}" is not a parameter, or a path into the scenario.{hint}')
    return path


def read_value(given: Any, path: KeyPath, parameters: Mapping[str, Declaration]) -> Any:
    """Returns a value that is set or swept, as the kind of thing that its key takes."""
    if path[0] == "phases" and len(path) > 2:  # as the same key outside a phase
        path = ("experiment", path[2]) if path[2:] in (("trials",), ("until",)) else path[2:]
    if len(path) == 2 and path[0] == "parameters" and not isinstance(given, Mapping):
        return values.read_like(given, parameters[str(path[1])].example if path[1] in parameters else None)
    return values.read_setting(given, path)


def setting_layers(settings: Mapping[str, Any], parameters: Mapping[str, Declaration]) -> list[Layer]:
    """Returns a layer for each key that is set. If two keys are spellings of one path, the later wins."""
    latest: dict[KeyPath, str] = {}
    for key in settings:
        path = setting_path(key, parameters)
        latest.pop(path, None)
        latest[path] = key
    layers = []
    for path, key in latest.items():
        try:
            layers.append(Layer(nest(path, read_value(settings[key], path, parameters)), Source(f"--set {key}")))
        except InputError as error:
            raise InputError(f"--set {key}: {error}") from None
    return layers


@frozen
class Fixed:
    """What later overlays set, and so is not swept."""

    keys: set[KeyPath]
    replaced: set[KeyPath]
    """The paths of values other than tables. Such a value replaces everything below it too."""

    @staticmethod
    def by(settings: Mapping[str, Any], layers: list[Layer], parameters: Collection[str]) -> "Fixed":
        keys = {setting_path(key, parameters) for key in settings}
        return Fixed(keys, {path for layer in layers for path, _ in leaves(layer.document)})

    def covers(self, path: KeyPath) -> bool:
        return path in self.keys or any(path[: end + 1] in self.replaced for end in range(len(path)))


def leaves(table: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yields the path and value of everything in a document that is not a table."""
    if isinstance(table, dict):
        for key, inner in table.items():
            yield from leaves(inner, (*path, key))
    else:
        yield path, table


def axis_keys(axis: str) -> list[str]:
    """Returns the keys of an axis. Keys that are joined by commas move together."""
    return [key.strip() for key in axis.split(",")]


def asked_axes(sweep: Mapping[str, Any], parameters: Collection[str]) -> dict[str, list[Any]]:
    """Returns a sweep from Python or the command line, as lists. The lists of two spellings of one key add up."""
    axes: dict[str, list[Any]] = {}
    spellings: dict[tuple[KeyPath, ...], str] = {}
    for axis, given in sweep.items():
        listed = given if isinstance(given, list) else values.toml_value(given)
        if (isinstance(listed, dict) and not is_range(listed)) or (isinstance(listed, str) and "," in listed):
            raise ScenarioError(("sweep", axis), f"give a list of values or a range, not {values.shown(listed)}.")
        first = spellings.setdefault(tuple(setting_path(key, parameters) for key in axis_keys(axis)), axis)
        axes.setdefault(first, []).extend(listed if isinstance(listed, list) else [listed])
    return sweep_axes(axes)


def sweep_axes(table: Any, at: KeyPath = ("sweep",)) -> dict[str, Any]:
    """Returns a `[sweep]` table by dotted key, since `learner.alpha = […]` may be written with or without quotes."""
    return {".".join(map(str, path)): listed for path, listed in sweep_lists(table, at) if listed is not False}


def sweep_lists(table: Any, at: KeyPath = ("sweep",), path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yields the path and the values of each axis of a `[sweep]` table, with its ranges written out."""
    if isinstance(table, dict) and not (path and is_range(table)):
        for key, inner in table.items():
            yield from sweep_lists(inner, at, (*path, key))
        return
    try:
        yield path, _written_out(".".join(map(str, path)), [table] if is_range(table) else table)
    except InputError as error:
        raise ScenarioError((*at, *path), str(error)) from None


def _written_out(axis: str, listed: Any) -> Any:
    """Returns a list with each range in it replaced by its values. A domain has `from` and `to` too, and is a value."""
    if not isinstance(listed, list) or not any(map(is_range, listed)):
        return listed
    keys = axis_keys(axis)
    path = key_path(keys[0])
    if len(keys) == 1 and holds_domain(path[2:] if path[:1] == ("phases",) else path):
        return listed
    found: list[Any] = []
    for item in listed:
        found += range_values(values.toml_value(item), len(keys)) if is_range(item) else [item]
        if len(found) > MAX_CELLS:
            raise InputError(f"a sweep has at most {MAX_CELLS:,} cells.")
    return found


def combinations(axes: Document, fixed: Fixed, parameters: Mapping[str, Declaration]) -> list[dict[str, Any]]:
    """Crosses the axes. Equal values make one cell. A key that a later overlay sets is not swept."""
    crossed, swept = [], set[KeyPath]()
    for axis, listed in sorted(axes.items()):
        try:
            paths = {key: setting_path(key, parameters) for key in axis_keys(axis)}
            if swept & set(paths.values()) or len(set(paths.values())) < len(axis_keys(axis)):
                raise InputError("this is swept twice.")
            free = {key: path for key, path in paths.items() if not fixed.covers(path)}
            rows = [
                {key: read_value(row[key], path, parameters) for key, path in free.items()}
                for row in _rows(list(paths), listed)
            ]
        except InputError as error:
            raise ScenarioError(("sweep", axis), str(error)) from None
        swept |= set(free.values())
        distinct: dict[Hashable, dict[str, Any]] = {}
        for row in rows:
            distinct.setdefault(values.canonical(row), row)
        crossed.append(list(distinct.values()))
    check_size(prod(map(len, crossed)))
    return [{key: value for part in parts for key, value in part.items()} for parts in product(*crossed)]


def _rows(keys: list[str], listed: Any) -> list[dict[str, Any]]:
    """Returns each point of an axis, as a value for each of its keys."""
    if not isinstance(listed, list) or not listed:
        raise InputError("give a list of at least one value, or a range such as { from = 0, to = 1, count = 5 }.")
    if len(keys) == 1:
        return [{keys[0]: value} for value in listed]
    rows = [row if isinstance(row, list) else values.toml_value(row) for row in listed]
    if not all(isinstance(row, list) and len(row) == len(keys) for row in rows):
        raise InputError(f"each value is a list of {len(keys)}, one for each key.")
    return [dict(zip(keys, row, strict=True)) for row in rows]


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise ScenarioError(("sweep",), f"a sweep has at most {MAX_CELLS:,} cells.")


def check_parameters_used(layers: Layers, everything: Layers) -> None:
    """Refuses a new parameter that nothing uses, since an overlay that misspells one would change nothing."""
    known: set[str] = set()
    for layer in layers.layers:
        for name in sorted(set(layer.parameters) - known) if known else ():
            if not any(name in each.names for each in (*everything.layers, *layers.layers)):
                raise ScenarioError(("parameters", name), f'nothing uses "{name}".{suggest(name, known)}')
        known |= set(layer.parameters)
