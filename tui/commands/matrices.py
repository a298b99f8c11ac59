"""The parts of a summary that have two ways: a trace, a sweep of two keys, and cross-play."""

import json
from collections.abc import Iterator
from typing import Any

from coordtui.engine import CellResult
from coordtui.engine.running import number

from ..plots.traces import trace_of
from . import layout

MOST_PARTNERS = 8


def trace(cell: CellResult, name: str, width: int) -> Iterator[str]:
    """Yields the means of a trace, with a row for each step and a column for each stream."""
    means = trace_of(cell, name).middle
    rows = [(str(step), [number(mean) for mean in streams]) for step, streams in enumerate(means.T)]
    yield ""
    yield from layout.wrapped(", ".join(filter(None, [name, cell.label, "mean at each step"])), width)
    yield from layout.matrix("step", [f"{name}.{stream}" for stream in range(len(means))], rows, width)


def is_grid(cells: list[CellResult]) -> bool:
    """Returns whether some cells are every combination of the same two swept keys, once."""
    keys = list(cells[0].swept)
    if len(keys) != 2 or any(list(cell.swept) != keys for cell in cells):
        return False
    down, across = (_values(cells, key) for key in keys)
    return min(len(down), len(across)) > 1 and len(_by_point(cells)) == len(down) * len(across)


def grid(cells: list[CellResult], metric: str, width: int) -> Iterator[str]:
    """Yields a metric's means over a sweep of two keys. The cells are of one condition and one phase."""
    first, at = cells[0], _by_point(cells)
    down, across = first.swept
    columns = _values(cells, across)
    rows = [(y, [number(at[y, x].summary(metric).mean, 3) for x in columns]) for y in _values(cells, down)]
    heading = [metric, first.condition, first.phase, f"mean by {down} (down) and {across} (across)"]
    yield ""
    yield from layout.wrapped(", ".join(filter(None, heading)), width)
    yield from layout.matrix("", [_short(x) for x in columns], [(_short(y), means) for y, means in rows], width)


def pairs_the_runs(cell: CellResult) -> bool:
    """Returns whether this is the very phase that pairs every run with every other, and not one that follows it."""
    return bool(cell.phase and cell.document["phase"].get("partners") == "others")


def cross_play(cell: CellResult, metric: str, width: int) -> Iterator[str]:
    """Yields a metric for each of the first few runs with the partner from each other run."""
    pairs = [(run, partner) for run, partner in cell.pairs.tolist()]
    figures = {pair: number(value, 3) for pair, value in zip(pairs, cell.usable_final(metric), strict=True)}
    trained = 1 + max(map(max, pairs))
    shown = range(min(trained, MOST_PARTNERS))
    heading = f"{metric}, {cell.label}, each run (down) with the partner from another (across)"
    if trained > MOST_PARTNERS:
        heading += f": the first {MOST_PARTNERS} of {trained:,}"
    rows = [(str(run), [figures.get((run, partner), "·") for partner in shown]) for run in shown]
    yield ""
    yield from layout.wrapped(heading, width)
    yield from layout.matrix("run", [str(partner) for partner in shown], rows, width)


def as_text(value: Any) -> str:
    """Returns a swept value as a user would write it."""
    return value if isinstance(value, str) else json.dumps(value)


def _by_point(cells: list[CellResult]) -> dict[tuple[str, ...], CellResult]:
    return {tuple(map(as_text, cell.swept.values())): cell for cell in cells}


def _values(cells: list[CellResult], key: str) -> list[str]:
    return list(dict.fromkeys(as_text(cell.swept[key]) for cell in cells))


def _short(text: str) -> str:
    """Returns a swept value with at most four figures, if it is a fraction."""
    try:
        return min(text, number(float(text)), key=len) if "." in text else text
    except ValueError:
        return text
