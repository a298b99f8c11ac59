"""Opens a folder of results. That reads JSON and Parquet: it runs no code, and needs none of their plugins."""

import warnings
from collections.abc import Callable
from pathlib import Path

from coordtui.engine import InputError, Results, user_path

from .layout import is_results
from .manifest import read_manifest

__all__ = ["is_results", "open_results"]


def open_results(path: str | Path, *, notify: Callable[[str], None] = warnings.warn) -> Results:
    """Returns every whole run in a folder, which may still be being written. `notify` is told of missing ones."""
    from .shards import intact_runs, shards_by_cell  # PyArrow is slow to import

    folder = user_path(path)
    held = read_manifest(folder)
    cells = [
        entry.result(intact_runs(shards, on_damage=lambda error: notify(f"{error} They are left out.")))
        for entry, shards in shards_by_cell(folder, held)
    ]
    advice = "Repeat the command that ran it to compute"
    if not any(cell.runs for cell in cells):
        raise InputError(f"{folder} holds no finished runs. {advice} them.")
    if missing := sum(cell.experiment.runs - int((cell.numbers < cell.experiment.runs).sum()) for cell in cells):
        notify(f"{folder} lacks {missing:,} of its runs. {advice} those.")
    cells = [cell for cell in cells if cell.runs]
    return Results(cells, 0.0, held.title, held.versions, sum(cell.runs for cell in cells))
