"""The forms in which a PettingZoo agent can be given its observation.

Each is made from the sizes of the domains that the agent observes, and encodes one position in each domain.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..errors import InputError

ENCODINGS = ("multi-discrete", "one-hot", "discrete")
MAX_ONE_HOT = 10_000_000
MAX_DISCRETE = 2**63 - 1


def observation_space(encoding: str, sizes: Sequence[int], agent: str) -> spaces.Space[Any]:
    """Returns the space of an agent's observations. Raises `InputError` if they are too many for this encoding."""
    if encoding == "one-hot":
        _check_size(sum(sizes), MAX_ONE_HOT, encoding, agent)
        return spaces.Box(0.0, 1.0, (sum(sizes),), np.float32)
    if encoding == "discrete":
        _check_size(prod(sizes), MAX_DISCRETE, encoding, agent)
        return spaces.Discrete(prod(sizes))
    return spaces.MultiDiscrete(list(sizes))


def encode(encoding: str, sizes: Sequence[int], positions: Sequence[int]) -> NDArray[Any] | np.int64:
    """Returns the element of `observation_space` that stands for these positions."""
    if encoding == "one-hot":
        starts = np.cumsum([0, *sizes[:-1]])
        vector = np.zeros(sum(sizes), np.float32)
        vector[starts + positions] = 1.0
        return vector
    if encoding == "discrete":
        number = 0
        for size, position in zip(sizes, positions, strict=True):
            number = number * size + position
        return np.int64(number)
    return np.array(positions, np.int64)


def _check_size(size: int, most: int, encoding: str, agent: str) -> None:
    if size > most:
        raise InputError(
            f'{agent} observes too much for observations="{encoding}": its space would have a size above {most:,}. '
            'Use observations="multi-discrete".'
        )
