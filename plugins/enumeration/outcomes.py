"""Everything that can come of starting a trial, or of taking one step from a state."""

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from coordtui.engine.codegen.program import program_of
from coordtui.engine.exact.tables import Names
from coordtui.engine.expressions.domain import Domain
from coordtui.engine.expressions.layout import Memory
from coordtui.engine.runtime.rules import Fault
from coordtui.engine.scenario.resolved import Agent, Variable
from coordtui.engine.scenario.study import Cell

from .branching import Branching, Drawn
from .pruning import Essentials, refusal

Seen = tuple[int, ...]
"""One member's observation: the position of each variable that it sees, and then whether its turn has come."""
Slot = tuple[Any, int]
_TURN = Domain(("no", "yes"))


class State(NamedTuple):
    values: tuple[int, ...]
    step: int
    """0 throughout, unless a rule reads it."""
    standing: tuple[int | None, ...] = ()
    """Where agents take turns: for each member, the action that stands, or None if it is to choose."""
    drawn: Drawn = ()
    """What `acts` has already drawn for the coming step."""


class Outcome(NamedTuple):
    state: State | None
    """None once the trial is over."""
    seen: tuple[Seen, ...]
    rewards: tuple[float, ...] = ()


class Outcomes:
    def __init__(self, cell: Cell, essentials: Essentials) -> None:
        scenario, self._timed = essentials.scenario, essentials.timed
        self._program, self._branching = program_of(evolve(cell, scenario=scenario)), Branching()
        self._functions, world = self._branching.functions(self._program), self._program.world
        self._memory, self._data = Memory(world.layout), Memory(self._program.module.data).plain
        self._w = self._memory.plain
        self._w.trial, self._w.over = 0, False
        self.members = [(agent, i) for agent in scenario.agents.values() for i in range(agent.members)]
        self._carried = [
            (v, i) for v in essentials.carried for i in range(scenario.agents[v.owner].members if v.owner else 1)
        ]
        self._before = [self._slot(world.before[variable], i) for variable, i in self._carried]
        self._after = [self._slot(world.after[variable], i) for variable, i in self._carried]
        self._actions = [self._slot(world.action[agent.name], i) for agent, i in self.members]
        self._rewards = [
            self._slot(world.reward[agent.name], i) if agent.reward else self._slot("w.reward", 0)
            for agent, i in self.members
        ]
        self._turns = [self._slot(world.acting[agent.name], i) if agent.acts else None for agent, i in self.members]
        self._sees = [
            [*(self._slot(world.after[v], i if v.owner else 0) for v in agent.sees), *filter(None, [turn])]
            for (agent, i), turn in zip(self.members, self._turns, strict=True)
        ]

    def _slot(self, code: str, index: int) -> Slot:
        return self._memory.arrays[code.removeprefix("w.")].reshape(-1).data, index

    def starts(self) -> Iterator[tuple[float, Outcome]]:
        kept: dict[int, int] = {}

        def begin() -> Outcome:
            self._w.step = -1
            self._call("begin")
            for at, ((variable, _), value) in enumerate(zip(self._carried, _read(self._after), strict=True)):
                if variable.keep and kept.setdefault(at, value) != value:
                    raise refusal(variable.path, f'"{variable.name}" is drawn once a run, so runs are not all alike.')
            return self._look(0)

        return self._branching.every(begin)

    def after(self, state: State, actions: Sequence[int]) -> Iterator[tuple[float, Outcome]]:
        w = self._w
        if state.standing:
            actions = [own if stands is None else stands for own, stands in zip(actions, state.standing, strict=True)]
        w.step = state.step
        for (view, i), value in zip((*self._before, *self._actions), (*state.values, *actions), strict=True):
            view[i] = value

        def move() -> Outcome:
            self._call("move")
            rewards = _read(self._rewards)
            return Outcome(None, (), rewards) if w.done or w.cut else self._look(state.step + 1, rewards)

        return self._branching.every(move, state.drawn)

    def wander(self, steps: int, horizon: int) -> set[State]:
        """The states met in some random trials. This goes deep at once, where a full search goes wide."""
        rng, met = Random(0), set[State]()
        in_order, self._branching.shuffle = self._branching.shuffle, rng.shuffle
        while steps > 0:
            state, left = next(self.starts())[1].state, min(horizon, steps)
            while state and left:
                met.add(state)
                state = next(self.after(state, [rng.randrange(agent.actions) for agent, _ in self.members]))[1].state
                steps, left = steps - 1, left - 1
        self._branching.shuffle = in_order
        return met

    def _look(self, step: int, rewards: tuple[float, ...] = ()) -> Outcome:
        state = State(_read(self._after), step if self._timed else 0)
        if any(self._turns):
            self._branching.settle()
            self._call("look")
            turns = zip(self._turns, _read(self._actions), strict=True)
            standing = tuple(action if turn and not turn[0][turn[1]] else None for turn, action in turns)
            state = state._replace(standing=standing, drawn=self._branching.settle())
        return Outcome(state, tuple(map(_read, self._sees)), rewards)

    def _call(self, name: str) -> None:
        try:
            with np.errstate(all="ignore"):
                self._functions[name](self._w, self._data)
        except Fault as fault:
            error = self._program.explain(self._program.module, fault.args[0], self._w, 0)
            moment = self._program.moment(self._w, 0)
            error.reason = error.reason.replace(moment, "This can happen within a trial.")
            raise error from None

    def state_name(self, state: State) -> str:
        def label(variable: Variable, i: int) -> str:
            owner = self._program.cell.scenario.agents.get(variable.owner or "")
            return f"{member_name(owner, i)}.{variable.name}" if owner else variable.name

        values = zip(self._carried, state.values, strict=True)
        words = [f"{label(v, i)}={v.domain[value]}" for (v, i), value in values if v.domain]
        words += [f"step={state.step}"] * self._timed
        words += [
            f"{member_name(agent, i)}={action_names(agent)[action]}"
            for (agent, i), action in zip(self.members, state.standing, strict=False)
            if action is not None
        ]
        return " ".join(words) or "playing"


def _read(slots: list[Slot]) -> tuple[Any, ...]:
    return tuple([view[i] for view, i in slots])


def member_name(agent: Agent, index: int) -> str:
    return f"{agent.name}_{index}" if agent.shape else agent.name


def action_names(agent: Agent) -> Names:
    parts = list(agent.parts.items())
    return tuple(_name(parts, positions) for positions in product(*(range(domain.size) for _, domain in parts)))


def observation_name(agent: Agent, seen: Seen) -> str:
    return _name([*((v.name, v.domain) for v in agent.sees if v.domain), *[("turn", _TURN)] * bool(agent.acts)], seen)


def _name(parts: list[tuple[str, Domain]], positions: Sequence[int]) -> str:
    """A lone part goes by its value."""
    named = zip(parts, positions, strict=True)
    return " ".join(f"{f'{name}=' * (len(parts) > 1)}{domain[at]}" for (name, domain), at in named) or "nothing"
