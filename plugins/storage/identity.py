"""Hashes what a cell's numbers depend on: its document, the files that it reads, and the code of its plugins.

What a manifest keeps is made of plain data, so that it does not change with the engine's own classes.
"""

import os
import platform
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from inspect import isroutine
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from coordtui.engine import Cell, Study, registry
from coordtui.engine.results import APPLIED, document_of, place
from coordtui.engine.scenario import Document, Layer, Layers, setting_path

from .fingerprints import Fingerprints
from .inputs import files_by_key, files_of, plugins_of, text_settings, with_texts

Identity = dict[str, str]
COSMETIC = ("title", "description", "library", "metadata", "view", "claims", "replication")
"""The keys of a document that change no number."""


@cache
def product_version() -> str:
    return metadata.version("coordtui")


def identity(cell: Cell, hashes: Fingerprints, document: Document | None = None) -> Identity:
    """Returns the hashes from which the names of a new cell's shards are made. `document` is the cell's own."""
    files = files_hash(cell, hashes)
    stated = with_texts(without_sweep(document or document_of(cell), (), ()), dict.fromkeys(files_by_key(cell), files))
    return {"coordtui": product_version(), "scenario": hashes.data(stated), "files": files, **code_hashes(cell, hashes)}


def experiment_hash(study: Study) -> str:
    """Returns a hash that two studies share if they have the same cells, however many runs they ask for."""
    hashes = Fingerprints()
    cells = {str(place(cell.condition, cell.settings)): identity(cell, hashes) for cell in study.cells}
    return hashes.data(cells)


def files_hash(cell: Cell, hashes: Fingerprints) -> str:
    """Returns a hash of the contents of the files that the cell's settings name."""
    return hashes.data(files_of(cell))


def code_of(cell: Cell) -> dict[str, Any]:
    """Returns the classes and functions that the cell's runs call, whatever the registry has been given since."""
    return {name: plugin if isroutine(plugin) else type(plugin) for name, plugin in plugins_of(cell)}


def plugin_files(cell: Cell) -> list[Path]:
    """Returns the files, given to `--plugin` or `register_file`, that define the cell's plugins."""
    modules = {each.__module__ for code in code_of(cell).values() for each in getattr(code, "__mro__", [code])}
    return [Path(str(sys.modules[name].__file__)) for name in sorted(modules) if name.startswith("coordtui_plugin_")]


def code_hashes(cell: Cell, hashes: Fingerprints) -> Identity:
    """Returns a hash of each plugin's code. Hashes can be compared only within one version of coordtui and Python."""
    return {name: hashes.code(code) for name, code in sorted(code_of(cell).items())}


def code_stamp(cell: Cell, hashes: Fingerprints) -> str:
    """Returns `VERSIONS: HASH`. The hash is of the plugins' code, their arrays, and files that they seem to name."""
    arrays = [
        {name: value for name, value in phase.scenario.parameters.items() if isinstance(value, np.ndarray)}
        for phase in cell.line
    ]
    files = [Path(text) for text in text_settings(cell) if os.path.isfile(text)]
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"coordtui {product_version()}, Python {python}: {hashes.data([code_hashes(cell, hashes), *arrays, files])}"


def resolved_hash(cell: Cell, hashes: Fingerprints) -> str:
    """Returns a hash that is equal for all ways of stating one scenario, such as with and without its defaults.

    It is made of the engine's classes, so it must never be stored. Every field counts unless it is blanked here.
    """
    experiment = evolve(cell.scenario.experiment, runs=1, final=cell.scenario.experiment.final_trials)
    scenario = evolve(cell.scenario, title="", description="", view=None, experiment=experiment)
    scenario = evolve(scenario, plugins=set(), size_parameters=set(), channels=[])  # these only describe the rest
    earlier = cell.parent and resolved_hash(cell.parent, hashes)
    return hashes.data([scenario, [name for name, _ in plugins_of(cell.alone())], cell.phase, earlier])


def family(study: Study, hashes: Fingerprints) -> str:
    """Returns a hash of what is stated beside the conditions and the swept keys."""
    cell = study.cells[0]
    document = Layers(tuple(layer for layer in stated_layers(study, cell) if "conditions" not in layer.prefix)).merged()
    shared = without_sweep(document, cell.swept, cell.scenario.parameters)
    return hashes.data([shared, document.get("phases") or False])


def stated_layers(study: Study, cell: Cell) -> tuple[Layer, ...]:
    """Returns the cell's layers without its phase's, or its environment's, which may follow a swept key."""
    layers = cell.line[0].layers.layers
    return tuple(layer for layer in layers[layers.index(study.files.layers[0]) :] if layer.prefix[-2:-1] != ("phases",))


def without_sweep(document: Document, swept: Collection[str], parameters: Collection[str]) -> Document:
    """Returns a document without all that may differ between the cells of one condition, or between commands."""
    paths = [setting_path(key, set(parameters)) for key in swept]
    for path in [*paths, ("experiment", "runs"), *((key,) for key in (*COSMETIC, *APPLIED))]:
        document = _without(document, path)
    if "phase" in document:
        document = document | {"phase": {key: value for key, value in document["phase"].items() if key != "title"}}
    if earlier := document.get("phase", {}).get("after"):
        return document | {"phase": document["phase"] | {"after": without_sweep(earlier, swept, parameters)}}
    return document


def _without(document: Any, path: tuple[str | int, ...]) -> Any:
    """Returns a document without the key at `path`. A table that is left empty goes too."""
    if not isinstance(document, dict) or path[0] not in document:
        return document
    rest = {key: value for key, value in document.items() if key != path[0]}
    inner = _without(document[path[0]], path[1:]) if path[1:] else {}
    return rest if isinstance(inner, dict) and not inner else rest | {path[0]: inner}


def versions(study: Study) -> dict[str, str]:
    """Returns the versions of everything that runs the study, for a methods section."""
    found = {"coordtui": product_version(), "python": platform.python_version()}
    libraries = ["numpy", "numba"]
    agents = (agent for cell in study.cells for phase in cell.line for agent in phase.scenario.agents.values())
    if any(agent.network and agent.network.plugin.random for agent in agents):
        libraries.append("networkx")
    for library in libraries:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found | plugin_versions(study.cells)


def plugin_versions(cells: Iterable[Cell]) -> dict[str, str]:
    """Returns the package and version of each plugin that the cells use, or its file and a hash of the file's text."""
    found = {}
    for kind, name in sorted({plugin for cell in cells for phase in cell.line for plugin in phase.scenario.plugins}):
        plugin = registry.find(kind, name)
        found[f"{kind} {name}"] = f"{plugin.distribution} {plugin.version}".strip()
    return found
