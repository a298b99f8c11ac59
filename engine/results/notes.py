"""Sentences that say why a figure or an interval is missing, or rests on fewer runs than there are."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..contracts.metric import LONGEST_WINDOW
from ..running.naming import counted
from . import units
from .cell_result import CellResult

MOST_NAMED = 3


def notes_on(cells: Sequence[CellResult], metrics: Iterable[str], *, curves: bool = False) -> list[str]:
    """Returns what a reader of these metrics must know. `curves` covers every point, and not only final values."""
    found, measured = list(_on_ancestors(cells)), {cell: set(cell.metrics) for cell in cells}
    for metric in metrics:
        having = [cell for cell in cells if metric in measured[cell]]
        found += _on_sparse_windows(having, metric, curves)
        found += _on_runs_left_out(having, metric)
        if metric == "trials_played":
            found += _on_unfinished_runs(having)
    return found


def window_advice(metric: str, window: float) -> str:
    """Returns what to do about windows that were too sparse, given the number of trials that would do."""
    if window >= LONGEST_WINDOW:
        return "No practical window would do: measure fewer things together, or use coarser bins."
    setting = f"metrics.{metric.partition('.')[0]}.window={window:.0f}"
    return f"A window of {window:,.0f} should do: set {setting}, and report at least that many trials."


def _on_ancestors(cells: Sequence[CellResult]) -> Iterator[str]:
    by_note: dict[str, list[CellResult]] = {}
    for cell in (cell for cell in cells if not cell.independent and cell.runs > 1):
        ancestors = units.count_units(cell.units)
        if cell.ancestors == []:
            note = (
                "There is no interval: these runs started from saved tables, and were stored without a record of which "
                "share an ancestor. Run the experiment again."
            )
        elif ancestors == 1:
            note = (
                "There is no interval: all runs descend from one ancestor (start_from), so they are not independent. "
                "Start from the tables of several runs."
            )
        elif units.overlap(cell.units):
            note = (
                f"The {cell.runs:,} runs share {ancestors:,} ancestors, since they have partners from other runs. "
                "Every interval allows for that."
            )
        elif ancestors < cell.runs:
            note = (
                f"The {cell.runs:,} runs descend from {ancestors:,} ancestors (start_from). Each ancestor counts once "
                "in every mean, median, interval and difference."
            )
        else:
            continue
        by_note.setdefault(note, []).append(cell)
    for note, its in by_note.items():
        yield note if len(its) == len(cells) else f"{_named(its)}: {note}"


def _on_sparse_windows(cells: Sequence[CellResult], metric: str, curves: bool) -> Iterator[str]:
    needed = {cell: cell.window_needed(metric, curves=curves) for cell in cells}
    sparse = [cell for cell in cells if needed[cell].any()]
    withheld = [cell for cell in sparse if cell.withheld(metric, curves=curves).any()]
    if not withheld:
        return
    where = "" if len(withheld) == len(cells) else f" in {_named(withheld)}"
    if curves and not any(cell.withheld(metric) for cell in withheld):
        where += " at some points of its curve"
    advice = window_advice(metric, max(float(needed[cell].max()) for cell in withheld))
    yield f"{metric} has no figure{where}: too many of its values were seen in only one trial of a window. {advice}"


def _on_runs_left_out(cells: Sequence[CellResult], metric: str) -> Iterator[str]:
    finals = {cell: cell.usable_final(metric) for cell in cells}
    partial = {cell: int((~np.isfinite(values)).sum()) for cell, values in finals.items()}
    partial = {cell: missing for cell, missing in partial.items() if 0 < missing < cell.runs}
    if partial:
        where = "" if len(cells) == 1 else f" in {_named(list(partial))}"
        missing, runs = sum(partial.values()), counted(sum(cell.runs for cell in partial), "run")
        yield f"{metric} leaves out {missing:,} of {runs}{where}, for want of a finite value."


def _on_unfinished_runs(cells: Sequence[CellResult]) -> Iterator[str]:
    unfinished = {cell: int(np.isinf(times).sum()) for cell in cells if (times := cell.end_times) is not None}
    if concerned := [cell for cell, count in unfinished.items() if count]:
        where = "" if len(cells) == 1 else f" in {_named(concerned)}"
        runs = counted(sum(cell.runs for cell in concerned), "run")
        yield (
            f"{sum(unfinished.values()):,} of {runs}{where} had not ended by the last trial, so the mean of "
            "trials_played is less than the mean time to end."
        )


def _named(cells: Sequence[CellResult]) -> str:
    names = "; ".join(cell.label for cell in cells[:MOST_NAMED])
    return f"{names} and {len(cells) - MOST_NAMED:,} more" if len(cells) > MOST_NAMED else names
