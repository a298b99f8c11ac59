"""Drawing without replacement, and matching members in pairs. Each costs what it draws, not the size of the pool.

`order` holds 0, 1, 2 and so on. A draw shuffles its front (Fisher and Yates), and `unshuffle` puts that right again.
"""

from typing import Any

from .draws import below, split


def _swapped_with(key: int, drawn: int, size: int) -> int:
    """Returns the position that a shuffle swaps with position `drawn`."""
    return drawn + below(split(key, drawn), size - drawn)


def draw_next(key: int, order: Any, drawn: int, size: int) -> int:
    """Moves one of the numbers below `size` that are not yet drawn to position `drawn`, and returns it."""
    other = _swapped_with(key, drawn, size)
    chosen: int = order[other]
    order[other] = order[drawn]
    order[drawn] = chosen
    return chosen


def unshuffle(order: Any, drawn: int) -> None:
    """Undoes that many draws. A position past them has changed only if its own number was drawn."""
    for i in range(drawn):
        if order[i] >= drawn:
            order[order[i]] = order[i]
        order[i] = i


def draw_distinct(key: int, order: Any, size: int, chosen: Any, count: int) -> None:
    """Fills `chosen` with `count` different numbers below `size`, in random order."""
    for i in range(count):
        chosen[i] = draw_next(key, order, i, size)
    unshuffle(order, count)


def draw_two(key: int, size: int) -> tuple[int, int]:
    """Returns the two numbers that `draw_distinct` would draw first. It needs no `order`, so many can go at once."""
    first, second = _swapped_with(key, 0, size), _swapped_with(key, 1, size)
    return first, 0 if second == first else second


def pair_in_order(paired: Any, partner: Any) -> int:
    """Matches the first of `paired` with the second, and so on. Returns how many members that is."""
    for i in range(len(paired)):
        partner[paired[i]] = paired[i ^ 1]
    return len(paired)


def pair_neighbours(key: int, order: Any, paired: Any, partner: Any, pairs: int, first: Any, neighbours: Any) -> int:
    """Matches along a network's edges. In random order, each member that is free picks a neighbour that is free.

    A member is free while its `partner` is the size of the population. There may be fewer pairs than were asked for.
    """
    size, visited, count = len(order), 0, 0
    while visited < size and count < 2 * pairs:
        member = draw_next(key, order, visited, size)
        visited += 1
        free = 0
        for edge in range(first[member], first[member + 1] if partner[member] == size else 0):
            free += partner[neighbours[edge]] == size
        if free:
            skip, edge = below(split(key + 1, member), free), first[member] + 0
            while partner[neighbours[edge]] != size or skip:
                skip -= partner[neighbours[edge]] == size
                edge += 1
            partner[member], partner[neighbours[edge]] = neighbours[edge], member
            paired[count], paired[count + 1] = member, neighbours[edge]
            count += 2
    unshuffle(order, visited)
    return count
