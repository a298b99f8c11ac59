"""What a `trace` metric found along the steps of a trial."""

import numpy as np
from attrs import frozen

from coordtui.engine import CellResult, Floats
from coordtui.engine.evidence import family, listed

from .estimates import final_estimate


@frozen(eq=False)
class Trace:
    """Each array is `[stream, step]`, up to the last step that any run reached. What is missing is NaN."""

    streams: list[str]
    """A name for each stream: its expression if it has one of its own, and otherwise `METRIC.STREAM`."""
    middle: Floats
    low: Floats
    high: Floats


def is_trace(cell: CellResult, metric: str) -> bool:
    """Returns whether this is the name, without a label, of a trace that the cell measured."""
    return bool(_expressions(cell, metric)) and bool(family(metric, cell.metrics))


def trace_names(cell: CellResult) -> list[str]:
    """Returns the names of the traces that a cell states, even if no run has measured them yet."""
    return [name for name in cell.windows if _expressions(cell, name)]


def trace_of(cell: CellResult, metric: str, statistic: str = "mean") -> Trace:
    """Returns a trace in the runs' last window, with its 95% intervals over runs."""
    found = {}
    for label in family(metric, cell.metrics):
        stream, step = label.removeprefix(f"{metric}.").split(".")
        found[int(stream), int(step)] = final_estimate(cell, label, statistic)
    streams = max(stream for stream, _ in found) + 1
    steps = max((step for (_, step), (middle, _, _) in found.items() if not np.isnan(middle)), default=0) + 1
    middle, low, high = np.transpose([[found[i, step] for step in range(steps)] for i in range(streams)], (2, 0, 1))
    names = _expressions(cell, metric)
    if len(set(names)) != streams:
        names = [f"{metric}.{stream}" for stream in range(streams)]
    return Trace(names, middle, low, high)


def _expressions(cell: CellResult, metric: str) -> list[str]:
    """Returns what a metric traces, which is nothing if it is no trace."""
    match (cell.document.get("metrics") or {}).get(metric):
        case {"use": "trace", "of": traced} | {"trace": traced}:
            return [str(expression) for expression in listed(traced)]
    return []
