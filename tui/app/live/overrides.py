"""The latest change to a key wins, whether it was made in the file, as a setting or as a sweep."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from attrs import evolve

from coordtui.engine import InputError, KeyPath, Study
from coordtui.engine.scenario import Document, axis_keys, key_path, read_layer, with_ancestors

from .request import Request


def latest(request: Request, earlier: Request, study: Study) -> Request:
    """Returns a request without those of the `earlier` one's overrides that a later change has overtaken.

    `study` is what the earlier request loaded, so its files are as they were then.
    """
    try:
        old, new = study.files.merged(), with_ancestors(read_layer(request.path)).merged()
    except InputError:  # loading it will say what is wrong
        return request
    parameters = {name for document in (old, new) for name in _table(document, "parameters")}
    parameters |= {name for cell in study.cells for name in cell.scenario.parameters}
    removed = {name for name in _table(old, "conditions") if _table(new, "conditions").get(name, False) is False}
    conditions = tuple(name for name in request.conditions if name not in removed)
    edited = [key for path in differences(old, new) for key in _keys_decided(path, conditions, parameters)]

    def paths(keys: Iterable[str]) -> list[KeyPath]:
        return [_path(key, parameters) for axis in keys for key in axis_keys(axis)]

    new_settings, new_axes = _changed(request.settings, earlier.settings), _changed(request.sweep, earlier.sweep)
    for key in request.settings.keys() - new_settings:
        path = _path(key, parameters)
        if path[-2:] == ("learner", "use") and _overlaps([path], edited):
            edited.append(path[:-1])  # the other settings were for the learner that has been replaced
    settings = {
        key: value
        for key, value in request.settings.items()
        if key in new_settings or not _overlaps([_path(key, parameters)], edited + paths(new_axes))
    }
    sweep = {
        axis: values
        for axis, values in request.sweep.items()
        if axis in new_axes or not _overlaps(paths([axis]), edited + [_path(key, parameters) for key in new_settings])
    }
    return evolve(request, conditions=conditions, settings=settings, sweep=sweep)


def against_conditions(request: Request, study: Study) -> str:
    """Returns in brief the settings that change what sets the conditions apart, which outdates their descriptions."""
    parameters = {name for cell in study.cells for name in cell.scenario.parameters}
    stated = differences({}, {"conditions": _table(study.files.merged(), "conditions")})
    theirs = [key for path in stated for key in _keys_decided(path, (), parameters)]
    settings = {key: value for key, value in request.settings.items() if _overlaps([_path(key, parameters)], theirs)}
    return Request(settings=settings).summary


def differences(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yields the path of each value in which two documents differ."""
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        old, new = old or {}, new or {}
        for key in new | old:
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif old != new and repr(old) != repr(new):  # a NaN is unequal to itself
        yield path


def value_at(document: Any, path: KeyPath) -> Any:
    """Returns what a document has at a key, or None."""
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _keys_decided(path: tuple[str, ...], conditions: Collection[str], parameters: Collection[str]) -> list[KeyPath]:
    """Returns the keys whose values a place in a file decides, in any of the `conditions` that run."""
    match path:
        case ("conditions", name, *inner) if inner:
            is_run = not conditions or name in conditions
            return _keys_decided(tuple(inner), conditions, parameters) if is_run else []
        case ("phases", _, "trials"):
            return [path, ("experiment", "trials")]
        case ("phases", _, *inner) if inner:
            return [path, *_keys_decided(tuple(inner), conditions, parameters)]
        case ("sweep", *inner) if inner:
            return [path, *(_path(key, parameters) for key in axis_keys(".".join(inner)))]
        case ("parameters", name, "value"):
            return [("parameters", name)]
    return [path]


def _path(key: str, parameters: Collection[str]) -> KeyPath:
    path = key_path(key)
    return ("parameters", *path) if len(path) == 1 and path[0] in parameters else path


def _overlaps(paths: list[KeyPath], others: list[KeyPath]) -> bool:
    """Returns whether one of the paths is one of the others, or lies inside or around it."""
    return any(path[: len(other)] == other[: len(path)] for path in paths for other in others)


def _changed(values: dict[str, Any], earlier: dict[str, Any]) -> set[str]:
    return {key for key, value in values.items() if key not in earlier or repr(earlier[key]) != repr(value)}


def _table(document: Document, key: str) -> Document:
    table = document.get(key)
    return table if isinstance(table, dict) else {}
