"""Writes the functions that `vector_loop.step_copies` calls, and makes the arrays that they read and fill.

Each array has a row for each copy. Where there is a tuple of them, it has one for each of the scenario's participants.
"""

import inspect
from math import prod
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..scenario.resolved import Agent, ResolvedScenario
from . import vector_loop
from .encodings import Encoding
from .world import World

Arrays = tuple[NDArray[Any], ...]


class View(NamedTuple):
    """What the agents have before them."""

    observations: Arrays
    turns: Arrays
    masks: Arrays
    """Empty unless some agent has `legal`."""
    state: NDArray[np.float64]
    """It has no rows unless it is wanted."""


class Outcome(NamedTuple):
    """What a step brought."""

    rewards: Arrays
    terminations: NDArray[np.bool_]
    truncations: NDArray[np.bool_]
    metrics: NDArray[np.float64]
    """`[metric, copy]`, for the trials that it ended."""


class VectorProgram:
    """What is added to a program without learners, so that many copies of its world can be stepped from outside."""

    def __init__(self, scenario: ResolvedScenario, world: World, form: str) -> None:
        self.world, self.agents = world, scenario.participants
        self.encodings = [Encoding(form, agent) for agent in self.agents]
        self.masked = any(agent.legal for agent in self.agents)
        self.state_entries = {variable: prod(world.shape_of(variable)) for variable in scenario.state_variables}
        """How many numbers each variable adds to the state that a central critic sees."""
        self._state_size = max(sum(self.state_entries.values()), 1)
        self._observations = [((e.agent.members, *e.shape), e.dtype, e.writes_every_entry) for e in self.encodings]

    def new_view(self, copies: int, *, state: bool, zeros: bool = False) -> View:
        """Returns arrays for `write_view`. Without `zeros`, every copy must be written before they are read."""
        new = np.zeros if zeros else np.empty
        observations = [
            (new if is_overwritten else np.zeros)((copies, *shape), dtype)
            for shape, dtype, is_overwritten in self._observations
        ]
        turns = [new((copies, agent.members), bool) for agent in self.agents]
        masks = [new((copies, agent.members, agent.actions), bool) for agent in self.agents if self.masked]
        return View(
            tuple(observations), tuple(turns), tuple(masks), np.zeros((copies if state else 0, self._state_size))
        )

    def new_outcome(self, copies: int) -> Outcome:
        """Returns arrays of zeros for `write_outcome`."""
        rewards = tuple(np.zeros((copies, agent.members)) for agent in self.agents)
        metrics = np.zeros((len(self.world.columns), copies))
        return Outcome(rewards, np.zeros(copies, bool), np.zeros(copies, bool), metrics)

    def new_actions(self, copies: int) -> Arrays:
        """Returns each member's first action, in arrays of the kind that `step_copies` takes."""
        return tuple(np.zeros((copies, agent.members), np.int64) for agent in self.agents)

    def bytes_per_copy(self, *, state: bool) -> int:
        """Returns the memory that one copy needs: its world, and its part of one step's arrays."""
        view = sum(prod(shape) * np.dtype(dtype).itemsize for shape, dtype, _ in self._observations)
        view += sum(agent.members * (1 + agent.actions if self.masked else 1) for agent in self.agents)
        if state:
            view += 8 * self._state_size
        numbers = 2 * sum(agent.members for agent in self.agents) + len(self.world.columns)
        return self.world.layout.bytes + 2 * view + 8 * numbers

    @property
    def source(self) -> str:
        functions = [self._first_refused(), self._give(), self._write_outcome(), self._write_view()]
        return "\n\n\n".join([*functions, inspect.getsource(vector_loop.step_copies)])

    def _first_refused(self) -> str:
        """Members are numbered across the agents. The action of one without a turn is not looked at."""
        lines, first = ["if w.over:", "    return -1"], 0
        for at, agent in enumerate(self.agents):
            allowed = f"0 <= action < {agent.actions}"
            if legal := self.world.legal.get(agent.name):
                allowed += f" and {legal.at('member', 'action')} != 0"
            check = _block(f"if {self._has_turn(agent)} and not ({allowed}):", f"return {first} + member")
            lines.append(_for_members(agent, f"action = actions[{at}][copy, member]", check))
            first += agent.members
        return _block("def first_refused(w, copy, actions):", *lines, "return -1")

    def _give(self) -> str:
        lines = ["w.actions_given = True"]
        for at, agent in enumerate(self.agents):
            if given := self.world.given.get(agent.name):
                action = f"actions[{at}][copy, member] if not w.over and {self._has_turn(agent)} else -1"
                lines.append(_for_members(agent, f"{given.at('member')} = {action}"))
        return _block("def give(w, copy, actions):", *lines)

    def _write_outcome(self) -> str:
        lines = ["rewards, terminations, truncations, metrics = outcome"]
        for at, agent in enumerate(self.agents):
            reward = f"{self.world.reward_of(agent.name).at('member')} if {self._takes_part(agent)} else 0.0"
            lines.append(_for_members(agent, f"rewards[{at}][copy, member] = {reward}"))
        metrics = _block("for i in range(len(w.measured)):", "metrics[i, copy] = w.measured[i]")
        lines.append(_block("if w.over:", "terminations[copy] = w.done", "truncations[copy] = not w.done", metrics))
        return _block("def write_outcome(w, copy, outcome):", *lines)

    def _write_view(self) -> str:
        lines = ["observations, turns, masks, state = view"]
        for at, (agent, encoding) in enumerate(zip(self.agents, self.encodings, strict=True)):
            body = encoding.lines(self.world, f"observations[{at}]")
            body.append(f"turns[{at}][copy, member] = not w.over and {self._has_turn(agent)}")
            if self.masked:
                body += self._mask_lines(agent, f"masks[{at}]")
            lines.append(_for_members(agent, *body))
        state, first = [], 0
        for variable, entries in self.state_entries.items():
            entry = self.world.after(variable).at("i")
            state.append(_block(f"for i in range({entries}):", f"state[copy, {first} + i] = {entry}"))
            first += entries
        if state:
            lines.append(_block("if len(state) > 0:", *state))
        return _block("def write_view(w, copy, view):", *lines)

    def _mask_lines(self, agent: Agent, array: str) -> list[str]:
        """A mask allows everything where `observe` has not worked it out. After a truncation it has, to bootstrap."""
        lines, allowed = [], "True"
        if legal := self.world.legal.get(agent.name):
            lines.append(
                f"is_known = (not w.done and {self._takes_part(agent)}) if w.over else {self._has_turn(agent)}"
            )
            allowed = f"not is_known or {legal.at('member', 'i')} != 0"
        return [*lines, _block(f"for i in range({agent.actions}):", f"{array}[copy, member, i] = {allowed}")]

    def _takes_part(self, agent: Agent) -> str:
        if not agent.leaves_some_out:
            return "True"
        return f"{self.world.after(agent.variables['partner']).at('member')} < {agent.members}"

    def _has_turn(self, agent: Agent) -> str:
        acting = self.world.acting.get(agent.name)
        return f"({self._takes_part(agent)} and {acting.at('member')})" if acting else self._takes_part(agent)


def _for_members(agent: Agent, *body: str) -> str:
    return _block(f"for member in range({agent.members}):", *body)


def _block(header: str, *body: str) -> str:
    return "\n".join([header, *(indent(line, "    ") for line in body)])
