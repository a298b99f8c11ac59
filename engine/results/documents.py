"""A cell's scenario as plain data, which outlives its files and its plugins."""

import math
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ..scenario.layers import Document
from ..scenario.study import Cell

APPLIED = ("extends", "conditions", "sweep", "phases")
SharedTables = dict[int, tuple[Any, Any]]
"""By the `id` of a merged table: that table, and the same as plain data."""


def document_of(cell: Cell, shared: SharedTables | None = None) -> Document:
    """Returns a cell's scenario as plain data, with every overlay applied and `[experiment]` worked out.

    Documents that are made with the same `shared` have one copy of each table that their cells have in common.
    """
    shared, found = {} if shared is None else shared, {}
    for key, table in cell.layers.merged().items():
        if key not in APPLIED:
            if id(table) not in shared:
                shared[id(table)] = table, plain(table)
            found[key] = shared[id(table)][1]
    experiment = attrs.asdict(cell.scenario.experiment, filter=lambda _, value: value is not None)
    found["experiment"] = plain(experiment)
    if cell.phase:
        phase = {
            "name": cell.phase,
            "after": cell.parent and document_of(cell.parent, shared),
            "partners": cell.partners,
        }
        phase["title"] = ((cell.layers.table("phases") or {}).get(cell.phase) or {}).get("title")
        if (label := cell.metadata.phase(cell.phase).label) != cell.phase:
            phase["title"] = label
        found["phase"] = {key: value for key, value in phase.items() if value}
    return found


def plain(value: Any) -> Any:
    """Returns a value as strict JSON can hold it."""
    match value:
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case np.generic():
            return plain(value.item())
        case str() | int() | None:
            return value
        case float() if math.isfinite(value):
            return value
        case np.ndarray():
            return f"an array of shape {value.shape}"
        case Path():
            return value.as_posix()
    return str(value)
