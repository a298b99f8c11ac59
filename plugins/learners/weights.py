"""Choosing among the legal actions by a table whose rows are weights or probabilities."""

from typing import Any

from coordtui.engine import Tables, below, is_legal, uniform


def legal_count(tables: Tables) -> int:
    """How many actions are legal."""
    count = 0
    for action in range(tables.legal_actions.shape[0]):
        count += int(is_legal(tables, action))
    return count


def legal_total(tables: Tables, table: Any, row: int, lane: int) -> float:
    """The sum of a row's entries for the legal actions."""
    result = 0.0
    for action in range(tables.legal_actions.shape[0]):
        if is_legal(tables, action):
            result += table[row, action, lane]
    return result


def in_proportion(tables: Tables, table: Any, row: int, lane: int, key: int) -> int:
    """Each legal action in proportion to its weight."""
    dart, passed, pick = uniform(key) * legal_total(tables, table, row, lane), 0.0, 0
    for action in range(table.shape[1]):
        if is_legal(tables, action):
            pick = action if passed <= dart else pick
            passed += table[row, action, lane]
    return pick


def heaviest(tables: Tables, table: Any, row: int, lane: int, key: int) -> int:
    """One of the legal actions with the most weight, at random. It uses a key for each action."""
    pick, ties = 0, 0
    for action in range(table.shape[1]):
        if not is_legal(tables, action):
            continue
        if ties == 0 or table[row, action, lane] > table[row, pick, lane]:
            pick, ties = action, 1
        elif table[row, action, lane] == table[row, pick, lane]:
            ties += 1
            pick = action if below(key + action, ties) == 0 else pick
    return pick
