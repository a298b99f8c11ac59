"""Keeps the curves of a very long run in a file with no name, so that little of them is in memory at any time."""

import mmap
import os
import tempfile
from contextlib import suppress
from typing import Any

import numpy as np

from ..contracts.metric import Floats

MOST_BYTES_IN_MEMORY = 64_000_000


def new_curves(metrics: int, points: int) -> Floats:
    """Returns zeros, as `[metric, point]`. They are in memory if they are few, or if no file can hold them."""
    size = 8 * metrics * points
    if size > MOST_BYTES_IN_MEMORY and hasattr(os, "posix_fallocate"):
        with suppress(OSError), tempfile.TemporaryFile(prefix="coordtui-") as file:
            os.posix_fallocate(file.fileno(), 0, size)  # or a full disk would end the process at a later write
            return np.ndarray((metrics, points), float, mmap.mmap(file.fileno(), size))
    return np.zeros((metrics, points))


def release(curves: Floats) -> None:
    """Gives back the memory of all the curves that share a file with these. They are read from it when next needed."""
    owner: Any = curves
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap):
        owner.madvise(mmap.MADV_DONTNEED)
