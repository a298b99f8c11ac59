"""A PettingZoo environment, which has state, behind functions that depend on their arguments alone.

A moment is a seed and the actions since, named by a hash. A step from any moment but the latest first replays the
episode up to it, so a run that is being watched and one that is being worked on can share one environment.
"""

import threading
from array import array
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from coordtui.engine import InputError, Unsuitable

from .zoo_spaces import action_parts, mask_entries, numbers_of, parts_of, value_of

MOST_MOMENTS, FEWEST_MOMENTS = 20_000, 500
REMEMBERED_NUMBERS = 10_000_000
"""The larger the observations, the fewer moments are remembered."""

Mask = tuple[tuple[bool, ...], ...]
"""For each part of an agent's action, whether each of its values is legal."""


@frozen
class Moment:
    seen: tuple[Sequence[float] | None, ...]
    """For each possible agent; None if it has terminated, has left or has yet to come."""
    masks: tuple[Mask | None, ...]
    """For each possible agent; None if it is given none."""
    turn: int | None
    """The one agent that acts next, if they take turns."""
    rewards: tuple[float, ...]
    over: bool
    terminated: bool
    """Whether the task ended for all who took the last step. If it is over without that, it was truncated."""
    cause: int = field(default=0, eq=False)
    """The seed of the reset, or the joint action of the step."""
    before: "Moment | None" = field(default=None, eq=False, repr=False)


class Episodes:
    def __init__(self, env: Any) -> None:
        if not hasattr(env, "possible_agents"):
            raise Unsuitable("make() must return a ParallelEnv or an AECEnv, with possible_agents.")
        self.takes_turns = hasattr(env, "agent_iter")
        if self.takes_turns:
            from pettingzoo.utils import turn_based_aec_to_parallel

            env = turn_based_aec_to_parallel(env)
        self.env, self.agents = env, list(env.possible_agents)
        self._action_spaces = [env.action_space(agent) for agent in self.agents]
        self._observation_spaces = [env.observation_space(agent) for agent in self.agents]
        self.actions = [action_parts(space) for space in self._action_spaces]
        self.observations = [parts_of(space, "observation") for space in self._observation_spaces]
        self._entries = [sum(part.entries for part in parts) for parts in self.observations]
        self._room = min(max(REMEMBERED_NUMBERS // max(sum(self._entries), 1), FEWEST_MOMENTS), MOST_MOMENTS)
        self._moments: OrderedDict[int, Moment] = OrderedDict()
        self._latest: Moment | None = None
        self._lock = threading.Lock()
        self.masked = any(self._reset(0).masks)
        """Whether the environment gives action masks."""

    def __getitem__(self, name: int) -> Moment:
        if (moment := self._moments.get(name)) is None:
            raise InputError(f"{self.env}: this trial was paused for too long, and has been forgotten. Start it again.")
        return moment

    def reset(self, seed: int) -> int:
        with self._lock:
            return self._remember((seed,), self._reset(seed), seed, None)

    def step(self, name: int, joint_action: int) -> int:
        with self._lock:
            before = self[name]
            if before is not self._latest:
                self._replay(before)
            return self._remember((name, joint_action), self._step(joint_action), joint_action, before)

    def _remember(self, identity: tuple[int, ...], moment: Moment, cause: int, before: Moment | None) -> int:
        name = int.from_bytes(blake2b(repr(identity).encode(), digest_size=8).digest()) >> 12  # fits a float
        self._latest = self._moments[name] = evolve(moment, cause=cause, before=before)
        self._moments.move_to_end(name)
        if len(self._moments) > self._room:
            self._moments.popitem(last=False)
        return name

    def _replay(self, last: Moment) -> None:
        path = [last]
        while path[-1].before:
            path.append(path[-1].before)
        for moment in reversed(path):
            if (self._step if moment.before else self._reset)(moment.cause) != moment:
                raise InputError(f"{self.env}: the same seed and actions gave another episode. Seed it in reset().")

    def _reset(self, seed: int) -> Moment:
        self._latest = None
        observations, infos = self.env.reset(seed=seed)
        seen, masks = self._seen(observations, {}), self._masks(observations, infos)
        return Moment(seen, masks, self._turn(), (), over=False, terminated=False)

    def _step(self, joint_action: int) -> Moment:
        self._latest, present = None, list(self.env.agents)
        parts = [part for parts in self.actions for part in parts]
        positions = np.unravel_index(joint_action, [part.size for part in parts]) if parts else ()
        numbers = (part.low + int(position) for part, position in zip(parts, positions, strict=True))
        actions = {
            agent: value_of(space, numbers) for agent, space in zip(self.agents, self._action_spaces, strict=True)
        }
        observations, rewards, terminations, truncations, infos = self.env.step(
            {agent: actions[agent] for agent in present}
        )
        over = all(terminations.get(agent) or truncations.get(agent) for agent in self.env.agents)
        terminated = over and all(terminations.get(agent) or not truncations.get(agent) for agent in present)
        earned = tuple(float(rewards.get(agent, 0.0)) for agent in self.agents)
        gone = {agent: terminations.get(agent) and not terminated for agent in self.agents}
        seen, masks = self._seen(observations, gone), self._masks(observations, infos)
        return Moment(seen, masks, self._turn(), earned, over, terminated)

    def _turn(self) -> int | None:
        if not (self.takes_turns and self.env.agents):
            return None
        return self.agents.index(self.env.aec_env.agent_selection)

    def _masks(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None) -> tuple[Mask | None, ...]:
        """Returns each agent's `action_mask`, which PettingZoo puts in its observation or else in its info."""
        masks = []
        for at, agent in enumerate(self.agents):
            holders = [observations.get(agent), (infos or {}).get(agent)]
            given = [each["action_mask"] for each in holders if isinstance(each, Mapping) and "action_mask" in each]
            masks.append(self._by_part(at, given[0]) if given and given[0] is not None else None)
        return tuple(masks)

    def _by_part(self, agent: int, mask: Any) -> Mask:
        """A part of which nothing is legal is left free, since that is how an agent is told that it has no turn."""
        entries, sizes = mask_entries(self._action_spaces[agent], mask), [part.size for part in self.actions[agent]]
        if len(entries) != sum(sizes):
            raise InputError(
                f"{self.env}: the action_mask of {self.agents[agent]} has {len(entries)} entries. "
                f"It needs {sum(sizes)}: one for each value of each number in {self._action_spaces[agent]}."
            )
        parts = [tuple(entries[first:end]) for first, end in pairwise(accumulate(sizes, initial=0))]
        return tuple(part if any(part) else (True,) * len(part) for part in parts)

    def _seen(self, observations: Mapping[Any, Any], gone: Mapping[Any, Any]) -> tuple[Sequence[float] | None, ...]:
        return tuple(
            self._numbers(at, observations[agent]) if agent in observations and not gone.get(agent) else None
            for at, agent in enumerate(self.agents)
        )

    def _numbers(self, agent: int, observation: Any) -> Sequence[float]:
        space = self._observation_spaces[agent]
        numbers = array("d", numbers_of(space, observation))
        if len(numbers) != self._entries[agent]:
            raise InputError(
                f"{self.env}: an observation of {self.agents[agent]} has {len(numbers):,} numbers, "
                f"and its space has {self._entries[agent]:,}: {space}."
            )
        return numbers
