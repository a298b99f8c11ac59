"""Arrays, which are nested lists, and the transitions that write a few of their entries."""

import math
from functools import partial

from .values import LazyList, Member, Stop, is_list, item_at


def flattened(value, shape):
    """Yields the entries of nested lists, row by row. Stops if the lists do not have that shape."""
    if not shape:
        yield value
        return
    if not is_list(value) or len(value) != shape[0]:
        raise Stop(f"the shape needs a list of {shape[0]}")
    for item in value:
        yield from flattened(item, shape[1:])


def nested(entries, shape):
    """Returns the entries as nested lists of that shape, or the only entry if there is no shape."""
    if not shape:
        return entries[0]
    size = math.prod(shape[1:])
    return [nested(entries[row * size : (row + 1) * size], shape[1:]) for row in range(shape[0])]


def partly_started(entries, shape, first=0):
    """Returns an array of which only `entries` can be read so far. That list may still grow."""
    if not shape:
        return item_at(entries, first)
    size = math.prod(shape[1:])
    return LazyList(partial(partly_started, entries, shape[1:], first + row * size) for row in range(shape[0]))


def writes_in(value):
    """Returns the writes that a rule gives: one, a list of them, or a generator."""
    items = list(value)
    return [items] if items and not is_list(items[0]) else [list(write) for write in items]


def flat_index(indexes, shape):
    """Returns the position of an entry, counted row by row. A member stands for its index."""
    position = 0
    for index, length in zip(indexes, shape, strict=True):
        position = position * length + item_at(range(length), index.index if isinstance(index, Member) else index)
    return position
