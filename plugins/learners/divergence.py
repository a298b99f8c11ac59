"""Stops a learner whose values grow without limit."""

from typing import Any

from coordtui.engine import Array, Tables

MARGIN = 1000
"""An error that is this many times what the rewards can explain is taken for divergence."""


def divergence_tables() -> dict[str, Array]:
    return {"explicable": Array(1, per="population", kept=False)}


def has_diverged(tables: Tables, learned: Any, reward: float, error: float) -> bool:
    """Takes note of a reward, and returns whether an error is far beyond what the rewards can explain.

    No true value exceeds all the rewards so far together, plus the largest entry that `learned` began with.
    """
    explicable = tables.explicable
    if explicable[0] == 0:
        explicable[0] = 1 + abs(error) + _largest_entry(learned)  # the first error has a team's other values in it
    explicable[0] += abs(reward)
    return not abs(error) <= MARGIN * explicable[0]


def _largest_entry(table: Any) -> float:
    largest = 0.0
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            for lane in range(table.shape[2]):
                largest = max(largest, abs(table[row, column, lane]))
    return largest
