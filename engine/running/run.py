"""One run of one cell. It can be paused after any step, and can change between plain and compiled as it goes."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from ..contracts.metric import Floats
from ..errors import InputError, ScenarioError
from ..expressions.layout import Memory
from ..jit import jitted
from ..codegen.learner_layout import LearnerGroup
from ..codegen.plugin_calls import blame, plugin_calls
from ..codegen.program import Program
from .purity import Constants, check_purity
from ..runtime.draws import mix, stream
from ..runtime.rules import Fault
from ..scenario.model import Experiment
from .windows import Windows


@frozen
class Record:
    """Everything that is kept of a finished run."""

    run: int
    curves: dict[str, Floats]
    """For each metric, a point for each `record` reported trials, or for each window."""
    final: dict[str, float]
    """Each metric over the final trials, or in its last window."""
    agent_steps: int


class _DivisionLog:
    """Told by NumPy of each division by zero. Its `//` and `%` would give 0, so they raise as compiled code does."""

    def write(self, message: str) -> None:
        if any(operation in message for operation in ("scalar floor_divide", "scalar remainder", "scalar divmod")):
            raise ZeroDivisionError("integer division or modulo by zero")


class Run:
    def __init__(self, program: Program, number: int = 0, experiment: Experiment | None = None) -> None:
        self.program, self.experiment = program, experiment or program.cell.scenario.experiment
        self._outside_calls = [call for call in plugin_calls(program) if not call.built_in]
        for call in self._outside_calls:
            check_purity(program, call)
        self._constants: Constants | None = None
        self.world, self.data = Memory(program.world.layout), Memory(program.module.data)
        self.tables = [Memory(mind.layout) for mind in program.minds]
        self.w = self.world.plain
        self.kernel: Callable[..., None] | None = None
        """The compiled loop. Without one the run is plain."""
        self._plain = (self.w, self.data.plain, tuple(tables.plain for tables in self.tables))
        self._compiled = (self.world.bytes, self.data.bytes, tuple(tables.bytes for tables in self.tables))
        self._begin(number)

    def restart(self, number: int) -> None:
        """Becomes another run of the same cell, in the same memory."""
        for memory in (self.world, *self.tables):
            memory.reset()
        self._begin(number)

    def _begin(self, number: int) -> None:
        w, experiment = self.w, self.experiment
        self.number, w.run_key = number, mix(stream("seed", experiment.seed), number)
        w.max_steps, w.evaluate_every, w.record = (
            experiment.max_steps,
            experiment.evaluate_every or 0,
            experiment.record,
        )
        w.final_from = experiment.reported - experiment.final_trials
        self._totals = np.zeros((len(self.program.measures.names), max(experiment.points, 1)))
        self._windows = Windows(self.program, experiment, w)
        if experiment.start_from:
            from .checkpoints import start_from

            start_from(self, experiment.start_from)

    @cached_property
    def functions(self) -> dict[str, Any]:
        """This run's own copy of the plain module."""
        if self._outside_calls:
            jitted.renew(tuple(call.function for call in self._outside_calls))
            self._constants = Constants(self.program, self._outside_calls)
        return self.program.plain()

    @property
    def finished(self) -> bool:
        return bool(self.w.over and self.w.trial + 1 >= self.experiment.trials)

    def advance(self, ticks: int, trials: int | None = None) -> None:
        """Goes on for at most `ticks` steps and trial starts, or until `trials` trials are over."""
        self._call(
            self.kernel, ticks, self.experiment.trials if trials is None else min(trials, self.experiment.trials)
        )

    def play(self, actions: Mapping[tuple[str, int], int]) -> None:
        """One plain tick, in which some members, by agent and index, take the given actions."""

        def intervene(w: Any) -> None:
            for (agent, member), action in actions.items():
                self.field(self.program.world.action[agent])[member] = action

        before, self.functions["intervene"] = self.functions["intervene"], intervene
        try:
            self._call(None, 1, self.experiment.trials)
        finally:
            self.functions["intervene"] = before

    def field(self, code: str) -> Any:
        """The array behind a name that `World` or a `LearnerGroup` gives, such as `w.x`."""
        return self.world.arrays[code.removeprefix("w.")]

    def _call(self, kernel: Callable[..., None] | None, ticks: int, trials: int) -> None:
        log, trials = self._windows.log, min(trials, self._windows.next_stop)
        try:
            if kernel:
                kernel(*self._compiled, self._totals, log, ticks, trials)
            else:
                with np.errstate(all="ignore", divide="log", call=_DivisionLog()):
                    self.functions["advance"](*self._plain, self._totals, log, ticks, trials)
        except Fault as fault:
            raise self.program.explain(self.program.module, fault.args[0], self.w, self.number) from None
        except (InputError, MemoryError):
            raise
        except Exception as error:
            blamed = blame(self.program, error, self.w, self.number, compiled=kernel is not None)
            raise blamed or self.program.internal_error(error) from error
        self._windows.drain()

    def curves(self) -> dict[str, Floats]:
        """The points that are complete so far."""
        record, reported = self.experiment.record, self.w.reported
        points = self.experiment.points if self.finished else reported // record
        means = self._totals[:, :points]
        if record > 1:
            means = means / np.minimum(record, reported - record * np.arange(points))
        return dict(sorted([*zip(self.program.measures.names, means, strict=True), *self._windows.curves().items()]))

    def _check_tables(self) -> None:
        """Raises an error for tables that make choices meaningless, which nothing else would show."""
        for mind, memory in zip(self.program.minds, self.tables, strict=True):
            if fault := _fault_in_tables(mind, memory.arrays):
                reason = f'"{mind.assignment.use}" {fault} This happened in run {self.number}.'
                raise self.program.cell.layers.locate(ScenarioError(mind.assignment.path, reason))

    def result(self) -> Record:
        self._check_tables()
        if self._constants:
            self._constants.check()
        curves, names = self.curves(), self.program.measures.names
        final = dict(zip(names, (self.field("w.final") / self.experiment.final_trials).tolist(), strict=True))
        final = {name: final.get(name, float(curve[-1])) for name, curve in curves.items()}
        members = self.program.cell.scenario.members
        return Record(self.number, curves, final, self.w.all_steps * members)


def _fault_in_tables(mind: LearnerGroup, tables: dict[str, Any]) -> str | None:
    """What a learner has done wrong to its tables, if anything."""
    for name, field in mind.layout.fields.items():
        if np.isnan(tables[name].max()) and not np.isnan(field.start if field.start is not None else 0).any():
            return f'put NaN in its table "{name}".'
    built_in = type(mind.assignment.learner).__module__.startswith("coordtui.")
    if built_in or not {"values", "best", "ties"} <= tables.keys():
        return None
    if not np.array_equal(tables["values"].max(axis=1), tables["best"][:, 0]):
        return "left tables.best out of date. Change tables.values only with set_value."
    return None
