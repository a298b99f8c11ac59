"""A turn as the arrays that a library's network takes. They are new at each call, so a learner may keep them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def legal_mask(tables: Any) -> NDArray[np.bool_]:
    """Returns whether each action is legal."""
    mask: NDArray[np.bool_] = (tables.legal_actions[:] == 0).sum(axis=1) == 0
    return mask


def one_hot_size(sizes: Sequence[int]) -> int:
    """Returns the length of what `one_hot` gives."""
    return sum([max(size, 1) for size in sizes])


def one_hot(features: Any, sizes: Sequence[int]) -> NDArray[np.float32]:
    """Returns a vector with an entry for each value of each part. A real part has one entry, which is its value.

    `sizes` is `task.features`, or `task.state` for a state.
    """
    if len(features) != len(sizes):
        raise ValueError("one_hot needs a size for each part: task.features, or task.state for a state")
    vector, first = np.zeros(one_hot_size(sizes), np.float32), 0
    for part, size in enumerate(sizes):
        if size:
            vector[first + int(features[part])] = 1.0
        else:
            vector[first] = features[part]
        first += max(size, 1)
    return vector
