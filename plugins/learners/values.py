"""A table of action values that keeps each row's maximum and its ties up to date, so that choosing needs no scan."""

import math
from typing import Any

from coordtui.engine import Table, Tables, Task, below, has_mask, is_legal, larger, pick, popcount, read, uniform, write

from .weights import heaviest_probability, legal_maximum

WORD = 63
"""Ties are bits, this many to a column of `ties`."""
ALL = 2**WORD - 1
SHORT_ROW = 6
"""Up to this many actions, scanning a row is quicker than asking whether it needs a scan."""
BLOCK = 16
"""A Boltzmann choice skips this many actions at a time, since their weights can be added up side by side."""


def value_tables(task: Task, initial: float) -> dict[str, Table]:
    tied = tuple((1 << min(WORD, task.actions - first)) - 1 for first in range(0, task.actions, WORD))
    tables = {
        "values": Table(task.actions, initial),
        "best": Table(1, initial),
        "ties": Table(len(tied), tied, "int64"),
    }
    if task.actions > SHORT_ROW:  # apart from one best action, none has a value above the runner-up
        tables["runner_up"] = Table(1, math.inf, kept=False)
    return tables


def get_value(tables: Tables, row: int, action: int, lane: int) -> float:
    return float(read(tables.values, row, action, lane))


def set_value(tables: Tables, row: int, action: int, lane: int, value: float) -> None:
    if tables.values.shape[1] <= SHORT_ROW or tables.values.shape[2] > 1:  # a jump would hold up all lanes
        write(tables.values, row, action, lane, value)
        rescan(tables, row, lane)
    else:
        old, tables.values[row, action, 0] = tables.values[row, action, 0], value
        if not (_order_stands(tables, row, old, value) or old == value or _amend_ties(tables, row, action, value)):
            rescan(tables, row, 0)


def _order_stands(tables: Tables, row: int, old: float, new: float) -> bool:
    """Notes a new value, if it is of the only best action and keeps the lead, or is of another and stays behind."""
    best, runner_up = tables.best[row, 0, 0], tables.runner_up[row, 0, 0]
    leads = old > runner_up
    ahead, behind = pick(leads, new, best), pick(leads, runner_up, larger(old, new))
    if behind < ahead:
        tables.best[row, 0, 0], tables.runner_up[row, 0, 0] = ahead, larger(runner_up, behind)
    return bool(behind < ahead)


