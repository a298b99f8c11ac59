"""Any trial of any run. Nothing is stored: draws are functions of keys, so the run is computed again up to there."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from attrs import frozen

from .errors import InputError, suggest
from .jit.compiler import Kernel
from .codegen.program import program_of
from .expressions.domain import Value
from .scenario.resolved import Variable
from .scenario.resolve import STANDARD_METRICS
from .scenario.study import Cell, Study
from .storage.folder import open_results
from .storage.resume import Recalled, verify_recalled
from . import experiment
from .experiment import Threads, load
from .running.naming import action_parts, member_name, phrase, shown
from .results.results import CellResult, place
from .running.run import Run
from .running.threads import Workers

PLAIN_SECONDS = 0.2
"""An early trial is reached plainly in less time than it takes to load the compiler."""


@frozen
class Step:
    """One step. Members are named as in expressions: `leader`, `cell[0, 2]`."""

    number: int
    observations: dict[str, dict[str, Value]]
    """Of those whose turn it was."""
    actions: dict[str, dict[str, Value]]
    rewards: dict[str, float]
    """The shared reward is `all`."""
    state: dict[str, Value]
    """After the step."""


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
    if isinstance(loaded, Recalled) and loaded is not scenario:
        verify_recalled(loaded, Threads(plain=plain).blocks, notify)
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
    if isinstance(study, Recalled):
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
    """A run, paused once `trials` trials are over. Its next tick starts trial number `trials`, plainly."""
    if not 0 <= number < cell.scenario.experiment.runs:
        last = cell.scenario.experiment.runs - 1
        raise InputError(f"there is no run {number}: the experiment has runs 0 to {last}. --runs gives it more.")
    run, began = Run(program_of(cell), number), perf_counter()
    while not reached(run, trials) and perf_counter() - began < PLAIN_SECONDS:
        run.advance(16, trials)
    if not reached(run, trials):
        _forward(run, trials, Workers(plain=plain, notify=notify).kernel(run.program))
    return run


def each_after(
    cell: Cell, trials: int, *, plain: bool = False, notify: Callable[[str], None] | None = None
) -> Iterator[Run]:
    """Every run of the cell in turn, as `after` gives it."""
    kernel = Workers(plain=plain, notify=notify).kernel(program_of(cell))
    for number in range(cell.scenario.experiment.runs):
        yield _forward(Run(program_of(cell), number), trials, kernel)


def _forward(run: Run, trials: int, kernel: Kernel | None) -> Run:
    run.kernel = kernel
    while not reached(run, trials):
        run.advance(1 << 14, trials)  # in slices, so that Ctrl-C is heard
    run.kernel = None
    return run


def reached(run: Run, trials: int) -> bool:
    """Whether that many trials are over, or else all of them."""
    return bool(run.w.over and run.w.trial + 1 >= min(trials, run.experiment.trials))


def play_trial(run: Run) -> Trial:
    """Steps through the next trial of a run that is between trials."""
    run.advance(1)
    w, start, steps = run.w, _state(run), []
    while not w.over:
        steps.append(_step(run))
    return Trial(run.number, w.trial, w.learning, start, steps, not w.done, w.earned)


def _step(run: Run) -> Step:
    world = run.program.world
    acting = {name: run.field(code).copy() for name, code in world.acting.items()}
    run.advance(1)
    agents = world.scenario.agents.values()
    observations, actions = {}, {}
    rewards = {"all": run.w.reward} if world.scenario.reward and not all(agent.reward for agent in agents) else {}
    for agent in agents:
        for member in range(agent.members):
            who = member_name(agent, member)
            if agent.parts and (agent.name not in acting or acting[agent.name][member]):
                observations[who] = {v.name: _value(run, world.before, v, member) for v in agent.sees}
                actions[who] = action_parts(agent, int(run.field(world.action[agent.name])[member]))
            if agent.reward:
                rewards[who] = float(run.field(world.reward[agent.name])[member])
    return Step(run.w.step, observations, actions, rewards, _state(run))


def _state(run: Run) -> dict[str, Value]:
    world = run.program.world
    state = {name: _value(run, world.after, v, 0) for name, v in sorted(world.scenario.states.items())}
    for agent in world.scenario.agents.values():
        for variable in (v for v in agent.variables.values() if v.path[0] == "states"):
            for member in range(agent.members):
                state[f"{member_name(agent, member)}.{variable.name}"] = _value(run, world.after, variable, member)
    return state


def _value(run: Run, fields: dict[Variable, str], variable: Variable, member: int) -> Value:
    stored = run.field(fields[variable])[member if variable.owner else ()]
    return variable.domain[int(stored)] if variable.domain else float(stored)
