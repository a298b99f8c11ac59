"""Many compiled copies of a scenario, stepped at once for an outside trainer."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from numbers import Integral
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..codegen.vector_program import Arrays, View
from ..errors import InputError, suggest
from ..jit.specialise import Uncompilable
from ..running.naming import member_name
from ..scenario.resolved import Agent
from ..scenario.study import Cell, Study
from .copies import Copies, RefusedAction
from .info import FinalObservations
from .problems import chosen_cell, pickled

ByAgent = dict[str, NDArray[Any]]
Infos = dict[str, Any]


def vector_env(
    scenario: Study | Cell | str | Path,
    copies: int = 1024,
    *,
    condition: str | None = None,
    phase: str | None = None,
    set: Mapping[str, Any] | None = None,
    observations: str = "multi-discrete",
    state: bool = False,
    plain: bool = False,
) -> "VectorEnv":
    """Returns compiled copies of a scenario. It is a built-in name, a file, or something loaded.

    `condition`, `phase`, `set` and `observations` are as for `parallel_env`. With `state`, the infos hold the state,
    for a central critic. With `plain`, nothing is compiled.
    """
    if isinstance(copies, bool) or not isinstance(copies, Integral) or copies < 1:
        raise InputError(f"copies must be a whole number from 1 up, not {copies!r}.")
    return VectorEnv(chosen_cell(scenario, condition, phase, set), int(copies), observations, state, plain)


class VectorEnv:
    """Follows Gymnasium's vector conventions, and starts an ended copy again in the same step.

    Actions, observations and rewards are dictionaries by agent of arrays `[copy, member, …]`. After `reset(seed=s)`,
    copy k has the draws of run k of an experiment with seed s. No later call changes an array that was returned.
    """

    render_mode = None

    def __init__(self, cell: Cell, copies: int, encoding: str, state: bool, plain: bool) -> None:
        self._cell, self._options, self._with_state = cell, (copies, encoding, state, plain), state
        self._copies = Copies(cell, copies, encoding, autoreset=True, state=state)
        self._program = self._copies.program
        self.num_envs = copies
        self.members = {agent.name: agent.members for agent in self._program.agents}
        """How many members each agent has."""
        self.action_counts = {agent.name: agent.actions for agent in self._program.agents}
        """How many actions a member of each agent has."""
        try:
            self._copies.kernel = None if plain else self._copies.compilation.kernel()
        except Uncompilable as error:
            if error.notice:
                warnings.warn(error.notice, stacklevel=3)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled(VectorEnv, self._cell, *self._options)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, Infos]:
        """Starts an episode in every copy, and returns the observations and the infos."""
        if not (seed is None or isinstance(seed, Integral)):
            raise InputError(f"seed must be one whole number, not {seed!r}. Each copy gets its own draws from it.")
        if options and "reset_mask" in options:
            raise InputError("reset_mask is not offered: a copy starts again by itself as its episode ends.")
        view = self._copies.reset(None if seed is None else int(seed))
        return self._by_agent(view.observations), self._infos(view)

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[ByAgent, ByAgent, NDArray[np.bool_], NDArray[np.bool_], Infos]:
        """Takes one step in every copy. Returns the observations, rewards, terminations, truncations and infos.

        If an action is missing, out of range or not legal, it raises `InputError`, and no copy takes the step.
        """
        try:
            view, final_view, outcome = self._copies.step(self._as_arrays(actions))
        except RefusedAction as refused:
            agent, given = refused.agent, None
            if agent.name in actions:
                given = str(np.reshape(actions[agent.name], (self.num_envs, -1))[refused.copy, refused.member])
            raise refused.explained(f"{member_name(agent, refused.member)} in copy {refused.copy}", given) from None
        ended, infos, final_info = (
            outcome.terminations | outcome.truncations,
            self._infos(view),
            self._infos(final_view),
        )
        final_info["metrics"] = dict(zip(self._program.world.columns, outcome.metrics, strict=True))
        infos["final_obs"], infos["_final_obs"] = (
            FinalObservations(self._by_agent(final_view.observations), ended),
            ended,
        )
        infos["final_info"], infos["_final_info"] = final_info, ended
        observations, rewards = self._by_agent(view.observations), self._by_agent(outcome.rewards)
        return observations, rewards, outcome.terminations, outcome.truncations, infos

    def state(self) -> NDArray[np.float64]:
        """Returns `[copy, entry]`: every state, partner and role in name order, by position or as a real value."""
        return self._copies.state()

    def close(self) -> None:
        """There is nothing to release."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _by_agent(self, arrays: Arrays) -> ByAgent:
        return dict(zip(self.members, arrays, strict=True))

    def _infos(self, view: View) -> Infos:
        infos: Infos = {"acts": self._by_agent(view.turns)}
        if view.masks:
            infos["action_mask"] = self._by_agent(view.masks)
        if self._with_state:
            infos["state"] = view.state
        return infos

    def _as_arrays(self, actions: Mapping[str, ArrayLike]) -> Arrays:
        if not isinstance(actions, Mapping):
            example = f'{{"{self._program.agents[0].name}": array}}'
            raise InputError(f"actions must be a dictionary by agent, such as {example}, not {type(actions).__name__}.")
        for name in actions:
            if name not in self.members:
                raise InputError(f"there is no agent {name!r}.{suggest(str(name), self.members)}")
        return tuple(self._as_array(agent, actions) for agent in self._program.agents)

    def _as_array(self, agent: Agent, actions: Mapping[str, ArrayLike]) -> NDArray[np.int64]:
        """Returns an agent's actions as `[copy, member]`. Those that are left out matter only on a member's turn."""
        shape = (self.num_envs, agent.members)
        if agent.name not in actions:
            return np.full(shape, -1 if agent.actions > 1 else 0, np.int64)
        try:
            given = np.asarray(actions[agent.name])
        except ValueError:
            fault = "rows of different lengths"
        else:
            if given.dtype.kind not in "iub":
                fault = f"numbers of the type {given.dtype}" if given.dtype.kind == "f" else f"the type {given.dtype}"
            elif given.shape[:1] != shape[:1] or given.size != self.num_envs * agent.members:
                fault = f"the shape {given.shape}"
            else:
                return given.reshape(shape).astype(np.int64, order="C")
        raise InputError(
            f"the actions of {agent.name} must be integers [copy, member] of the shape {shape}, not {fault}."
        )

    def member_observation_space(self, agent: str) -> Any:
        """Returns the Gymnasium space of what one member of an agent observes."""
        return _spaces().observation_space(self._program.encodings[self._position(agent)])

    def member_action_space(self, agent: str) -> Any:
        """Returns the Gymnasium space of the actions of one member of an agent."""
        return _spaces().action_space(self._program.agents[self._position(agent)])

    def _position(self, agent: str) -> int:
        if agent not in self.members:
            raise InputError(f"there is no agent {agent!r}.{suggest(str(agent), self.members)}")
        return list(self.members).index(agent)

    @cached_property
    def single_observation_space(self) -> Any:
        return _spaces().by_agent({name: self.member_observation_space(name) for name in self.members}, self.members)

    @cached_property
    def single_action_space(self) -> Any:
        return _spaces().by_agent({name: self.member_action_space(name) for name in self.members}, self.members)

    @cached_property
    def single_state_space(self) -> Any:
        return _spaces().state_space(self._program.state_entries)

    @cached_property
    def observation_space(self) -> Any:
        return _spaces().by_copy(self.single_observation_space, self.num_envs)

    @cached_property
    def action_space(self) -> Any:
        return _spaces().by_copy(self.single_action_space, self.num_envs)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """`autoreset_mode` is Gymnasium's `AutoresetMode.SAME_STEP`, or that constant's value without Gymnasium."""
        try:
            from gymnasium.vector import AutoresetMode
        except ImportError:
            return {"autoreset_mode": "SameStep", "render_modes": []}
        return {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}


def _spaces() -> ModuleType:
    """Imports the spaces only when they are asked for, since Gymnasium may not be installed."""
    from . import spaces

    return spaces
