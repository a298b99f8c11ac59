"""One run of one cell. Everything that makes a run go on, from the command line to the app, goes through `Run`."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from math import inf
from time import perf_counter
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from ..codegen.program import plain_functions
from ..contracts.metric import Floats
from ..errors import InputError, KeyPath
from ..expressions.layout import Memory
from ..jit.compiler import Kernel
from ..runtime.draws import run_key
from ..scenario.model import Experiment
from ..scenario.study import Cell, located
from .checkpoints import Checkpoint, inherit
from .failures import explained, plain_arithmetic, raise_explained
from .long_curves import new_curves, release
from .naming import member_name
from .probe import probe_of
from .purity import PurityGuard
from .starting_from import start_from
from .state import RunState, dropped_trial
from .step import Step
from .windows import Windows

SLICE_SECONDS = 0.02
"""How long a run goes on between chances to stop it or to look at it."""


class Run(RunState):
    """Run `number` of a cell. It can be paused after any step, stepped by hand, and forked.

    With a `kernel` it runs compiled, and otherwise plainly. Both give the same numbers, and the kernel may be changed
    between any two steps. An `experiment` takes the place of the scenario's own. A phase that follows another
    `inherits` the checkpoints of its `sources`; `Threads.start` computes those. Its trials count from
    `first_trial`, for a test that stands in for the next trials of another run.
    """

    def __init__(
        self,
        cell: Cell,
        number: int = 0,
        *,
        experiment: Experiment | None = None,
        kernel: Kernel | None = None,
        inherits: Sequence[Checkpoint] = (),
        first_trial: int = 0,
    ) -> None:
        super().__init__(cell, number, experiment)
        self.kernel, self._guard = kernel, PurityGuard(self)
        self._slice = {True: 1, False: 1}
        """How many ticks fill a slice of time: compiled, and plainly."""
        self._begin(number, inherits, first_trial)

    def restart(self, number: int, inherits: Sequence[Checkpoint] = (), first_trial: int = 0) -> None:
        """Becomes another run of the same cell, in the same memory. Remembered values stay, since they still hold."""
        for memory in (self.world, *(learner.memory for learner in self.learners)):
            memory.reset()
        self._begin(number, inherits, first_trial)

    def change_cell(self, cell: Cell) -> None:
        """Takes the values of another cell that has the same program. Call `restart` next."""
        with located(cell.layers):
            values = list(self.program.values(cell.scenario))
        self.cell, self.scenario, self.experiment, self.inherits = cell, cell.scenario, cell.scenario.experiment, ()
        self.learners = [evolve(each, assignment=each.group.assignment(self.scenario)) for each in self.learners]
        for memory in (self.world, *(learner.memory for learner in self.learners)):
            memory.set_starts(values)
        self.data = Memory(self.program.module.data, values)  # zeroing the old one would touch all that it reserves
        self._guard = PurityGuard(self)
        vars(self).pop("functions", None)

    def _begin(self, number: int, inherits: Sequence[Checkpoint], first_trial: int) -> None:
        self.number, self.w.run_key = number, run_key(self.experiment.seed, number)
        self.w.trial = first_trial - 1
        self._measure_from_here()
        if self.cell.parent:
            if len(inherits) != (2 if self.cell.partners else 1):
                raise ValueError(f'"{self.cell.phase}" follows another phase. Start its runs with Threads.start().')
            inherit(self, inherits)
        elif self.experiment.start_from:
            start_from(self, self.experiment.start_from, self.tick)
        else:
            self.draw_networks(self.w.run_key)

    def _measure_from_here(self) -> None:
        """Makes the experiment's trials those that come next."""
        w, experiment = self.w, self.experiment
        w.max_steps, w.record = experiment.max_steps, experiment.record
        w.evaluate_every = experiment.evaluate_every or 0
        w.final_from = experiment.reported - experiment.final_trials
        w.last_reported, w.may_end, w.ended = experiment.reported - 1, experiment.until is not None, False
        w.reported = w.points = w.all_steps = w.agent_steps = w.logged = 0
        self.world[self.program.world.final_totals][:] = self.world[self.program.world.point_totals][:] = 0
        self._first_trial = self.trials_over
        self._totals = new_curves(len(self.program.world.columns), max(experiment.points, 1))
        self._windows = Windows(self)

    def run_until(
        self,
        trials: int | None = None,
        *,
        ticks: float = inf,
        seconds: float = inf,
        watch: Callable[["Run"], None] | None = None,
    ) -> bool:
        """Goes on until that many of the experiment's trials are over, or all of them. Returns whether they are.

        It stops early after `ticks` steps and starts of trials, or after about `seconds`. `watch` is called about fifty
        times a second, and may raise an exception to call the work off.
        """
        if ticks == 1 and not watch:  # there is no slice to size
            self._advance(1, trials)
            return self.has_played(trials)
        deadline = perf_counter() + seconds
        while ticks > 0 and not self.has_played(trials):
            compiled, began, before = self.kernel is not None, perf_counter(), self._ticks
            share = min((deadline - began) / SLICE_SECONDS, 1.0)
            self._advance(int(min(ticks, max(self._slice[compiled] * share, 1))), trials)
            taken, now = self._ticks - before, perf_counter()
            fitting = int(taken * SLICE_SECONDS / max(now - began, 1e-7))
            self._slice[compiled] = max(1, min(16 * self._slice[compiled], fitting))
            ticks -= taken
            release(self._totals)
            if watch:
                watch(self)
            if now >= deadline:
                break
        return self.has_played(trials)

    def tick(self) -> None:
        """Takes one step, or starts the next trial if none is under way."""
        self._advance(1)

    def has_played(self, trials: int | None = None) -> bool:
        """Whether that many of the experiment's trials are over, or else all that there will be."""
        return self.ended or (self.over and self.trials_over >= self._first_trial + self._at_most(trials))

    @property
    def finished(self) -> bool:
        return self.has_played()

    def start_trial(self) -> Step:
        """Starts the next trial, and returns its start. A trial that is under way is dropped, and not reported."""
        self._drop_trial()
        self.tick()
        return Step.of(self, {name: np.zeros(agent.members, bool) for name, agent in self.scenario.agents.items()})

    def step(self, actions: Mapping[str, ArrayLike] | None = None) -> Step:
        """Takes one step of the trial that is under way, and returns it.

        `actions` replace the learners' choices. They give, by agent, the number of each member's action, or -1 to
        leave a member to its learner.
        """
        if self.over:
            raise ValueError("no trial is under way. Call start_trial() first.")
        acted = {name: self.acting(agent).copy() for name, agent in self.scenario.agents.items()}
        for name, field in self.program.world.given.items():
            given = np.asarray((actions or {}).get(name, -1))
            if (given >= self.scenario.agents[name].actions).any():
                raise ValueError(f"{name} has no action {given.max()}.")
            self.world[field][:] = given = np.where(acted[name], given, -1)
            members = np.flatnonzero(given >= 0)
            if (illegal := members[~self.legal(self.scenario.agents[name])[members, given[members]]]).size:
                who = member_name(self.scenario.agents[name], int(illegal[0]))
                raise InputError(f"action {given[illegal[0]]} is not legal for {who} in this step.")
        self.w.actions_given = bool(actions)
        try:
            self.tick()
        finally:
            self.w.actions_given = False
        return Step.of(self, acted)

    def fork(self, greedy_trials: int) -> "Run":
        """Returns a copy that plays some greedy trials, and measures only those. This run is left as it is.

        They are the trials that this run has yet to meet.
        """
        greedy = evolve(self.experiment, trials=greedy_trials, evaluate_every=1, start_from=None, until=None)
        greedy = evolve(greedy, final=greedy_trials, record=greedy_trials)
        copy = Run(self.cell, self.number, experiment=greedy, kernel=self.kernel, inherits=self.inherits)
        copy.world.bytes[:] = self.world.bytes
        for theirs, ours in zip(copy.learners, self.learners, strict=True):
            with self.handling_objects(ours, "copied"):
                theirs.memory.copy_from(ours.memory)
        copy._drop_trial()
        copy._measure_from_here()
        return copy

    def evaluate(self, expression: str, path: KeyPath = ()) -> Any:
        """Returns the value of any expression, as a metric would see it now. `path` is the key that errors name."""
        probe = probe_of(self.cell, expression, path)
        with explained(self, probe.module, probe.source):
            return probe.function(self.w, probe.data.plain)

    def curves(self) -> dict[str, Floats]:
        """Returns each metric's points that are complete so far. After `until` has held, it keeps its last value."""
        record, reported = self.experiment.record, self.w.reported
        points = self.experiment.points if self.finished else reported // record
        means = self._totals[:, :points]
        if record == 1 and self.ended:
            means[:, reported:] = self.world[self.program.world.measured][:, None]
        elif record > 1:
            firsts = record * np.arange(points)
            wanted = np.minimum(record, self.experiment.reported - firsts)
            means = self._padded_mean(means, np.clip(reported - firsts, 0, wanted), wanted)
        return dict(sorted([*zip(self.program.world.columns, means, strict=True), *self._windows.curves().items()]))

    def finals(self) -> dict[str, float]:
        """Returns each metric of a finished run: its mean over the final trials, or its value in its last window."""
        self._guard.after_run()
        world, wanted = self.program.world, self.experiment.final_trials
        played = max(self.w.reported - self.w.final_from, 0)
        means = self._padded_mean(self.world[world.final_totals][:, None], played, wanted)[:, 0].tolist()
        finals = dict(zip(world.columns, means, strict=True))
        finals |= {name: self.measured[name] for name in self.scenario.ending_metrics}
        finals |= {name: float(curve[-1]) for name, curve in self._windows.curves().items()}
        return dict(sorted(finals.items()))

    def _padded_mean(self, totals: Floats, played: Any, wanted: Any) -> Floats:
        """Returns means over `wanted` trials from totals over `played`. The last trial stands in for those missing."""
        if not self.ended:
            return np.asarray(totals / wanted)
        last = self.world[self.program.world.measured][:, None]
        with np.errstate(invalid="ignore"):  # a metric may be infinite
            padded = np.where(played == wanted, totals, totals + last * (wanted - played)) / wanted
        return np.where(played == 0, last, padded)

    @cached_property
    def functions(self) -> dict[str, Any]:
        """This run's own copy of the program as plain Python. Replacing a function here changes only this run."""
        self._guard.before_plain_code()
        return plain_functions(self.program.source, self.program.module, self.scenario)

    @property
    def _ticks(self) -> int:
        return self.steps_taken + self.trial

    def _at_most(self, trials: int | None) -> int:
        return self.experiment.trials if trials is None else min(trials, self.experiment.trials)

    def _drop_trial(self) -> None:
        for field, value in dropped_trial(self.program).items():
            self.world[field][...] = value

    def _advance(self, ticks: int, trials: int | None = None) -> None:
        """Calls the generated loop once."""
        last = self._first_trial + min(self._at_most(trials), self._windows.next_stop)
        others = self._totals, self._windows.log, ticks, last
        try:
            if self.kernel:
                self.kernel(self.world.bytes, self.data.bytes, tuple(x.memory.bytes for x in self.learners), *others)
            else:
                with plain_arithmetic():
                    tables = tuple(learner.memory.plain for learner in self.learners)
                    self.functions["advance"](self.w, self.data.plain, tables, *others)
        except Exception as error:
            raise_explained(error, self, self.program.module, self.program.source, compiled=self.kernel is not None)
        self._windows.drain()
