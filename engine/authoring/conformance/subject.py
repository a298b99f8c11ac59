"""A plugin under test, and the runs that its checks share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from ... import tracebacks
from ...codegen.plugin_calls import PluginRaised
from ...codegen.program import Program, program_of
from ...contracts.settings import Unsuitable
from ...errors import InputError, ScenarioError
from ...jit.compiler import Kernel
from ...running.purity import Impure
from ...running.run import Run
from ...scenario.study import Cell
from .. import blame
from ..catalogue import Entry
from . import grounds
from .guards import Breach, guarded

AGENT_STEPS = 2000
"""About how much is run on each ground."""


class Subject:
    def __init__(self, entry: Entry, settings: Mapping[str, Any], scenario: str | Path | None) -> None:
        self.entry = entry
        self.grounds: dict[str, Callable[[], Cell]]
        if entry.fault or entry.plugin.kind == "solver":  # nothing is run
            self.grounds = {}
        elif scenario is None:
            stated = grounds.trial_grounds(entry, settings)
            self.grounds = {name: partial(grounds.cell_of, name, ground) for name, ground in stated.items()}
        else:
            grounds.own_cell(entry, scenario, settings)  # a fault in the scenario is not the plugin's
            self.grounds = {str(scenario): partial(grounds.own_cell, entry, scenario, settings)}
        self.programs: dict[str, Program] = {}
        """The grounds that suit the plugin, once `breach` has been worked out."""
        self.refusals: dict[str, str] = {}
        """Why each of the others does not."""

    @cached_property
    def breach(self) -> Breach | None:
        """The first thing to go wrong in a guarded plain run on each ground."""
        for name, cell in self.grounds.items():
            try:
                with blamed("runs", name):
                    self._try(name, cell)
            except Breach as breach:
                return breach
        if not self.programs:
            reason = next(iter(self.refusals.values()))
            return Breach(
                "runs", f"it suits none of the scenarios tried. Give it other settings or a scenario. In {reason}"
            )
        return None

    def _try(self, name: str, cell: Callable[[], Cell]) -> None:
        try:
            run = _short_run(program_of(cell()))
            with guarded(run, self.entry.plugin.load()):
                _finish(run)
        except ScenarioError as error:
            if not (isinstance(error.__context__, Unsuitable) or "does not suit" in error.reason):
                raise
            self.refusals[name] = str(error)
        else:
            self.programs[name] = run.program


@contextmanager
def blamed(check: str, ground: str) -> Iterator[None]:
    """Turns whatever the plugin raises into a breach that says where."""
    try:
        yield
    except Exception as caught:
        error: BaseException = caught
        if isinstance(caught, PluginRaised) and caught.__cause__:
            error = caught.__cause__
        elif isinstance(caught, Impure):
            raise Breach("pure-functions" if caught.path[0] == "environment" else "repeatable", str(caught)) from caught
        elif isinstance(caught, InputError):
            raise Breach(check, str(caught)) from caught
        reason = str(error) if isinstance(error, Breach) else tracebacks.reason(error)
        its = error.check if isinstance(error, Breach) else "in-range" if isinstance(error, IndexError) else check
        raise Breach(its, f"{reason} ({blame.place(error)}in {ground})") from error


def _short_run(program: Program) -> Run:
    """Every third trial is an evaluation."""
    scenario = program.cell.scenario
    steps, members = min(scenario.experiment.max_steps, 100), scenario.members
    trials = 3 * min(max(AGENT_STEPS // (3 * steps * members), 2), 40)
    changes: dict[str, Any] = {"evaluate_every": 3, "record": 1, "final": None, "start_from": None}
    return Run(program, 0, evolve(scenario.experiment, trials=trials, max_steps=steps, **changes))


def _finish(run: Run) -> None:
    while not run.finished:
        run.advance(10_000)


def numbers(program: Program, kernel: Kernel | None = None) -> dict[str, Any]:
    """All that a short run measured and learned, by what an error calls it."""
    run = _short_run(program)
    run.kernel = kernel
    _finish(run)
    learned = {
        f"tables.{key} of {mind.name}": array
        for mind, tables in zip(program.minds, run.tables, strict=True)
        for key, array in tables.arrays.items()
    }
    return learned | {f'the metric "{name}"': curve for name, curve in run.curves().items()}


def difference(one: dict[str, Any], other: dict[str, Any]) -> str | None:
    """The first thing that is not the same in both."""
    for name in one | other:
        if name not in one or name not in other or not np.array_equal(one[name], other[name], equal_nan=True):
            return name
    return None
