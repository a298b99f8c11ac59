"""Choosing among the legal actions by a table whose rows are weights or probabilities."""

import math
from typing import Any

from coordtui.engine import Rates, Tables, Turn, below, is_legal, larger, uniform

LEAST_WEIGHT = 1e-200
"""A weight that fades stops here, so that the legal actions always have some weight to choose by."""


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


def legal_maximum(tables: Tables, table: Any, row: int, lane: int) -> float:
    """Returns the largest of a row's entries for the legal actions."""
    largest = -math.inf
    for action in range(table.shape[1]):
        largest = larger(largest, table[row, action, lane] if is_legal(tables, action) else -math.inf)
    return largest


def random_probability(tables: Tables, action: int) -> float:
    """Returns the chance that `random_action` picks an action."""
    return 1 / legal_count(tables) if is_legal(tables, action) else 0.0


def with_epsilon(tables: Tables, turn: Turn, rates: Rates, action: int, otherwise: float) -> float:
    """Returns the chance of an action, given its chance when `epsilon` does not call for a random one."""
    epsilon: float = rates.epsilon if turn.learning else 0.0
    return epsilon * random_probability(tables, action) + (1 - epsilon) * otherwise


def in_proportion(tables: Tables, table: Any, row: int, lane: int, key: int) -> int:
    """Each legal action in proportion to its weight."""
    dart, passed, pick = uniform(key) * legal_total(tables, table, row, lane), 0.0, 0
    for action in range(table.shape[1]):
        if is_legal(tables, action):
            pick = action if passed <= dart else pick
            passed += table[row, action, lane]
    return pick


def in_proportion_probability(tables: Tables, table: Any, row: int, lane: int, action: int) -> float:
    """Returns the chance that `in_proportion` picks an action."""
    if not is_legal(tables, action):
        return 0.0
    return float(table[row, action, lane] / legal_total(tables, table, row, lane))


def heaviest(tables: Tables, table: Any, row: int, lane: int, key: int) -> int:
    """One of the legal actions with the most weight, at random. It uses a key for each action."""
    pick, most, ties = 0, -math.inf, 0
    for action in range(table.shape[1]):
        weight = float(table[row, action, lane])
        if is_legal(tables, action) and weight >= most:
            most, ties = weight, ties + 1 if weight == most else 1
            pick = action if below(key + action, ties) == 0 else pick
    return pick


def heaviest_probability(tables: Tables, table: Any, row: int, lane: int, action: int) -> float:
    """Returns the chance that `heaviest` picks an action."""
    if not is_legal(tables, action):
        return 0.0
    ties = 0
    for other in range(table.shape[1]):
        if is_legal(tables, other):
            if table[row, other, lane] > table[row, action, lane]:
                return 0.0
            ties += int(table[row, other, lane] == table[row, action, lane])
    return 1 / ties


def by_weight(tables: Tables, table: Any, turn: Turn) -> int:
    """Returns an action in proportion to its weight, or one of the heaviest if the member is being evaluated."""
    if turn.learning:
        return in_proportion(tables, table, turn.row, turn.lane, turn.key)
    return heaviest(tables, table, turn.row, turn.lane, turn.key)


def by_weight_probability(tables: Tables, table: Any, turn: Turn, action: int) -> float:
    """Returns the chance that `by_weight` picks an action."""
    if turn.learning:
        return in_proportion_probability(tables, table, turn.row, turn.lane, action)
    return heaviest_probability(tables, table, turn.row, turn.lane, action)
