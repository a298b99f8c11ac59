"""`load` and `run`: the two verbs of the Python interface, on which the command line stands."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

from ..errors import InputError
from ..program.probe import Probe
from ..program.program import program_of
from ..scenario.study import Study, read
from .results import CellResult, Results
from .workers import Batch, Workers


def load(
    scenario: str | Path,
    *,
    text: str | None = None,
    conditions: Iterable[str] = (),
    set: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    runs: int | None = None,
    trials: int | None = None,
    seed: int | None = None,
) -> Study:
    """Reads and checks a built-in scenario or a file. Raises `InputError`, saying where and why, if it is wrong."""
    counts = {"experiment.runs": runs, "experiment.trials": trials, "experiment.seed": seed}
    settings = {**(set or {}), **{key: value for key, value in counts.items() if value is not None}}
    study = read(scenario, text=text, conditions=conditions, settings=settings, sweep=sweep)
    for cell in study.cells:
        program, view = program_of(cell), cell.scenario.view
        for name, mark in view.marks.items() if view else ():
            Probe(program, mark.at, ("view", "marks", name, "at"))
    return study


def run(
    scenario: Study | str | Path,
    *,
    workers: int | None = None,
    plain: bool = False,
    progress: Callable[[int, int], None] | None = None,
    notify: Callable[[str], None] = warnings.warn,
    **options: Any,
) -> Results:
    """Runs every cell. `options` are those of `load`; `progress` is told how many runs are done, and of how many."""
    if isinstance(scenario, Study) and options:
        raise InputError(f"give {', '.join(options)} to load(): this scenario is already loaded.")
    if workers is not None and not 1 <= workers <= 1024:
        raise InputError(f"workers must be from 1 to 1,024, not {workers}.")
    study = scenario if isinstance(scenario, Study) else load(scenario, **options)
    crew, began = Workers(workers, plain=plain, notify=notify), perf_counter()
    cells = {cell: CellResult(cell.condition, cell.settings) for cell in study.cells}
    done, total = 0, sum(cell.scenario.experiment.runs for cell in study.cells)
    for batch, records in crew.map(batches(study, crew.count)):
        cells[batch.program.cell].records += records
        done += len(records)
        if progress:
            progress(done, total)
    return Results(list(cells.values()), perf_counter() - began - crew.compiling_seconds)


def batches(study: Study, workers: int) -> Iterator[Batch]:
    """Small enough to keep every worker busy to the end, and large enough that setting one up costs little."""
    for cell in study.cells:
        runs = cell.scenario.experiment.runs
        size = max(1, min(runs // (8 * workers), 64))
        for first in range(0, runs, size):
            yield Batch(program_of(cell), range(first, min(first + size, runs)))
