"""Cross-play as a matrix: each run's learners with the partners from each other run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from coordtui.engine import CellResult, Floats
from coordtui.engine.scenario import Document

from .timelines import phase_names

_ONLY_HOW_LONG = ("trials", "final", "record", "runs")


@frozen(eq=False)
class CrossPlay:
    values: Floats
    """Final values as `[run, the partners' run]`, and NaN where there is none."""
    partners: list[str]
    """The agents or groups that come from the other run."""
    self_play: CellResult | None
    """The phase that gives the diagonal. Without one the diagonal is NaN."""


def is_cross_play(cell: CellResult) -> bool:
    """Returns whether each of a cell's runs is of a pair of earlier runs."""
    return "others" in cell.partners


def cross_play(cell: CellResult, metric: str, cells: Sequence[CellResult]) -> CrossPlay:
    """Returns the matrix of a cell that `is_cross_play`. Its diagonal is looked for among `cells`."""
    pairs = cell.pairs
    runs = int(pairs.max(initial=1)) + 1
    values = np.full((runs, runs), np.nan)
    values[pairs[:, 0], pairs[:, 1]] = cell.usable_final(metric)
    self_play = next((other for other in cells if _is_self_play(other, cell, metric)), None)
    if self_play:
        paired = self_play.numbers < runs
        values[self_play.numbers[paired], self_play.numbers[paired]] = self_play.usable_final(metric)[paired]
    return CrossPlay(values, _from_others((_pairing(cell) or {}).get("agents", {})), self_play)


def _pairing(cell: CellResult) -> Document | None:
    """Returns the document of the phase that paired the runs, which is the cell's own or one before it."""
    return next((each for each in cell.line if each.get("phase", {}).get("partners") == "others"), None)


def _is_self_play(other: CellResult, cell: CellResult, metric: str) -> bool:
    """Returns whether `other` is the same test as `cell`, of the same learners, but with their own partners."""
    if (other.condition, other.swept) != (cell.condition, cell.swept) or is_cross_play(other):
        return False
    earlier = phase_names(cell)[:-1]
    beside = phase_names(other)[:-1] == earlier
    before = phase_names(other) == earlier and other.experiment.evaluate_every == 1  # so it left them as they were
    return (beside or before) and metric in other.metrics and _test(other, metric) == _test(cell, metric)


def _test(cell: CellResult, metric: str) -> Document:
    """Returns a cell's scenario without whatever has no bearing on what a metric measures in it."""
    document = {
        key: value for key, value in cell.document.items() if key not in ("phase", "replication", "view", "metadata")
    }
    return document | {
        "agents": _with_own_partners(document.get("agents")),
        "experiment": {key: value for key, value in document["experiment"].items() if key not in _ONLY_HOW_LONG},
        "metrics": (document.get("metrics") or {}).get(metric.partition(".")[0]),
    }


def _with_own_partners(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    return {key: _with_own_partners(value) for key, value in table.items() if (key, value) != ("from_run", "others")}


def _from_others(tables: Document) -> list[str]:
    """Returns the names of the tables, at any depth, that say `from_run = "others"`."""
    names = []
    for name, table in tables.items():
        if isinstance(table, dict):
            names += [name] if table.get("from_run") == "others" else _from_others(table)
    return names
