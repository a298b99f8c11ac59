"""Choosing from a table whose rows are weights or probabilities."""

from typing import Any

from coordtui.engine import below, uniform


def total(table: Any, row: int, lane: int) -> float:
    result = 0.0
    for action in range(table.shape[1]):
        result += table[row, action, lane]
    return result


def in_proportion(table: Any, row: int, lane: int, key: int) -> int:
    """Each action in proportion to its weight."""
    dart, passed, pick = uniform(key) * total(table, row, lane), 0.0, 0
    for action in range(table.shape[1] - 1):
        passed += table[row, action, lane]
        pick += int(passed <= dart)
    return pick


def heaviest(table: Any, row: int, lane: int, key: int) -> int:
    """One of the actions with the most weight, at random. It uses a key for each action."""
    pick, ties = 0, 1
    for action in range(1, table.shape[1]):
        if table[row, action, lane] > table[row, pick, lane]:
            pick, ties = action, 1
        elif table[row, action, lane] == table[row, pick, lane]:
            ties += 1
            pick = action if below(key + action, ties) == 0 else pick
    return pick
