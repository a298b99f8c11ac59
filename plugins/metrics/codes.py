"""Turns the streams of a window into small whole numbers, which can be counted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coordtui.engine import Floats, Unsuitable, Window

Codes = NDArray[np.int64]
"""A small whole number for each step, which is equal where the stream's values are."""

_DENSE = 512
"""Up to this many codes, it is cheaper to count those that never occur than to renumber."""


def changes(codes: Codes) -> NDArray[np.bool_]:
    """Returns whether each entry differs from the one before it. The first does."""
    return np.concatenate(([True], codes[1:] != codes[:-1]))


def narrowed(codes: Codes) -> NDArray[Any]:
    """Returns the codes in the smallest signed type that holds them, in which NumPy sorts and compares fastest."""
    return codes.astype(np.min_scalar_type(-codes.max() - 1))


def trial_numbers(trial: Codes) -> Codes:
    """Each step's trial, renumbered 0, 1, 2 and so on."""
    return np.cumsum(changes(trial), dtype=np.int64) - 1


def columns_of(window: Window, setting: str) -> Floats:
    if not window.streams[setting].shape[1]:
        raise Unsuitable(f"{setting} needs at least one expression.")
    return window.streams[setting]


def coded(columns: Floats) -> Codes:
    """One code for each row of `[step, column]`."""
    codes = np.zeros(len(columns), np.int64)
    for column in columns.T:
        codes = joined(codes, _coded(column))
    return codes


def _coded(values: Floats) -> Codes:
    """NaN, which a sensor holds before its first reading, is one more value."""
    low, whole = values.min(), not (values > np.floor(values)).any()
    if whole and abs(low) < 2**52 and values.max() < low + _DENSE:
        return np.asarray(values - low, np.int64)
    distinct, codes = np.unique(values, return_inverse=True)
    if not whole and len(distinct) > max(64, 0.9 * len(values)):
        raise Unsuitable("a stream hardly ever repeats a value. Put real numbers in bins, as in floor(x * 10).")
    return codes


def joined(first: Codes, *others: Codes) -> Codes:
    """Returns one code for each combination of some codes, in their order."""
    for other in others:
        first = first * (other.max() + 1) + other if first.any() else other
        if (top := first.max()) >= _DENSE:
            first = _without_gaps(first, top)
    return first


def _without_gaps(codes: Codes, top: int) -> Codes:
    """Renumbers codes, of which the largest is `top`, as 0, 1, 2 and so on."""
    if top > 8 * len(codes) + _DENSE:
        return np.unique(codes, return_inverse=True)[1]
    occurs, numbers = np.zeros(top + 1, bool), np.empty(top + 1, np.int64)
    occurs[codes] = True
    used = np.flatnonzero(occurs)
    numbers[used] = np.arange(len(used))
    return numbers[codes]
