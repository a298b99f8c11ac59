"""Copies of one scenario's world, stepped together with actions from outside. Both kinds of environment stand on it."""

import secrets
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..codegen.program import bytecode
from ..codegen.vector_program import Arrays, Outcome, VectorProgram, View
from ..errors import InputError
from ..expressions.layout import MAX_BYTES, Field
from ..jit.compiler import Compilation, EntryPoint, Kernel
from ..results.places import some_of
from ..running.failures import plain_arithmetic, raise_explained, when
from ..running.run import Run
from ..running.state import dropped_trial
from ..runtime.draws import run_key
from ..scenario.model import Experiment
from ..scenario.resolved import Agent
from ..scenario.study import Cell
from .problems import without_learners

ENDLESS = 10**12


class RefusedAction(Exception):
    """One member's action is out of range or not legal. No copy has taken the step."""

    def __init__(self, copy: int, agent: Agent, member: int, action: int, legal: NDArray[np.bool_]) -> None:
        super().__init__(copy, agent.name, member, action)
        self.copy, self.agent, self.member, self._action, self._legal = copy, agent, member, action, legal

    def explained(self, who: str, given: str | None) -> InputError:
        """Returns the error for the user, who calls the member `who` and gave it `given`, or nothing."""
        if 0 <= self._action < self.agent.actions:
            allowed = some_of(map(str, np.flatnonzero(self._legal)))
            return InputError(
                f'action {self._action} is not legal for {who} now. Its info\'s "action_mask" allows {allowed}.'
            )
        fault = "and was given none" if given is None else f"not {given}"
        return InputError(f"{who} needs an action from 0 to {self.agent.actions - 1}, {fault}.")


