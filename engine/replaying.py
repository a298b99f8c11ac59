"""Any trial of any run. Nothing is stored: draws are functions of keys, so the run is computed again up to there."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from . import experiment
from .errors import InputError, suggest
from .experiment import load
from .expressions.domain import Value
from .results.cell_result import CellResult
from .results.places import place
from .running.naming import phrase, shown
from .running.run import Run
from .running.step import Step
from .running.threads import Threads
from .scenario.resolve import STANDARD_METRICS
from .scenario.study import Cell, Study

PLAIN_SECONDS = 0.2
"""An early trial is reached plainly in less time than it takes to load the compiler."""


@frozen
class Trial:
    run: int
    number: int
    learning: bool
    start: dict[str, Value]
    steps: list[Step]
    truncated: bool
    earned: float
    """Its `return`."""

    def lines(self) -> Iterator[str]:
        yield f"Run {self.run}, trial {self.number} ({'learning' if self.learning else 'greedy'})"
        if self.start:
            yield f"start: {phrase(self.start)}"
        for step in self.steps:
            yield f"step {step.number}"
            for who, action in step.actions.items():
                yield f"  {who}: {phrase(step.observations[who]) or 'sees nothing'} -> {phrase(action)}"
            if step.rewards:
                yield f"  reward: {phrase(step.rewards)}"
            if step.state:
                yield f"  state: {phrase(step.state)}"
        length = "1 step" if len(self.steps) == 1 else f"{len(self.steps)} steps"
        yield f"{'Truncated' if self.truncated else 'Done'} after {length}, with return {shown(self.earned)}."

    def __str__(self) -> str:
        return "\n".join(self.lines())


def replay(
    scenario: Cell | Study | str | Path,
    run: int = 0,
    trial: int = -1,
    *,
    plain: bool = False,
    notify: Callable[[str], None] = warnings.warn,
    **options: Any,
) -> Trial:
    """A trial, step by step. Runs and trials count from 0, and -1 is the last trial. `options` are those of `load`."""
    if isinstance(scenario, Cell | Study) and options:
        raise InputError(f"give {', '.join(options)} to load(): this scenario is already loaded.")
    loaded = scenario if isinstance(scenario, Cell | Study) else load(scenario, verify=False, **options)
    cell = loaded if isinstance(loaded, Cell) else only_cell(loaded)
    if hasattr(loaded, "folder") and loaded is not scenario:
        from coordtui.plugins.storage.resume import verify_recalled

        with Threads(plain=plain) as threads:
            verify_recalled(loaded, threads, notify)
    trials = cell.scenario.experiment.trials
    if not -trials <= trial < trials:
        raise InputError(f"there is no trial {trial}: a run has trials 0 to {trials - 1}, and -1 is the last.")
    return play_trial(after(cell, run, trial % trials, plain=plain, notify=notify))


def only_cell(study: Study) -> Cell:
    if len(study.cells) > 1:
        labels = [cell.label for cell in study.cells[:8]] + ["…"] * (len(study.cells) > 8)
        raise InputError(
            f"{study.name} has {len(study.cells)} cells ({', '.join(labels)}). "
            "Choose one with --condition, and with --set for what is swept."
        )
    return study.cells[0]


def outlier(
    study: Study, metric: str, *, highest: bool, plain: bool = False, notify: Callable[[str], None] = warnings.warn
) -> tuple[Cell, CellResult, int]:
    """The run that ends highest or lowest, after its cell and that cell's results. Only a scenario is run for it."""
    cells = {place(cell.condition, cell.settings): cell for cell in study.cells}
    stated = {*STANDARD_METRICS, *(name for cell in study.cells for name in cell.scenario.metrics)}
    if not any(f"{metric}.".startswith(f"{name}.") for name in stated):
        raise InputError(f'unknown metric "{metric}".{suggest(metric, stated)}')
    if hasattr(study, "folder"):
        from coordtui.plugins.storage.folder import open_results

        results = open_results(study.folder, notify=notify)
    else:
        results = experiment.run(study, plain=plain, curves=False, notify=notify)
    ends = [
        (float(value), cell, result, int(run))
        for result in results
        if (cell := cells.get(place(result.condition, result.settings)))
        for run, value in zip(result.numbers, result.final(metric), strict=True)
        if run < cell.scenario.experiment.runs and not np.isnan(value)
    ]
    if not ends:
        measured = {name for result in results for name in result.metrics} - {metric}
        raise InputError(f'no run has a final value of "{metric}".{suggest(metric, measured)}')
    return (max if highest else min)(ends, key=lambda end: end[0])[1:]


def after(
    cell: Cell, number: int, trials: int, *, plain: bool = False, notify: Callable[[str], None] | None = None
) -> Run:
    """A run, paused once `trials` trials are over."""
    if not 0 <= number < cell.scenario.experiment.runs:
        last = cell.scenario.experiment.runs - 1
        raise InputError(f"there is no run {number}: the experiment has runs 0 to {last}. --runs gives it more.")
    run = Run(cell, number)
    if not run.run_until(trials, seconds=PLAIN_SECONDS):
        run.kernel = Threads(plain=plain, notify=notify).kernel(cell)
        run.run_until(trials)
    return run


def each_after(
    cell: Cell, trials: int, *, plain: bool = False, notify: Callable[[str], None] | None = None
) -> Iterator[Run]:
    """Yields every run of the cell in turn, as `after` gives it."""
    kernel = Threads(plain=plain, notify=notify).kernel(cell)
    for number in range(cell.scenario.experiment.runs):
        run = Run(cell, number, kernel=kernel)
        run.run_until(trials)
        yield run


def play_trial(run: Run) -> Trial:
    """Steps through the next trial of a run that is between trials."""
    start, steps = run.start_trial(), []
    while not run.over:
        steps.append(run.step())
    return Trial(run.number, run.trial, run.learning, start.state, steps, steps[-1].truncated, run.trial_return)
