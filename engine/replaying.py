"""Any trial of any run. Nothing is stored: draws are functions of keys, so the run is computed again up to there."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from attrs import Factory, asdict, frozen

from .errors import InputError, suggest
from .experiment import load
from .experiment import run as run_study
from .expressions.domain import Value
from .results.cell_result import CellResult
from .results.folders import folders
from .results.places import place, some_of
from .running.descent import Partner, partners_in
from .running.naming import counted, shown
from .running.run import Run
from .running.step import Step
from .running.threads import Threads
from .running.transcript import brief_phrase, step_lines
from .scenario.phases import sources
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
    phase: str | None = None
    after_run: int | None = None
    """The run of the phase before that its run goes on from."""
    partners: list[Partner] = Factory(list)

    def lines(self) -> Iterator[str]:
        """Yields the trial as text. What is long is cut, and of a large state only the changes are given."""
        yield f"Run {self.run}, trial {self.number} ({'learning' if self.learning else 'greedy'})"
        if self.after_run is not None:
            yield f"Phase {self.phase} goes on from run {self.after_run} of the phase before."
        for each in self.partners:
            source = "with new tables" if each.run is None else f"from run {each.run}"
            yield f"{each.name} joined in phase {each.phase}, {source}."
        if self.start:
            yield f"start: {brief_phrase(self.start)}"
        before = self.start
        for step in self.steps:
            yield from step_lines(step, before)
            before = step.state
        length = counted(len(self.steps), "step")
        yield f"{'Truncated' if self.truncated else 'Done'} after {length}, with return {shown(self.earned)}."

    def as_json(self) -> dict[str, Any]:
        names = ("number", "observations", "actions", "rewards", "state")
        steps = [{name: getattr(step, name) for name in names} for step in self.steps]
        return asdict(self, recurse=False) | {"steps": steps, "partners": list(map(asdict, self.partners))}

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
    """Returns a trial, step by step. Runs and trials count from 0, and -1 is the last. `options` are as for `load`."""
    if isinstance(scenario, Cell | Study) and options:
        raise InputError(f"give {', '.join(options)} to load(): this scenario is already loaded.")
    loaded = scenario if isinstance(scenario, Cell | Study) else load(scenario, verify=False, **options)
    cell = loaded if isinstance(loaded, Cell) else only_cell(loaded)
    if isinstance(loaded, Study) and loaded.folder and loaded is not scenario:
        with Threads(plain=plain) as threads:
            folders().verify_study(loaded, threads, notify)
    return play_trial(before_trial(cell, run, trial, plain=plain, notify=notify))


def before_trial(
    cell: Cell, run: int, trial: int, *, plain: bool = False, notify: Callable[[str], None] | None = None
) -> Run:
    """Returns a run, paused just before a trial, where -1 is the last. Raises `InputError` if it has no such trial."""
    trials = cell.scenario.experiment.trials
    if cell.scenario.until:  # only playing the run tells how many trials it has
        paused = after(cell, run, trial if trial >= 0 else trials, plain=plain, notify=notify)
        if not paused.finished:
            return paused
        trials = paused.trials_over
    if not -trials <= trial < trials:
        which = f"run {run} ended after" if cell.scenario.until else "a run has"
        raise InputError(f"there is no trial {trial}: {which} trials 0 to {trials - 1}, and -1 is the last.")
    return after(cell, run, trial % trials, plain=plain, notify=notify)


def only_cell(study: Study) -> Cell:
    """Returns the one cell of a study. Raises `InputError` if there are several to choose from."""
    if len(study.cells) > 1:
        raise InputError(
            f"{study.name} has {len(study.cells)} cells ({some_of(cell.label for cell in study.cells)}). "
            "Choose one with --condition and --phase, and with --set for what is swept."
        )
    return study.cells[0]


def outlier(
    study: Study, metric: str, *, highest: bool, plain: bool = False, notify: Callable[[str], None] = warnings.warn
) -> tuple[Cell, CellResult, int]:
    """Returns the cell, the results and the number of the run that ends highest or lowest.

    A folder's runs are read. Any other study is run to find it.
    """
    cells = {place(cell.condition, cell.settings): cell for cell in study.cells}
    stated = {name for cell in study.cells for name in cell.scenario.metric_names}
    if not any(f"{metric}.".startswith(f"{name}.") for name in stated):
        raise InputError(f'unknown metric "{metric}".{suggest(metric, stated)}')
    if study.folder:
        results = folders().open_results(study.folder, notify=notify)
    else:
        results = run_study(study, plain=plain, curves=False, notify=notify)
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
    """Returns a run, paused once `trials` trials are over, or sooner if `until` ends it."""
    if not 0 <= number < cell.scenario.experiment.runs:
        last = cell.scenario.experiment.runs - 1
        raise InputError(f"there is no run {number}: the experiment has runs 0 to {last}. --runs gives it more.")
    threads = Threads(plain=plain, notify=notify)
    run = threads.start(cell, number)
    if not run.run_until(trials, seconds=PLAIN_SECONDS):
        run.kernel = threads.kernel(cell)
        run.run_until(trials)
    return run


def each_after(
    cell: Cell, trials: int, *, plain: bool = False, notify: Callable[[str], None] | None = None
) -> Iterator[Run]:
    """Yields every run of the cell in turn, as `after` gives it."""
    threads = Threads(plain=plain, notify=notify)
    for number in range(cell.scenario.experiment.runs):
        run = threads.start(cell, number)
        run.kernel = threads.kernel(cell)
        run.run_until(trials)
        yield run


def play_trial(run: Run) -> Trial:
    """Steps through the next trial of a run that is between trials."""
    start, steps = run.start_trial(), []
    while not run.over:
        steps.append(run.step())
    played = run.number, run.trial, run.learning, start.state, steps, steps[-1].truncated, run.trial_return
    after_run = sources(run.cell.partners, run.number)[0] if run.cell.parent else None
    return Trial(*played, run.cell.phase, after_run, partners_in(run.cell, run.number))
