"""The two products of which a small network's forward and backward passes are made.

Each sum is taken in the order of the rows, and each product is rounded before it is added. So plain and compiled code
give the same bits on any processor, which BLAS does not promise. Unless they are given `rows`, they skip the entries of
`vector` that are 0, as most of a rectified layer's are. They are quickest for a multiple of 16 columns.
"""

from typing import Any

import numpy as np


def add_product(out: Any, vector: Any, matrix: Any, rows: Any = None) -> None:
    """Does `out += vector @ matrix`, or `vector @ matrix[rows]`, for arrays of one float type."""
    _check_shapes(matrix, vector, out, rows)
    add_rows(out, vector, matrix, rows)


def add_outer(matrix: Any, vector: Any, other: Any, rows: Any = None) -> None:
    """Adds the outer product of two vectors to `matrix`, or to `matrix[rows]`. All are of one float type."""
    _check_shapes(matrix, vector, other, rows)
    add_to_rows(matrix, vector, other, rows)


def _check_shapes(matrix: Any, vector: Any, row: Any, rows: Any) -> None:
    height = matrix.shape[0]
    if rows is not None:
        height = len(rows)
        for at in range(height):
            if not 0 <= rows[at] < matrix.shape[0]:
                raise IndexError("a product was given a row that its matrix does not have")
    if height != len(vector) or matrix.shape[1] != len(row):
        raise IndexError("the shapes given to a product do not fit")


def add_rows(out: Any, vector: Any, matrix: Any, rows: Any) -> None:
    """Adds each row, times its entry of the vector. `jit/products.py` has Numba's spelling."""
    amounts, rows = _terms(vector, rows)
    out[:] = np.add.accumulate(np.concatenate((out[None], amounts * matrix[rows])))[-1]


def add_to_rows(matrix: Any, vector: Any, other: Any, rows: Any) -> None:
    """Adds `other` to each row, times the row's entry of the vector. `jit/products.py` has Numba's spelling."""
    amounts, rows = _terms(vector, rows)
    np.add.at(matrix, rows, amounts * other)


def _terms(vector: Any, rows: Any) -> tuple[Any, Any]:
    """Returns the entries of the vector that count, as a column, and their rows of the matrix."""
    if rows is None:
        rows = np.flatnonzero(vector)
        vector = vector[rows]
    return vector[:, None], rows
