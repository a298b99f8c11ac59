"""Any scenario as a PettingZoo `ParallelEnv`, so that other libraries' learners can train on it."""

from collections.abc import Mapping
from contextlib import suppress
from math import inf
from pathlib import Path
from time import thread_time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..codegen.vector_program import Arrays, View
from ..errors import InputError
from ..jit.specialise import Uncompilable
from ..running.naming import member_identifier
from ..scenario.study import Cell, Study
from .copies import Copies, RefusedAction
from .info import Info
from .problems import chosen_cell, pickled

try:
    from gymnasium import Space
    from pettingzoo import ParallelEnv

    from . import spaces
except ImportError as error:
    raise ImportError("This needs PettingZoo. Install coordtui with its extra: coordtui[pettingzoo].") from error

Observations = dict[str, Any]
Infos = dict[str, Info]
PATIENCE_IF_CACHED, PATIENCE = 1.0, 5.0
"""The seconds spent on plain steps before the program is loaded from the cache, or compiled. Each takes about that."""


def parallel_env(
    scenario: Study | Cell | str | Path,
    *,
    condition: str | None = None,
    phase: str | None = None,
    set: Mapping[str, Any] | None = None,
    observations: str = "multi-discrete",
) -> "ScenarioEnv":
    """Returns a scenario as a `ParallelEnv`. It is a built-in name, a file, or something loaded.

    `condition`, `phase` and `set` must narrow it to one problem. Of phases that state the same one, the first is taken.
    `observations` is "multi-discrete", "one-hot" or "discrete".
    """
    return ScenarioEnv(chosen_cell(scenario, condition, phase, set), observations)


class ScenarioEnv(ParallelEnv):  # type: ignore[misc]  # PettingZoo ships no type information
    """An episode is a trial. After `reset(seed=s)`, episodes have the draws of run 0 of an experiment with seed s."""

    render_mode = None

    def __init__(self, cell: Cell, encoding: str = "multi-discrete") -> None:
        self._cell, self._encoding = cell, encoding
        self._copies = Copies(cell, 1, encoding, autoreset=False)
        self._plain_seconds = 0.0
        program = self._copies.program
        agents = program.agents
        members = [(at, i) for at, agent in enumerate(agents) for i in range(agent.members)]
        names = [member_identifier(agents[at], i) for at, i in members]
        if len({*names}) < len(names):
            names = [f"{agents[at].name}[{i}]" if agents[at].shape else agents[at].name for at, i in members]
        self._members = dict(zip(names, members, strict=True))
        """For each name, the position of its agent and its index among that agent's members."""
        self.metadata = {"name": cell.scenario.title or "coordtui", "render_modes": [], "is_parallelizable": True}
        self.possible_agents = names
        self.agents: list[str] = []
        self.action_spaces = {name: spaces.action_space(agents[at]) for name, (at, _) in self._members.items()}
        self.observation_spaces = {
            name: spaces.observation_space(program.encodings[at]) for name, (at, _) in self._members.items()
        }
        self.state_space = spaces.state_space(program.state_entries)
        self._forget_episodes()

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled(ScenarioEnv, self._cell, self._encoding)

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        if seed is not None:
            self._forget_episodes()
        began = thread_time()
        view = self._copies.reset(None if seed is None else int(seed))
        self._compile_if_worth_it(thread_time() - began)
        self.agents = self.possible_agents[:]
        return self._by_name(view.observations), self._infos(view)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        chosen, began = self._as_arrays(actions), thread_time()
        try:
            view, _, outcome = self._copies.step(chosen)
        except RefusedAction as refused:
            member = self._copies.program.agents.index(refused.agent), refused.member
            name = next(name for name, each in self._members.items() if each == member)
            raise refused.explained(name, repr(actions[name]) if name in actions else None) from None
        self._compile_if_worth_it(thread_time() - began)
        rewards = {name: float(reward) for name, reward in self._by_name(outcome.rewards).items()}
        terminations = dict.fromkeys(self.agents, bool(outcome.terminations[0]))
        truncations = dict.fromkeys(self.agents, bool(outcome.truncations[0]))
        if not self._copies.under_way:
            self.agents = []
            self._episodes += 1
            self._metrics = dict(zip(self._copies.program.world.columns, outcome.metrics[:, 0].tolist(), strict=True))
        return self._by_name(view.observations), rewards, terminations, truncations, self._infos(view)

    def state(self) -> NDArray[np.float64]:
        """Returns every state, partner and role in name order: each entry's position, or its value if it is real."""
        return np.asarray(self._copies.state()[0])

    def render(self) -> None:
        """There are no render modes. The app draws scenarios."""

    def _forget_episodes(self) -> None:
        self._episodes = 0
        self._metrics = dict.fromkeys(self._copies.program.world.columns, 0.0)

    def _compile_if_worth_it(self, seconds: float) -> None:
        """Counts the seconds of a plain call, and compiles once such calls have cost as much as compiling will."""
        self._plain_seconds += seconds
        if self._plain_seconds < PATIENCE_IF_CACHED:
            return
        if self._plain_seconds >= PATIENCE or self._copies.compilation.cached:
            self._plain_seconds = -inf  # so that it is tried only once
            with suppress(Uncompilable):
                self._copies.kernel = self._copies.compilation.kernel()

    def _as_arrays(self, actions: Mapping[str, Any]) -> Arrays:
        """Returns the actions as those of one copy, with -1 for each that is missing or is not one integer."""
        if unknown := [name for name in actions if name not in self._members]:
            raise InputError(f"there is no agent {unknown[0]!r}.")
        program = self._copies.program
        chosen = program.new_actions(1)
        for name, (at, i) in self._members.items():
            if name in actions or program.agents[at].actions > 1:
                action = np.ravel(actions.get(name, []))
                is_integer = action.size == 1 and action.dtype.kind in "iu"
                chosen[at][0, i] = action.astype(np.int64)[0] if is_integer else -1
        return chosen

    def _by_name(self, arrays: Arrays) -> dict[str, Any]:
        return {name: arrays[at][0, i] for name, (at, i) in self._members.items()}

    def _infos(self, view: View) -> Infos:
        """Returns each member's info. Metrics outlast their episode, since vector environments drop its last info."""
        shared = {"episodes": self._episodes} | {f"metric_{name}": value for name, value in self._metrics.items()}
        at_the_end = None if self.agents else self._metrics
        turns = self._by_name(view.turns)
        infos = {name: Info({"acts": bool(acts)} | shared, at_the_end) for name, acts in turns.items()}
        if view.masks:
            for name, legal in self._by_name(view.masks).items():
                infos[name]["action_mask"] = (legal | ~turns[name]).astype(np.int8)
        return infos
