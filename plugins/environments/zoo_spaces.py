"""Gymnasium's spaces, as lists of numbers."""

import re
from collections.abc import Iterator, Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np

from coordtui.engine import Unsuitable

MAX_PARTS = 64
"""A space of more whole numbers than this is kept together, as one array."""


class SpacePart(NamedTuple):
    """One of the numbers in a space, or an array of them. Each is real, or one of `size` whole numbers from `low`."""

    name: str
    low: int = 0
    size: int = 0
    shape: tuple[int, ...] = ()
    real: bool = False

    @property
    def entries(self) -> int:
        return prod(self.shape)


def action_parts(space: Any) -> list[SpacePart]:
    """Returns the whole numbers that make an action. Raises `Unsuitable` unless the space is discrete and small."""
    parts = parts_of(space, "action")
    if any(part.real or part.shape for part in parts):
        raise Unsuitable(
            f"the action space {space} is not discrete, or holds more than {MAX_PARTS} numbers. "
            "Wrap the environment so that it has a few discrete actions."
        )
    return parts


def parts_of(space: Any, name: str) -> list[SpacePart]:
    """Returns a space's parts. A lone number or array is called `name`, and others `name_0` or `name_key`."""
    from gymnasium import spaces

    if (inner := _inner(space)) is not None:
        labelled = [(re.sub(r"[^A-Za-z0-9]+", "_", str(key)), its) for key, its in inner]
        found = [part for label, its in labelled for part in parts_of(its, f"{name}_{label}")]
        distinct = len({part.name for part in found}) == len(found)
        return found if distinct else [part._replace(name=f"{name}_{i}") for i, part in enumerate(found)]
    if isinstance(space, spaces.Discrete):
        return [SpacePart(name, int(space.start), int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    elif isinstance(space, spaces.Box):
        low, high = space.low, space.high
        if low.size and (low.dtype.kind == "f" or not space.is_bounded() or low.size > MAX_PARTS):
            return [SpacePart(name, shape=space.shape, real=True)]
    else:
        raise Unsuitable(
            f"the {name} space {space} is not a fixed count of numbers. Wrap the environment so that it is."
        )
    if low.size > MAX_PARTS:
        return [SpacePart(name, int(low.min()), int(high.max()) - int(low.min()) + 1, low.shape)]
    ends = zip(map(int, low.flat), map(int, high.flat), strict=True)
    return [SpacePart(f"{name}_{i}", first, last - first + 1) for i, (first, last) in enumerate(ends)]


def numbers_of(space: Any, value: Any) -> Iterator[float]:
    """Yields the numbers in a value, part by part. In an array the last index varies fastest."""
    if (inner := _inner(space)) is None:
        yield from np.ravel(value).tolist()
    for key, its in inner or ():
        yield from numbers_of(its, value[key])


def value_of(space: Any, numbers: Iterator[int]) -> Any:
    """The inverse of `numbers_of`. It takes only as many numbers as it needs."""
    if (inner := _inner(space)) is not None:
        values = {key: value_of(its, numbers) for key, its in inner}
        return values if isinstance(space.spaces, dict) else tuple(values.values())
    if not space.shape:
        return next(numbers)
    return np.fromiter(numbers, space.dtype, int(np.prod(space.shape))).reshape(space.shape)


def mask_entries(space: Any, mask: Any) -> list[bool]:
    """Returns an action mask as one list: for each number in the space in turn, whether each of its values is legal."""
    if (inner := _inner(space)) is not None and isinstance(mask, Mapping | tuple):
        return [legal for key, its in inner for legal in mask_entries(its, mask[key])]
    if isinstance(mask, tuple | list):
        return [legal for item in mask for legal in mask_entries(None, item)]
    return [bool(legal) for legal in np.ravel(mask)]


def _inner(space: Any) -> list[tuple[Any, Any]] | None:
    """Returns the spaces inside a `Dict` or a `Tuple`, by key."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict):
        return list(space.spaces.items())
    return list(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else None
