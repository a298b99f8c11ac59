"""A table of action values that keeps each row's maximum and its ties up to date, so that choosing needs no scan."""

import math

from coordtui.engine import Table, Tables, Task, below, larger, popcount, read, uniform, write

WORD = 32
"""Ties are bits, this many to a column of `ties`."""


def value_tables(task: Task, initial: float) -> dict[str, Table]:
    tied = tuple((1 << min(WORD, task.actions - first)) - 1 for first in range(0, task.actions, WORD))
    return {
        "values": Table(task.actions, initial),
        "best": Table(1, initial),
        "ties": Table(len(tied), tied, "int32" if task.actions < WORD else "int64"),
    }


def get_value(tables: Tables, row: int, action: int, lane: int) -> float:
    return float(read(tables.values, row, action, lane))


def set_value(tables: Tables, row: int, action: int, lane: int, value: float) -> None:
    write(tables.values, row, action, lane, value)
    values, best = tables.values, -math.inf
    actions = values.shape[1]
    for other in range(actions):
        best = larger(best, values[row, other, lane])
    tables.best[row, 0, lane] = best
    for word in range(tables.ties.shape[1]):
        tied = 0
        for bit in range(min(WORD, actions - word * WORD)):
            tied |= int(values[row, word * WORD + bit, lane] == best) << bit
        tables.ties[row, word, lane] = tied


def greedy(tables: Tables, row: int, lane: int, key: int) -> int:
    """One of the best actions, at random."""
    ties, count = tables.ties, 0
    for word in range(ties.shape[1]):
        count += popcount(ties[row, word, lane])
    skip, word = below(key, count), 0
    for later in range(1, ties.shape[1]):
        here = popcount(ties[row, later - 1, lane])
        passed = int(word == later - 1) & int(skip >= here)
        skip -= here * passed
        word += passed
    tied, action = int(ties[row, word, lane]), word * WORD
    for bit in range(min(WORD, tables.values.shape[1]) - 1):
        action += int(popcount(tied & ((2 << bit) - 1)) <= skip)
    return action


def boltzmann(tables: Tables, row: int, lane: int, temperature: float, key: int) -> int:
    """Each action in proportion to exp(value / temperature). It uses a key for each action."""
    best, total, pick = tables.best[row, 0, lane], 0.0, 0
    for action in range(tables.values.shape[1]):
        weight = math.exp((tables.values[row, action, lane] - best) / temperature)
        total += weight
        pick = action if uniform(key + action) * total < weight else pick
    return pick
