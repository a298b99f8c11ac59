"""Finds what a cell reads besides its own document: plugins, and the files that their settings name.

A phase depends on all that the phases before it read, so that is included.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import MethodType
from typing import Any

import attrs

from coordtui.engine import Cell, KeyPath, user_path
from coordtui.engine.results import document_of

_EARLIER = ("phase", "after")
"""Where a cell's document keeps that of the phase before it."""


def plugins_of(cell: Cell) -> list[tuple[str, Any]]:
    """Returns each plugin and function that the cell's runs call, after a phrase for it."""
    earlier = [
        (f'{name} of the phase "{phase.phase}"', plugin)
        for phase in cell.line[:-1]
        for name, plugin in plugins_of(phase.alone())
    ]
    scenario = cell.scenario
    learners = (each for agent in scenario.agents.values() for each in agent.learners)
    found: list[tuple[str, Any]] = [(f'the learner "{each.use}"', each.learner) for each in learners]
    found += [(f'the metric "{name}"', metric) for name, metric in scenario.metrics.items()]
    for agent in scenario.agents.values():
        if agent.network:
            found.append((f'the network "{agent.network.use}"', agent.network.plugin))
    for name, function in scenario.functions.items():
        if not isinstance(function, MethodType):
            found.append((f'the function "{name}"', function))
        elif not any(plugin is function.__self__ for _, plugin in found):
            found.append(("the environment", function.__self__))
    return earlier + found


def text_settings(cell: Cell) -> list[str | Path]:
    """Returns `start_from`, and every word or path among the settings of the cell's plugins, defaults included."""
    return list(_texts([cell.line[0].scenario.experiment.start_from, *(plugin for _, plugin in plugins_of(cell))]))


def _texts(value: Any) -> Iterator[str | Path]:
    if isinstance(value, str | Path):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, Mapping):
        yield from _texts(list(value.values()))
    elif attrs.has(type(value)):
        yield from _texts([getattr(value, field.name) for field in attrs.fields(type(value)) if field.init])


def files_of(cell: Cell) -> list[Path]:
    """Returns the files that the cell's settings of type `Path` name."""
    return [setting for setting in text_settings(cell) if isinstance(setting, Path)]


def files_by_key(cell: Cell) -> dict[KeyPath, Path]:
    """Returns the keys of the cell's document that name one of `files_of`, each with its file."""
    if not (files := files_of(cell)):
        return {}
    found = {key: path for key, path in _texts_as_paths(cell).items() if path in files}
    if start_from := cell.line[0].scenario.experiment.start_from:
        found[*_EARLIER * (len(cell.line) - 1), "experiment", "start_from"] = start_from
    return found


def _texts_as_paths(cell: Cell) -> dict[KeyPath, Path]:
    """Returns every text of the cell's document as a path, from the folder of the file that states it."""
    texts = ((key, text) for key, text in texts_by_key(document_of(cell)) if key[0] != "phase" and "\0" not in text)
    own = {key: cell.layers.setter(key).source.folder / user_path(text) for key, text in texts}
    earlier = _texts_as_paths(cell.parent) if cell.parent else {}
    return own | {(*_EARLIER, *key): path for key, path in earlier.items()}


def key_within_phase(key: KeyPath) -> KeyPath:
    """Returns a key of a cell's document without the part that leads to the document of an earlier phase."""
    return key_within_phase(key[len(_EARLIER) :]) if key[: len(_EARLIER)] == _EARLIER else key


def files_read(cells: Iterable[Cell]) -> set[Path]:
    """Returns the files that state the cells, and every file that any text in them or in a plugin's settings names."""
    named: set[Path] = set()
    for cell in cells:
        named.update(layer.source.folder / Path(layer.source.name).name for layer in cell.layers.layers)
        named.update(_texts_as_paths(cell).values(), map(Path, text_settings(cell)))
    return {path for path in named if os.path.isfile(path)}


def texts_by_key(value: Any, key: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Yields every text in a document, after its key."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_by_key(item, (*key, name))


def with_texts(value: Any, texts: Mapping[KeyPath, str], key: KeyPath = ()) -> Any:
    """Returns a document in which the texts at some keys are replaced. A key that holds no text is left alone."""
    if texts and isinstance(value, dict):
        return {name: with_texts(item, texts, (*key, name)) for name, item in value.items()}
    if texts and isinstance(value, list):
        return [with_texts(item, texts, (*key, index)) for index, item in enumerate(value)]
    return texts.get(key, value) if isinstance(value, str) else value
