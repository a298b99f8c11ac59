"""Everything that can come of starting a trial, or of taking one step from a state."""

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from coordtui.engine import Agent, Cell, Run, Variable
from coordtui.engine.exact import Names
from coordtui.engine.expressions import Domain
from coordtui.engine.running import explained, member_identifier
from coordtui.engine.scenario import Experiment

from .branching import Branching, Drawn
from .pruning import Pruned, refusal

Seen = tuple[int, ...]
"""One member's observation: the position of each variable that it sees, and then whether its turn has come."""
Index = tuple[int, ...]
Slot = tuple[Any, Index]
"""One entry of a run's memory, as a memoryview and an index. That reads far more quickly than NumPy does."""
_TURN = Domain(("no", "yes"))


class WorldState(NamedTuple):
    values: tuple[int, ...]
    step: int
    """0 throughout, unless a rule reads it."""
    standing: tuple[int | None, ...] = ()
    """Where agents take turns: for each member, the action that stands, or None if it is to choose."""
    drawn: Drawn = ()
    """What `acts` has already drawn for the coming step."""


class Outcome(NamedTuple):
    state: WorldState | None
    """None once the trial is over."""
    seen: tuple[Seen, ...]
    rewards: tuple[float, ...] = ()


class Outcomes:
    """Puts a run in any state, and calls its plain functions once for each way in which their draws can fall."""

    def __init__(self, cell: Cell, pruned: Pruned) -> None:
        scenario, self._timed = pruned.scenario, pruned.timed
        run = self._run = Run(evolve(cell, scenario=scenario), experiment=Experiment())
        run.w.trial, run.w.over = 0, False
        self._branching = Branching()
        self._branching.take_over(run.functions)
        self.members = [(agent, i) for agent in scenario.agents.values() for i in range(agent.members)]
        self._carried = [(v, index) for v in pruned.carried for index in np.ndindex(run.position(v).shape)]
        self._before: list[Slot] = [(run.position(v, before=True).data, index) for v, index in self._carried]
        self._after: list[Slot] = [(run.position(v).data, index) for v, index in self._carried]
        self._actions: list[Slot] = [(run.actions(agent).data, (i,)) for agent, i in self.members]
        self._rewards: list[Slot] = [(run.rewards(agent).data, (i,)) for agent, i in self.members]
        self._turns: list[Slot] = [(run.acting(agent).data, (i,)) for agent, i in self.members]
        self._take_turns = any(agent.acts for agent in scenario.agents.values())
        self._sees = [self._seen_by(agent, i) for agent, i in self.members]

    def _seen_by(self, agent: Agent, member: int) -> list[Slot]:
        slots: list[Slot] = [(self._run.position(v).data, (member,) if v.owner else ()) for v in agent.sees]
        if agent.acts:
            slots.append((self._run.acting(agent).data, (member,)))
        return slots

    def starts(self) -> Iterator[tuple[float, Outcome]]:
        """Yields each way in which a trial can start, with its probability."""
        kept: dict[int, int] = {}

        def reset() -> Outcome:
            self._run.w.step = -1
            self._call("reset")
            for at, ((variable, _), value) in enumerate(zip(self._carried, _read(self._after), strict=True)):
                if variable.keep and kept.setdefault(at, value) != value:
                    raise refusal(variable.path, f'"{variable.name}" is drawn once a run, so runs are not all alike.')
            return self._observe(0)

        return self._branching.every(reset)

    def after(self, state: WorldState, actions: Sequence[int]) -> Iterator[tuple[float, Outcome]]:
        """Yields each outcome of one step from a state, with its probability. `actions` has one for each member."""
        w = self._run.w
        if state.standing:
            actions = [own if stands is None else stands for own, stands in zip(actions, state.standing, strict=True)]
        w.step = state.step
        for (view, index), value in zip((*self._before, *self._actions), (*state.values, *actions), strict=True):
            view[index] = value

        def transition() -> Outcome:
            self._call("transition")
            rewards = _read(self._rewards)
            return Outcome(None, (), rewards) if w.done or w.truncated else self._observe(state.step + 1, rewards)

        return self._branching.every(transition, state.drawn)

    def wander(self, steps: int, horizon: int) -> set[WorldState]:
        """Returns the states met in some random trials. This goes deep at once, where a full search goes wide."""
        rng, met = Random(0), set[WorldState]()
        in_order, self._branching.shuffle = self._branching.shuffle, rng.shuffle
        while steps > 0:
            state, left = next(self.starts())[1].state, min(horizon, steps)
            while state and left:
                met.add(state)
                state = next(self.after(state, [rng.randrange(agent.actions) for agent, _ in self.members]))[1].state
                steps, left = steps - 1, left - 1
        self._branching.shuffle = in_order
        return met

    def _observe(self, step: int, rewards: tuple[float, ...] = ()) -> Outcome:
        state = WorldState(_read(self._after), step if self._timed else 0)
        if self._take_turns:
            self._branching.settle()
            self._call("observe")
            turns = zip(_read(self._turns), _read(self._actions), strict=True)
            standing = tuple(None if has_turn else action for has_turn, action in turns)
            state = state._replace(standing=standing, drawn=self._branching.settle())
        return Outcome(state, tuple(map(_read, self._sees)), rewards)

    def _call(self, name: str) -> None:
        run = self._run
        with explained(run, run.program.module, run.program.source, moment="This can happen within a trial."):
            run.functions[name](run.w, run.data.plain)

    def state_name(self, state: WorldState) -> str:
        """Returns a state in the scenario's words, such as `tiger=left step=2`."""
        values = zip(self._carried, state.values, strict=True)
        words = [f"{self._entry_name(v, index)}={v.domain[value]}" for (v, index), value in values if v.domain]
        if self._timed:
            words.append(f"step={state.step}")
        words += [
            f"{member_identifier(agent, i)}={action_names(agent)[action]}"
            for (agent, i), action in zip(self.members, state.standing, strict=False)
            if action is not None
        ]
        return " ".join(words) or "playing"

    def _entry_name(self, variable: Variable, index: Index) -> str:
        name = variable.name
        if variable.owner:
            name, index = f"{member_identifier(self._run.scenario.agents[variable.owner], index[0])}.{name}", index[1:]
        return "_".join([name, *map(str, index)])


def _read(slots: list[Slot]) -> tuple[Any, ...]:
    return tuple([view[i] for view, i in slots])


def action_names(agent: Agent) -> Names:
    parts = list(agent.parts.items())
    return tuple(_name(parts, positions) for positions in product(*(range(domain.size) for _, domain in parts)))


def observation_name(agent: Agent, seen: Seen) -> str:
    parts = [(variable.name, variable.domain) for variable in agent.sees if variable.domain]
    if agent.acts:
        parts.append(("turn", _TURN))
    return _name(parts, seen)


def _name(parts: list[tuple[str, Domain]], positions: Sequence[int]) -> str:
    """Returns `name=value` for each part, or just the value of a lone part."""
    values = [(name, domain[at]) for (name, domain), at in zip(parts, positions, strict=True)]
    if len(values) == 1:
        return str(values[0][1]) or "nothing"
    return " ".join(f"{name}={value}" for name, value in values) or "nothing"