class Copies:
    """After `reset(seed)`, copy k has the draws of run k of an experiment with that seed.

    It runs plainly until it is given the `kernel` of its `compilation`, which can be between any two steps. With
    `autoreset`, a copy starts its next trial in the step that ends one. With `state`, each view holds the state.
    Every call returns new arrays.
    """

    def __init__(self, cell: Cell, count: int, encoding: str, *, autoreset: bool, state: bool = False) -> None:
        self.count, self._autoreset, self._with_state = count, autoreset, state
        self.kernel: Kernel | None = None
        self.seeded = self.under_way = False
        """`under_way` is whether every copy is in a trial, so that they can take a step."""
        experiment = Experiment(trials=ENDLESS, record=ENDLESS, max_steps=cell.scenario.experiment.max_steps)
        self._run = run = Run(without_learners(cell), experiment=experiment)
        """Its `data` serves all the copies. Its world is where Python works on one of them."""
        self.program = VectorProgram(run.scenario, run.program.world, encoding)
        if count > (most := max(MAX_BYTES // self.program.bytes_per_copy(state=state), 1)):
            raise InputError(f"{count:,} copies would take more than {MAX_BYTES / 1e9:g} GB. At most {most:,} fit.")
        self._worlds = _Worlds(run, count)
        self._curve, self._log = np.zeros((len(run.program.world.columns), 1)), np.zeros((1, run.program.log.width))
        self._at_copy = np.zeros(1, np.int64)
        self._no_view = self.program.new_view(0, state=False)

    @cached_property
    def compilation(self) -> Compilation:
        program, view = self.program, tuple(self._no_view)
        arguments = (program.new_actions(0), view, view, tuple(program.new_outcome(0)), self._at_copy[:0], 0)
        return Compilation(self._run.program, self._run.scenario, EntryPoint("step_copies", program.source, arguments))

    def reset(self, seed: int | None) -> View:
        """Starts a trial in each copy: its first if there is a seed, and otherwise its next."""
        self.under_way = False
        if seed is not None or not self.seeded:
            self._start_runs(secrets.randbits(63) if seed is None else seed)
        for field, value in dropped_trial(self._run.program).items():
            self._worlds.column(field)[...] = value
        view = self._only_view(ticks=1, state=self._with_state)
        self.under_way = True
        return view

    def step(self, actions: Arrays) -> tuple[View, View, Outcome]:
        """Takes one step in each copy. Returns the view after it, the last view of each that ended, and its outcome.

        `actions` must be arrays of exactly the kind that `program.new_actions` makes. Raises `RefusedAction`.
        """
        if not self.under_way:
            raise InputError("no episode is under way. Call reset() first.")
        program, final_view = self.program, self._no_view
        view, outcome = program.new_view(self.count, state=self._with_state), program.new_outcome(self.count)
        if self._autoreset:
            final_view = program.new_view(self.count, state=self._with_state, zeros=True)
        self.under_way = False  # and so it stays if a rule fails, since only some copies have then taken the step
        member = self._step_copies(actions, view, final_view, outcome, ticks=2 if self._autoreset else 1)
        self.under_way = self._autoreset or not (outcome.terminations | outcome.truncations).any()
        if member >= 0:
            raise self._refusal(actions, member)
        return view, final_view, outcome

    def state(self) -> NDArray[np.float64]:
        """Returns `[copy, entry]`: every state, partner and role in name order."""
        if not self.seeded:
            raise InputError("there is no state yet. Call reset() first.")
        return self._only_view(ticks=0, state=True).state

    def _start_runs(self, seed: int) -> None:
        run, worlds, self.seeded = self._run, self._worlds, False
        run.restart(0)
        worlds.rows[:] = run.world.bytes
        worlds.column(self.program.world.layout.fields["run_key"])[:] = [run_key(seed, k) for k in range(self.count)]
        if any(agent.network and agent.network.plugin.random for agent in run.scenario.agents.values()):
            with worlds:
                for copy in range(self.count):
                    run.draw_networks(worlds[copy].run_key)
        self.seeded = True

    def _only_view(self, ticks: int, state: bool) -> View:
        """Returns the view after ticks that take no step."""
        program = self.program
        view = program.new_view(self.count, state=state)
        self._step_copies(program.new_actions(self.count), view, self._no_view, program.new_outcome(0), ticks)
        return view

    def _step_copies(self, actions: Arrays, view: View, final_view: View, outcome: Outcome, ticks: int) -> int:
        """Calls the generated loop once."""
        run, worlds = self._run, self._worlds
        arguments = (), self._curve, self._log, actions, view, final_view, outcome, self._at_copy, ticks
        try:
            if self.kernel:
                return int(self.kernel(worlds.records, run.data.bytes, *arguments))
            with worlds, plain_arithmetic():
                return int(self._plain_step_copies(worlds, run.data.plain, *arguments))
        except BaseException as error:
            run.data.reset()  # its scratch space may be half used
            if not isinstance(error, Exception):
                raise
            copy = self._show_copy_at_hand()
            moment = f"This happened {when(run)}, in copy {copy}." if self._autoreset else None
            module, source = run.program.module, run.program.source
            raise_explained(error, run, module, source, compiled=self.kernel is not None, moment=moment)

    @cached_property
    def _plain_step_copies(self) -> Any:
        exec(bytecode(f"from __future__ import annotations\n\n{self.program.source}"), self._run.functions)
        return self._run.functions["step_copies"]

    def _show_copy_at_hand(self) -> int:
        """Puts the world at which the loop stopped into the run, and returns its number."""
        copy = int(self._at_copy[0])
        self._run.world.bytes[:] = self._worlds.rows[copy]
        return copy

    def _refusal(self, actions: Arrays, number: int) -> RefusedAction:
        copy, agents = self._show_copy_at_hand(), self.program.agents
        at, member = [(at, member) for at, agent in enumerate(agents) for member in range(agent.members)][number]
        legal = self._run.legal(agents[at])[member].copy()
        return RefusedAction(copy, agents[at], member, int(actions[at][copy, member]), legal)


class _Worlds:
    """The copies' worlds, as the rows of one array of bytes. Compiled code is given `records`.

    Python reaches one at a time, in a `with` block: `worlds[copy]` moves it into the run, and returns the run's `w`.
    """

    def __init__(self, run: Run, count: int) -> None:
        self._run, size = run, len(run.world.bytes)
        self.rows = np.zeros((count, size), np.uint8)
        self.records = self.rows.view(f"V{size}").reshape(count)
        self._in_run: int | None = None

    def column(self, field: Field) -> NDArray[Any]:
        """Returns a view of one field in all the copies."""
        shape, strides = (len(self), *field.shape), (self.rows.shape[1], *field.strides)
        return np.ndarray(shape, field.dtype, self.rows, field.offset, strides)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, copy: int) -> Any:
        if copy != self._in_run:
            self._put_back()
            self._run.world.bytes[:], self._in_run = self.rows[copy], copy
        return self._run.w

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._put_back()

    def _put_back(self) -> None:
        if self._in_run is not None:
            self.rows[self._in_run], self._in_run = self._run.world.bytes, None
