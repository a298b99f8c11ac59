"""Asks a running learner what it would do at any observation. A copy answers, so the run is left as it is."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..codegen.learner_calls import LearnerCalls
from ..codegen.learner_layout import LEGAL_ACTIONS
from ..codegen.program import list_values, plain_functions
from ..codegen.scenario_translator import ScenarioTranslator
from ..codegen.variables import Context, Time
from ..contracts.learner import Turn
from ..contracts.optional_methods import has_own, why_no_probability
from ..contracts.settings import Kind
from ..expressions.layout import Memory
from ..expressions.lists import Member
from ..expressions.values import EXACT, Scalar, number
from ..expressions.writer import Module
from .failures import explained, plain_arithmetic
from .state import RunningLearner, RunState


class WorkingMemory:
    """The arrays that a learner does not keep, as they are now. Even a greedy `act` may change them."""

    def __init__(self, learner: RunningLearner) -> None:
        self._arrays = [learner.memory[field] for field, array in learner.group.arrays.values() if not array.kept]
        self._saved = deepcopy(self._arrays)

    def put_back(self) -> None:
        for array, saved in zip(self._arrays, self._saved, strict=True):
            array[...] = deepcopy(saved) if saved.dtype == object else saved


class LearnerProbe:
    """A copy of one member's learner. A team is the member 0.

    Call `copy_tables` and `read_rates` before the first question, and again to catch up with the run.
    """

    def __init__(self, run: RunState, learner: RunningLearner, member: int) -> None:
        self._run, self._original, self._group, self._member = run, learner, learner.group, member
        self._copy = RunningLearner(learner.group, learner.assignment, Memory(learner.group.layout))
        self._learner: Any = learner.assignment.learner.with_task(learner.group.task)
        self._tables, self._working = self._copy.memory.plain, WorkingMemory(self._copy)
        self._rates: Any = None
        self.has_worth = has_own(self._learner, "worth")
        self.follows_a_rule = any(kind is Kind.ACTION for kind, _ in self._group.schedules.values())
        """Whether a setting gives its action. That reads the world, so only the present observation can be asked."""
        self.has_probability = not (self.follows_a_rule or why_no_probability(type(self._learner)))
        self._write_rates()

    def _write_rates(self) -> None:
        """Generates the function that works out the member's rates for the coming step."""
        run = self._run
        self._module = Module(words=dict(run.program.module.words))
        translator = ScenarioTranslator(Context(run.scenario, run.program.world, self._module), Time.BEFORE, ahead=True)
        schedules = LearnerCalls(translator, self._group, 0).schedules
        me, visits = Member(self._group.agents[0], number(self._member)), Scalar("visits_", "float", 1, EXACT)
        rates = schedules.rates(me, (Kind.SCHEDULE, Kind.EXPLORATION, Kind.ACTION), {Kind.EXPLORATION: visits})
        translator.out.line(f"return {rates}")
        self._source = translator.source("rates_(w, data, tables, visits_)")
        self._rates_function = plain_functions(self._source, self._module, run.scenario)["rates_"]
        self._data = Memory(self._module.data, list_values(self._module, run.scenario))

    def copy_tables(self) -> None:
        """Takes over all that the learner holds now."""
        with self._run.handling_objects(self._original, "copied"):
            self._copy.memory.copy_from(self._original.memory)
            self._working = WorkingMemory(self._copy)

    def read_rates(self) -> None:
        """Takes the rates with which the member will next choose."""
        run, visits = self._run, 1.0
        if field := self._group.visits.get(Kind.EXPLORATION):
            turn = self.turn(self.present)
            visits += float(self._original.memory[field][turn.row, 0, turn.lane])
        with run.undone_afterwards(), explained(run, self._module, self._source):
            self._rates = self._rates_function(run.w, self._data.plain, [self._tables], visits)

    @property
    def present(self) -> tuple[float, ...]:
        """The observation on which the member will next choose: each part's position, or its value if it is real."""
        parts: list[float] = []
        for variable, member in self._group.sees:
            positions = self._run.position(variable)
            if variable.owner:
                positions = positions[self._member if member is None else member]
            parts += np.ravel(positions).tolist()
        return tuple(parts)

    def turn(self, observation: Sequence[float]) -> Turn:
        """Returns the member's greedy turn at an observation. The state, if it sees that, is the present one."""
        group, member, row = self._group, self._member, 0
        if group.numbered:
            for position, size in zip(observation, group.task.features, strict=True):
                row = row * size + int(position)
        features = np.array(observation, float) if group.features else None
        state = self._run.world[group.state.coming][member].copy() if group.state else None
        return Turn(*group.place(member, row), False, 0, member, group.owner_of(member), features, state)

    def act(self, turn: Turn, legal: ArrayLike = True) -> int:
        """Returns the action that the learner takes, among the `legal` ones. The turn's `key` breaks ties."""
        try:
            return int(self._ask("act", turn, legal))
        finally:
            self._working.put_back()

    def worth(self, turn: Turn, legal: ArrayLike = True) -> float:
        return float(self._ask("worth", turn, legal))

    def probability(self, turn: Turn, action: int, legal: ArrayLike = True) -> float:
        """Returns the chance that `act` gives an action. Ask only if it `has_probability`."""
        return float(self._ask("probability", turn, legal, action))

    def _ask(self, method: str, turn: Turn, legal: ArrayLike, *more: int) -> Any:
        if self._group.task.masked:
            getattr(self._tables, LEGAL_ACTIONS)[:, 0] = legal
        with plain_arithmetic():
            return getattr(self._learner, method)(self._tables, turn, self._rates, *more)
