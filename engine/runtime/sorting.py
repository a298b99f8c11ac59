"""Sorting in place. Neither Python's nor NumPy's will do, since compiled runs allocate nothing."""

from typing import Any


def sort_front(items: Any, count: int) -> None:
    """Sorts the first `count` items, smallest first, by heapsort."""
    for root in range(count // 2 - 1, -1, -1):
        _sink(items, root, count)
    for end in range(count - 1, 0, -1):
        items[0], items[end] = items[end], items[0]
        _sink(items, 0, end)


def _sink(items: Any, root: int, end: int) -> None:
    while 2 * root + 1 < end:
        child = 2 * root + 1
        if child + 1 < end and items[child + 1] > items[child]:
            child += 1
        if not items[child] > items[root]:
            return
        items[root], items[child] = items[child], items[root]
        root = child


def drop_repeats(items: Any, count: int) -> int:
    """Keeps each of the first `count` items once, at the front, and returns how many that leaves."""
    if count < 2:
        return count
    sort_front(items, count)
    kept = 1
    for i in range(1, count):
        if items[i] != items[kept - 1]:
            items[kept] = items[i]
            kept += 1
    return kept


def sort_into_buckets(bucket_of: Any, starts: Any, in_order: Any) -> None:
    """Lists the members by bucket, and within each in order. Bucket b is from `starts[b]` to `starts[b + 1]`."""
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for member in range(len(bucket_of)):
        starts[bucket_of[member]] += 1
    end = 0
    for bucket in range(len(starts)):
        end += starts[bucket]
        starts[bucket] = end
    for member in range(len(bucket_of) - 1, -1, -1):
        starts[bucket_of[member]] -= 1
        in_order[starts[bucket_of[member]]] = member
