"""The feature vector of an observation, which has only a few entries that are not 0.

It is made of blocks, each with one such entry. A part with n values is a block of n, one-hot. A real part is a block of
1, which holds the number. The block of two parts is the outer product of theirs.
"""

from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from coordtui.engine import Features

Blocks = Any
"""An array of integers with a row for each block, and the columns below."""
FIRST, FIRST_SIZE, SECOND, SECOND_SIZE, START, END = range(6)
"""A block's two parts, how many values each has (0 if it is real), and where the block lies in the vector."""
CONSTANT = -1
"""In place of a part: the number 1."""


@lru_cache(maxsize=64)
def blocks_of(sizes: tuple[int, ...], pairs: bool) -> Blocks:
    """Returns a block for each part, and for each pair if asked. There is a bias unless a one-hot part provides one."""
    parts, constant = list(enumerate(sizes)), (CONSTANT, 1)
    factors = [(part, constant) for part in parts]
    if not any(sizes):
        factors.append((constant, constant))
    if pairs:
        factors += combinations(parts, 2)
    blocks, start = [], 0
    for (first, first_size), (second, second_size) in factors:
        end = min(start + max(first_size, 1) * max(second_size, 1), 2**62)
        blocks.append((first, first_size, second, second_size, start, end))
        start = end
    return np.array(blocks)


def is_one_hot(blocks: Blocks, block: int) -> bool:
    return bool(blocks[block, FIRST_SIZE] > 0 and blocks[block, SECOND_SIZE] > 0)


def entry(blocks: Blocks, block: int, parts: Features) -> tuple[int, float]:
    """Returns the index and the value of the one entry of a block that may not be 0."""
    first, first_value = _entry_of_part(parts, blocks[block, FIRST], blocks[block, FIRST_SIZE])
    second, second_value = _entry_of_part(parts, blocks[block, SECOND], blocks[block, SECOND_SIZE])
    return blocks[block, START] + first * max(blocks[block, SECOND_SIZE], 1) + second, first_value * second_value


def _entry_of_part(parts: Features, part: int, size: int) -> tuple[int, float]:
    if part == CONSTANT:
        return 0, 1.0
    if size == 0:
        return 0, float(parts[part])
    return int(parts[part]), 1.0
