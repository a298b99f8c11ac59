"""A run's state is three buffers: the world, remembered values, and the learners' tables.

Plain and compiled code work on the same bytes, so a run can change from one to the other between any two steps.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from .. import tracebacks
from ..codegen.learner_layout import LearnerGroup
from ..codegen.program import Program, program_of
from ..contracts.optional_methods import has_own
from ..errors import ScenarioError
from ..expressions.layout import Field, Memory
from ..scenario.model import Experiment
from ..scenario.networks import Adjacency
from ..scenario.resolved import Agent, LearnerAssignment, Variable
from ..scenario.study import Cell, located

_COPYING = ("contextlib", "copy", "copyreg")
"""Modules whose lines tell a plugin's author nothing."""


@frozen(eq=False)
class RunningLearner:
    """One learner of a run, with the tables that it has filled so far."""

    group: LearnerGroup
    assignment: LearnerAssignment
    memory: Memory

    @cached_property
    def tables(self) -> dict[str, NDArray[Any]]:
        """Each `Table` as `[owner, observation, column]`. These are views, so writing to one changes the run."""
        return {name: self.group.by_owner(self.memory[field]) for name, field in self.group.tables.items()}

    @cached_property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """Views of each `Array` that is kept. The first axis is the owners' or the members', or else of length 1."""
        return {
            name: self.memory[field][None] if array.per == "population" else self.memory[field]
            for name, (field, array) in self.group.arrays.items()
            if array.kept
        }

    @property
    def kept(self) -> dict[str, NDArray[Any]]:
        """All that it has learned."""
        return self.tables | self.arrays

    @property
    def initialises(self) -> bool:
        """Whether the learner fills its new tables itself."""
        return has_own(self.assignment.learner, "initialise")

    @property
    def starts(self) -> dict[str, NDArray[Any]]:
        """What each array, and a row of each table, held before anything was learned."""
        fields, starts = self.group.layout.fields, self.memory.starts
        return {name: np.ravel(starts.get(fields[name], 0)).astype(fields[name].dtype) for name in self.kept}


def dropped_trial(program: Program) -> dict[Field, int]:
    """Returns what to write into a world's fields to end its trial early.

    That forgets what its metrics have gathered, and its choices that wait to be learned.
    """
    waiting = [group.pending.waiting for group in program.groups if group.pending]
    cleared = dict.fromkeys([*program.world.metric_memory.values(), *waiting], 0)
    return cleared | {program.world.layout.fields["over"]: True}


