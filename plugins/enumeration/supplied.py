"""Environments that already have exact tables, which then need not be enumerated."""

from math import ceil
from typing import Any, Protocol, runtime_checkable

from attrs import frozen

from coordtui.engine import Cell
from coordtui.engine.exact import Tables
from coordtui.engine.scenario import Document, Resolver, make_plugin


@runtime_checkable
class Tabular(Protocol):
    def tables(self) -> Tables:
        """Returns the environment's model. Its `done` must only end a trial after the parameter `horizon`."""


@frozen
class Supplied:
    tables: Tables
    whole: bool
    """Whether the scenario has added nothing that changes the problem."""
    ends: bool
    """Whether trials still end by the environment's own `done`."""


def supplied(cell: Cell) -> Supplied | None:
    resolver = Resolver(cell.layers)
    if not resolver.environment:
        return None
    environment = make_plugin("environment", resolver.environment, ("environment",), resolver.reader)
    if not isinstance(environment, Tabular):
        return None
    own, *later = (layer.without_metadata for layer in cell.layers.layers)
    whole = not any(_changes(document, own) for document in later)
    return Supplied(environment.tables(), whole, _ends(cell, own))


def trial_length(cell: Cell) -> int:
    """Returns the most steps that a trial can have."""
    own, most = supplied(cell), cell.scenario.experiment.max_steps
    return min(most, max(ceil(cell.scenario.parameters["horizon"]), 1)) if own and own.ends else most


def _ends(cell: Cell, own: Document) -> bool:
    done, horizon = cell.scenario.done, cell.scenario.parameters.get("horizon")
    return done is not None and done.text == own["transition"]["done"] and isinstance(horizon, int | float)


def _changes(document: Document, own: Document) -> bool:
    """Whether an overlay may touch the problem, and not only how it is learned and measured."""

    def beyond(key: str, harmless: set[str]) -> bool:
        tables: Any = document.get(key, {})
        return not isinstance(tables, dict) or any(
            name not in own["agents"] or not isinstance(table, dict) or set(table) - harmless
            for name, table in tables.items()
        )

    replaced = {name for key in ("parameters", "definitions") for name in document.get(key) or () if name in own[key]}
    return (
        any(key in document for key in ("states", "transition", "reward"))
        or bool(replaced - {"horizon"})
        or beyond("agents", {"learner", "groups"})
        or beyond("observations", {"memory"})
    )
