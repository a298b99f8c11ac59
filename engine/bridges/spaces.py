"""The Gymnasium spaces of what a scenario's copies give. Nothing else in a vector environment needs Gymnasium."""

from typing import Any

import numpy as np

from ..codegen.encodings import Encoding
from ..scenario.resolved import Agent, Variable

try:
    from gymnasium import spaces
    from gymnasium.vector.utils import batch_space
except ImportError as error:
    raise ImportError("Spaces need Gymnasium. Install coordtui with its extra: coordtui[pettingzoo].") from error


def action_space(agent: Agent) -> spaces.Space[Any]:
    """Returns the space of one member's actions."""
    return spaces.Discrete(agent.actions)


def observation_space(encoding: Encoding) -> spaces.Space[Any]:
    """Returns the space of one member's observations."""
    sizes = encoding.sizes
    if encoding.form == "discrete":
        return spaces.Discrete(encoding.count)
    if encoding.form == "one-hot":
        is_real = np.repeat([size is None for size in sizes], [size or 1 for size in sizes])
        return _box(np.where(is_real, np.inf, 1.0), np.float32)
    if None in sizes:
        return _box([size - 1 if size else np.inf for size in sizes], np.float32)
    return spaces.MultiDiscrete(np.array(sizes))


def state_space(entries: dict[Variable, int]) -> spaces.Space[Any]:
    """Returns the space of a state with that many entries of each variable."""
    highest = [variable.domain.size - 1 if variable.domain else np.inf for variable in entries]
    return _box(np.repeat(highest, list(entries.values())) if entries else [0], np.float64)


def by_agent(member_spaces: dict[str, spaces.Space[Any]], members: dict[str, int]) -> spaces.Space[Any]:
    """Returns the space of a dictionary that has an array `[member, …]` for each agent."""
    return spaces.Dict([(name, batch_space(space, members[name])) for name, space in member_spaces.items()])


def by_copy(space: spaces.Space[Any], copies: int) -> spaces.Space[Any]:
    """Returns a space with a first axis for the copies."""
    return batch_space(space, copies)


def _box(highest: Any, dtype: Any) -> spaces.Box:
    """Returns a box in which each entry runs from 0 to its highest value, or is any real if that is infinite."""
    high = np.asarray(highest, dtype)
    return spaces.Box(np.where(np.isinf(high), -np.inf, 0).astype(dtype), high, dtype=dtype)
