"""The product of a vector and a matrix, of which a small network's forward and backward passes are made.

Each sum is taken in the order of the rows, and each product is rounded before it is added. So plain and compiled code
give the same bits on any processor, which BLAS does not promise.
"""

from typing import Any

import numpy as np


def add_product(out: Any, vector: Any, matrix: Any) -> None:
    """Does `out += vector @ matrix` for arrays of one float type. It is quickest for a multiple of 16 columns."""
    if matrix.shape[0] != len(vector) or matrix.shape[1] != len(out):
        raise IndexError("the shapes given to add_product do not fit")
    add_rows(out, vector, matrix)


def add_rows(out: Any, vector: Any, matrix: Any) -> None:
    """Adds each row, times its entry of the vector. `jit/lowering.py` has Numba's spelling."""
    out[:] = np.add.accumulate(np.concatenate((out[None], vector[:, None] * matrix)))[-1]
