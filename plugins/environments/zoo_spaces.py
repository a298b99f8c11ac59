"""Gymnasium's discrete spaces, as lists of whole numbers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from coordtui.engine import Unsuitable

MAX_PARTS = 64


class SpacePart(NamedTuple):
    """One of the numbers in a space."""

    name: str
    low: int
    size: int


def parts_of(space: Any, name: str) -> list[SpacePart]:
    """A lone number is called `name`, and others `name_0` or `name_key`. Raises `Unsuitable` unless it is discrete."""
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
    elif isinstance(space, spaces.Box) and space.low.dtype.kind in "biu" and space.is_bounded():
        low, high = space.low, space.high
    else:
        raise Unsuitable(f"the {name} space {space} is not discrete. Wrap the environment so that it is.")
    if low.size > MAX_PARTS:
        raise Unsuitable(f"the {name} space holds {low.size:,} numbers, which is far too many for a table.")
    ends = zip(map(int, low.flat), map(int, high.flat), strict=True)
    return [SpacePart(f"{name}_{i}", first, last - first + 1) for i, (first, last) in enumerate(ends)]


def numbers_of(space: Any, value: Any) -> Iterator[int]:
    if (inner := _inner(space)) is None:
        yield from map(int, np.ravel(value))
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