def _amend_ties(tables: Tables, row: int, action: int, value: float) -> bool:
    """Notes a new value without a scan. False if the row's only best action has just fallen, so that one is needed."""
    ties, best, left = tables.ties, tables.best[row, 0, 0], 0
    for word in range(ties.shape[1]):
        bit = int(word == action // WORD) << action % WORD
        tied = (0 if value > best else ties[row, word, 0] & ~bit) | (bit if value >= best else 0)
        ties[row, word, 0] = tied
        left |= tied
    tables.best[row, 0, 0] = larger(best, value)
    tables.runner_up[row, 0, 0] = best
    return left != 0


def rescan(tables: Tables, row: int, lane: int) -> None:
    """Brings the maximum, the ties and the runner-up of a row up to date with its values."""
    values, best = tables.values, -math.inf
    for action in range(values.shape[1]):
        best = larger(best, values[row, action, lane])
    tables.best[row, 0, lane] = best
    span = min(WORD + 1, values.shape[1])
    for word in range(tables.ties.shape[1]):
        first, tied = min(word * WORD, values.shape[1] - span), 0  # every span is whole, which suits vector units
        for bit in range(span):
            tied |= int(values[row, first + bit, lane] == best) << bit
        spare = max((word + 1) * WORD - values.shape[1], 0)
        tied = (tied >> (word * WORD - first)) & (ALL >> spare)
        if values.shape[2] > 1 or tied != tables.ties[row, word, lane]:  # so the next choice need not wait for this
            tables.ties[row, word, lane] = tied
    if values.shape[1] > SHORT_ROW and values.shape[2] == 1:
        tables.runner_up[row, 0, 0] = best if _count_ties(tables, row, 0) > 1 else _largest_below(values, row, best)


def _largest_below(values: Any, row: int, best: float) -> float:
    largest = -math.inf
    for action in range(values.shape[1]):
        value = values[row, action, 0]
        largest = larger(largest, value - 1e300 * (value == best))  # with an `if`, vector units would not be used
    return largest


def _count_ties(tables: Tables, row: int, lane: int) -> int:
    count = 0
    for word in range(tables.ties.shape[1]):
        count += popcount(tables.ties[row, word, lane])
    return count


def best_value(tables: Tables, row: int, lane: int) -> float:
    """The largest value of a legal action."""
    return legal_maximum(tables, tables.values, row, lane) if has_mask(tables) else float(tables.best[row, 0, lane])


def greedy(tables: Tables, row: int, lane: int, key: int) -> int:
    """One of the best legal actions, at random."""
    if has_mask(tables):
        return _among_legal(tables, row, lane, key)
    ties = tables.ties
    if ties.shape[2] > 1 and ties.shape[1] == 1:
        return _among_few(int(ties[row, 0, lane]), tables.values.shape[1], key)
    count = _count_ties(tables, row, lane)
    if ties.shape[2] == 1 and count == 1:
        action = 0
        for word in range(ties.shape[1]):
            action += pick(ties[row, word, 0] != 0, word * WORD + popcount(ties[row, word, 0] - 1), 0)
        return action
    skip, word = below(key, count), 0
    for later in range(1, ties.shape[1]):
        here = popcount(ties[row, later - 1, lane])
        passed = int(word == later - 1) & int(skip >= here)
        skip -= here * passed
        word += passed
    tied, action = int(ties[row, word, lane]), word * WORD
    for halving in range(6):
        half = 32 >> halving
        if half < tables.values.shape[1]:
            here = popcount(tied & ((1 << half) - 1))
            jump = pick(skip >= here, half, 0)
            tied, action, skip = tied >> jump, action + jump, pick(skip >= here, skip - here, skip)
    return action


def greedy_probability(tables: Tables, row: int, lane: int, action: int) -> float:
    """Returns the chance that `greedy` picks an action."""
    return heaviest_probability(tables, tables.values, row, lane, action)


def _among_legal(tables: Tables, row: int, lane: int, key: int) -> int:
    """The ties that a row keeps are of all its actions, so under a mask it is scanned."""
    values, best, count = tables.values, best_value(tables, row, lane), 0
    for action in range(values.shape[1]):
        count += int(is_legal(tables, action)) & int(values[row, action, lane] == best)
    skip, seen, chosen = below(key, count), 0, 0
    for action in range(values.shape[1]):
        seen += int(is_legal(tables, action)) & int(values[row, action, lane] == best)
        chosen += int(seen <= skip)
    return chosen


def _among_few(tied: int, actions: int, key: int) -> int:
    """Counts bit by bit, since most vector units cannot count bits. Members lie in lanes only if actions are few."""
    count = seen = action = 0
    for bit in range(actions):
        count += tied >> bit & 1
    skip = below(key, count)
    for bit in range(actions - 1):
        seen += tied >> bit & 1
        action += seen <= skip
    return action


def boltzmann(tables: Tables, row: int, lane: int, temperature: float, key: int) -> int:
    """Each legal action in proportion to exp(value / temperature)."""
    best, actions, first = best_value(tables, row, lane), tables.values.shape[1], 0
    dart = int(uniform(key) * _total_weight(tables, row, lane, 0, actions, best, temperature))
    while first + BLOCK < actions:
        weight = _total_weight(tables, row, lane, first, BLOCK, best, temperature)
        if dart < weight:
            break
        first, dart = first + BLOCK, dart - weight
    chosen = first
    for action in range(first, min(first + BLOCK, actions) - 1):
        dart -= _boltzmann_weight(tables, row, lane, action, best, temperature)
        chosen += int(dart >= 0)
    return chosen


def boltzmann_probability(tables: Tables, row: int, lane: int, temperature: float, action: int) -> float:
    """Returns the chance that `boltzmann` picks an action."""
    best = best_value(tables, row, lane)
    weight = _boltzmann_weight(tables, row, lane, action, best, temperature)
    return weight / _total_weight(tables, row, lane, 0, tables.values.shape[1], best, temperature)


def _total_weight(tables: Tables, row: int, lane: int, first: int, count: int, best: float, temperature: float) -> int:
    total = 0
    for action in range(first, first + count):
        total += _boltzmann_weight(tables, row, lane, action, best, temperature)
    return total


def _boltzmann_weight(tables: Tables, row: int, lane: int, action: int, best: float, temperature: float) -> int:
    """Returns exp((value - best) / temperature) in units of 2**-33, as fine as a draw. Whole numbers add up fast."""
    exponent = (tables.values[row, action, lane] - best) * (1 / larger(temperature, 1e-200))
    return int(decay(pick(is_legal(tables, action), exponent, -math.inf)) * 2.0**33)


def decay(x: float) -> float:
    """Returns exp(x) within 2e-10, for x up to 0. Unlike `math.exp`, it can be done for many numbers at once.

    It is six terms of the series for exp(x / 64), squared six times.
    """
    y = larger(x, -64.0) / 64
    square = y * y
    result = (1 + y) + square * (1 / 2 + y * (1 / 6)) + square * square * (1 / 24 + y * (1 / 120))
    for _ in range(6):
        result *= result
    return result
