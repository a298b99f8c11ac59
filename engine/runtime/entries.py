"""Reading and writing one entry of a learner's table, which is indexed `[row, column, lane]`.

Members that share an observation lie side by side in lanes. There, touching every column and keeping one is faster
than indexing, because the loop over members stays contiguous and the compiler can do many members at once.
"""

from typing import Any

from .machine import pick


def read(table: Any, row: int, column: int, lane: int) -> Any:
    """The value of `table[row, column, lane]`."""
    if table.shape[2] == 1 or table.shape[1] > 16:
        return table[row, column, lane]
    column = _checked_column(table, row, column, lane)
    value = table[row, 0, lane]
    for other in range(1, table.shape[1]):
        value = pick(other == column, table[row, other, lane], value)
    return value


def write(table: Any, row: int, column: int, lane: int, value: float) -> None:
    """Does `table[row, column, lane] = value`."""
    if table.shape[2] == 1 or table.shape[1] > 16:
        table[row, column, lane] = value
        return
    column = _checked_column(table, row, column, lane)
    for other in range(table.shape[1]):
        table[row, other, lane] = pick(other == column, value, table[row, other, lane])


def _checked_column(table: Any, row: int, column: int, lane: int) -> int:
    """The column, counted from the start. Raises `IndexError` as indexing does."""
    table[row, column, lane]  # the compiler keeps the check, and drops the read
    return pick(column < 0, column + table.shape[1], column)
