"""What a cell's numbers depend on, and nothing else. Two cells of one identity give the same runs."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from types import MethodType
from typing import Any

import attrs

from .. import registry
from ..scenario.layers import Document, Layer, Layers
from ..scenario.overlays import setting_path
from ..scenario.study import Cell, Study
from .documents import APPLIED
from .fingerprints import Fingerprints

Identity = dict[str, str]
COSMETIC = ("title", "description", "view", "claims", "replication")
_NOT_NUMBERS = (*COSMETIC, "experiment", "plugins", "sizing", "channels")


@cache
def product_version() -> str:
    return metadata.version("coordtui")


def identity(cell: Cell, hashes: Fingerprints) -> Identity:
    """By part, so that a refusal can say which part differs."""
    scenario, experiment = cell.scenario, cell.scenario.experiment
    parts = {key: value for key, value in attrs.asdict(scenario, recurse=False).items() if key not in _NOT_NUMBERS}
    parts["experiment"] = attrs.evolve(experiment, runs=1, final=experiment.final_trials)
    code = {name: hashes.code(thing) for name, thing in sorted(code_of(cell).items())}
    return {"coordtui": product_version(), "scenario": hashes.data(parts), **code}


def code_of(cell: Cell) -> dict[str, Any]:
    """The classes and functions that its runs call. The registry may since have been given others of their names."""
    scenario = cell.scenario
    learners = (each for agent in scenario.agents.values() for each in agent.learners)
    found: dict[str, Any] = {f'the learner "{each.use}"': type(each.learner) for each in learners}
    found |= {f'the metric "{name}"': type(metric) for name, metric in scenario.metrics.items()}
    for name, function in scenario.functions.items():
        if isinstance(function, MethodType):
            found["the environment"] = type(function.__self__)
        else:
            found[f'the function "{name}"'] = function
    return found


def family(study: Study, cell: Cell, hashes: Fingerprints, *, condition: bool = True) -> str:
    """A hash of what is stated beside the swept keys. It tells a longer sweep from another experiment."""
    layers = cell.layers.layers
    stated = layers[layers.index(study.files.layers[0]) :]  # what an environment supplies may follow a swept key
    document = Layers(tuple(layer for layer in stated if condition or not _of_a_condition(layer))).merged()
    swept = {setting_path(key, set(cell.scenario.parameters))[:2] for key in cell.settings}
    start = None if ("experiment", "start_from") in swept else cell.scenario.experiment.start_from
    return hashes.data([without_sweep(document, cell.settings, cell.scenario.parameters), condition and start])


def _of_a_condition(layer: Layer) -> bool:
    return "conditions" in layer.prefix


def without_sweep(document: Document, swept: Iterable[str], parameters: Iterable[str]) -> Document:
    """What is left if all that may differ between the cells of one condition, or between commands, is taken out."""
    paths = [setting_path(key, set(parameters)) for key in swept]
    for path in [*paths, ("experiment", "runs"), *((key,) for key in (*COSMETIC, *APPLIED))]:
        document = _without(document, path)
    return document


def _without(document: Any, path: tuple[str | int, ...]) -> Any:
    """A table that is left empty goes too."""
    if not isinstance(document, dict) or path[0] not in document:
        return document
    rest = {key: value for key, value in document.items() if key != path[0]}
    inner = _without(document[path[0]], path[1:]) if path[1:] else {}
    return rest if isinstance(inner, dict) and not inner else rest | {path[0]: inner}


def versions(study: Study) -> dict[str, str]:
    """For the methods section."""
    import platform

    found = {"coordtui": product_version(), "python": platform.python_version()}
    for library in ("numpy", "numba"):
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    for kind, name in sorted({plugin for cell in study.cells for plugin in cell.scenario.plugins}):
        plugin = registry.find(kind, name)
        found[f"{kind} {name}"] = f"{plugin.distribution} {plugin.version}".strip()
    return found