class RunState:
    """The memory of one run of a cell, with the cell's values bound, and the ways to read it by name.

    The arrays that it gives are views: they follow the run as it goes on.
    """

    def __init__(self, cell: Cell, number: int = 0, experiment: Experiment | None = None) -> None:
        self.number, self.experiment = number, experiment or cell.scenario.experiment
        self.cell, self.scenario, self.program = cell, cell.scenario, program_of(cell)
        with located(cell.layers):
            values = list(self.program.values(self.scenario))
        self.world, self.data = Memory(self.program.world.layout, values), Memory(self.program.module.data, values)
        self.learners = [
            RunningLearner(group, group.assignment(self.scenario), Memory(group.layout, values))
            for group in self.program.groups
        ]
        self.w = self.world.plain
        """The world as generated code sees it."""
        self.network_key = 0
        """The key with which its random networks were drawn."""
        self.inherits: tuple[Any, ...] = ()
        """The checkpoints that it started from, if its phase follows another."""

    @property
    def key(self) -> int:
        """The random key from which all the run's draws are derived."""
        return int(self.w.run_key)

    @property
    def trial(self) -> int:
        """The trial that is under way or has just ended, from 0. It is -1 before the first."""
        return int(self.w.trial)

    @property
    def step_number(self) -> int:
        """The step that was taken last, from 0. It is -1 at the start of a trial."""
        return int(self.w.step)

    @property
    def over(self) -> bool:
        """Whether the run is between trials."""
        return bool(self.w.over)

    @property
    def trials_over(self) -> int:
        return self.trial + self.over

    @property
    def learning(self) -> bool:
        """False in a trial that evaluates, in which learners are greedy and change no table."""
        return bool(self.w.learning)

    @property
    def steps_taken(self) -> int:
        """In all its trials together."""
        return int(self.w.all_steps)

    @property
    def agent_steps(self) -> int:
        """The steps of all the members that took part, together."""
        return int(self.w.agent_steps)

    @property
    def ended(self) -> bool:
        """Whether the experiment's `until` has ended the run."""
        return bool(self.w.ended)

    @property
    def trial_return(self) -> float:
        """The `return` of this trial so far."""
        return float(self.w.trial_return)

    @property
    def measured(self) -> dict[str, float]:
        """The metrics of the last trial that was reported, other than window metrics."""
        return dict(zip(self.program.world.columns, self.world[self.program.world.measured].tolist(), strict=True))

    @contextmanager
    def undone_afterwards(self) -> Iterator[None]:
        """Puts the world back as it was when the block ends. Tables and curves are not put back."""
        saved = self.world.bytes.copy()
        try:
            yield
        finally:
            self.world.bytes[:] = saved

    def position(self, variable: Variable, *, before: bool = False) -> NDArray[Any]:
        """Returns a variable's position in its domain, or its value if it is real: now, or before the last step.

        If each member has its own, the first axis is the members'. The variable's own shape follows.
        """
        world = self.program.world
        return self.world[world.before(variable) if before else world.after(variable)].reshape(world.shape_of(variable))

    def parameter(self, name: str) -> NDArray[Any]:
        """Returns the value of a parameter that is a number and sizes nothing. Writing to it changes the run."""
        return self.world[self.program.world.parameters[name]]

    def actions(self, agent: Agent) -> NDArray[Any]:
        """Returns the number of each member's last action."""
        return self.world[self.program.world.action[agent.name]]

    def acting(self, agent: Agent) -> NDArray[np.bool_]:
        """Returns whether each member will take a turn in the coming step."""
        field = self.program.world.acting.get(agent.name)
        has_turn = self.world[field].astype(bool) if field else np.ones(agent.members, bool)
        return has_turn & self.taking_part(agent) if agent.leaves_some_out else has_turn

    def taking_part(self, agent: Agent) -> NDArray[np.bool_]:
        """Returns whether each member takes part in this trial. One that matching leaves without a partner does not."""
        if not agent.leaves_some_out:
            return np.broadcast_to(True, agent.members)
        return np.asarray(self.position(agent.variables["partner"]) < agent.members)

    def legal(self, agent: Agent) -> NDArray[np.bool_]:
        """Returns `[member, action]`: whether it is legal in the coming step. It holds only for members that act."""
        field = self.program.world.legal.get(agent.name)
        return self.world[field].view(bool) if field else np.broadcast_to(True, (agent.members, agent.actions))

    def adjacency(self, agent: Agent) -> Adjacency:
        """Returns the network of a population that has one, as it is in this run."""
        fields = self.program.world.networks[agent.name]
        first = self.world[fields.first]
        return Adjacency(first, self.world[fields.neighbours][: first[-1]])

    def draw_networks(self, run_key: int) -> None:
        """Fills in each population's network. A random one is a function of the key."""
        self.network_key = int(run_key)
        with located(self.cell.layers):
            for field, values in self.program.network_values(self.scenario, run_key):
                self.world[field][: len(values)] = values

    def inherit_state(self, variable: Variable, positions: NDArray[Any]) -> None:
        """Gives a variable with `keep` its first value, in place of its start."""
        self.position(variable)[...] = self.position(variable, before=True)[...] = positions
        self.world[self.program.world.inherited[variable.label]][...] = True

    def inherit_tables(self, learner: RunningLearner, tables: dict[str, NDArray[Any]], members: Any = ...) -> None:
        """Gives some members of a learner, or all, their first tables. One that was shared is copied for each."""
        memos: defaultdict[int, dict[int, Any]] = defaultdict(dict)  # an owner's objects may refer to each other
        for name, own in learner.kept.items():
            if name not in tables:
                continue
            whose = members if len(own) == learner.group.task.members else ...
            given = np.broadcast_to(tables[name], own.shape)
            if own.dtype != object:
                own[whose] = given[whose]
                continue
            for owner in np.arange(len(own))[whose]:
                with self.handling_objects(learner, "copied for a later phase"):
                    own[owner : owner + 1] = deepcopy(given[owner : owner + 1], memos[owner])
        for field in learner.group.notes.values():
            learner.memory[field][...] = learner.memory.starts.get(field, 0)
        if learner.group.filled:
            self.world[learner.group.filled][members if learner.group.task.owners > 1 else ...] = True

    @contextmanager
    def handling_objects(self, learner: RunningLearner, done: str) -> Iterator[None]:
        """Turns whatever a learner's Python objects raise into an error at its key. `done` is such as "copied"."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            what = (
                f'the objects of "{learner.assignment.use}" cannot be {done}: {tracebacks.reason(error).rstrip(".")}.'
            )
            frames = [each for each in tracebacks.frames_of(error) if tracebacks.module_name(each[0]) not in _COPYING]
            advice = " An object can leave a part out with __getstate__." if done.startswith("copied") else ""
            reason = "\n".join([what + advice, *tracebacks.quoted_lines(frames)])
            raise self.cell.layers.locate(ScenarioError(learner.assignment.path, reason)) from error

    def rewards(self, agent: Agent) -> NDArray[np.float64]:
        """Returns each member's reward for the last step."""
        return np.broadcast_to(self.world[self.program.world.reward_of(agent.name)], agent.members)

    def observations(self, learner: RunningLearner, *, before: bool = False) -> NDArray[np.int64]:
        """Returns the number of each member's observation: the one that it will choose on, or the one that it did."""
        field = learner.group.observation if before else learner.group.next_observation
        return np.broadcast_to(self.world[field], learner.group.task.members)

    def decides_for(self, learner: RunningLearner) -> NDArray[np.bool_]:
        """Returns whether the learner decides for each member of its agent. Groups are drawn as a run starts."""
        agent = self.scenario.agents[learner.group.agents[0]]
        if learner.assignment.group:
            return np.asarray(self.position(agent.variables[learner.assignment.group]) == 1)
        joined = [self.position(agent.variables[each.group]) for each in agent.learners if each.group]
        return np.asarray(sum(joined, np.zeros(agent.members)) == 0)

    def learner_of(self, agent: str, member: int) -> RunningLearner:
        """Returns the learner that decides for a member."""
        candidates = [learner for learner in self.learners if agent in learner.group.agents]
        return next(learner for learner in candidates if learner.group.team or self.decides_for(learner)[member])
