"""Checks that a learner's `probability` agrees with its `act`, and its `set_initial` with its `tables`."""

import math
from collections import Counter
from copy import deepcopy
from types import SimpleNamespace
from typing import Any

import numpy as np
from attrs import evolve

from ...codegen.learner_layout import LEGAL_ACTIONS
from ...codegen.plugin_calls import plugin_calls
from ...contracts.learner import Array, Learner, Task, Turn
from ...registry import Plugin
from ...running.run import Run
from ...running.state import RunningLearner
from ...runtime.draws import split
from .guards import Breach, Function

DRAWS = 500
SAMPLED_TURNS = (1, 100)
"""Which of a learner's learning turns, and of its evaluated ones, are each played `DRAWS` times."""


def compare_probability_with_act(run: Run, plugin: Plugin) -> None:
    """Plays a plain run as far as its sampled turns, and there counts how often `act` gives each action."""
    counted: list[Counter[bool]] = []
    for name, call in plugin_calls(run.program.module, run.scenario).items():
        if (call.kind, call.method) == ("learner", "act") and plugin.is_named(call.plugin):
            counted.append(Counter())
            run.functions[name] = _sampling(run, call.function, counted[-1])
    while not run.finished and any(min(turns[True], turns[False]) < max(SAMPLED_TURNS) for turns in counted):
        run.tick()


def _sampling(run: Run, act: Function, turns: Counter[bool]) -> Function:
    """Returns `act` with the comparison. It counts its `turns`, by whether the learner learns in them."""

    def act_and_compare(tables: Any, turn: Turn, rates: Any) -> Any:
        turns[turn.learning] += 1
        if turns[turn.learning] in SAMPLED_TURNS:
            learner = next(learner for learner in run.learners if learner.memory.plain is tables)
            _compare(learner, turn, rates)
        return act(tables, turn, rates)

    return act_and_compare


def _compare(running: RunningLearner, turn: Turn, rates: Any) -> None:
    group = running.group
    learner: Any = running.assignment.learner.with_task(group.task)
    arrays = {name: running.memory[field] for name, field in group.layout.fields.items()}
    copies = deepcopy(arrays)
    tables, counts = SimpleNamespace(**copies), Counter[int]()
    chances = [learner.probability(tables, turn, rates, action) for action in range(len(arrays[LEGAL_ACTIONS]))]
    for draw in range(DRAWS):
        counts[learner.act(tables, turn._replace(key=split(turn.key, draw)), rates)] += 1
        for name in group.tables:  # `act` may keep notes
            copies[name][turn.row] = arrays[name][turn.row]
        for name in (name for name in group.arrays if arrays[name].dtype != object):
            copies[name][...] = arrays[name]
    when = "while it learns" if turn.learning else "while it is evaluated"
    for action, chance in enumerate(chances):
        margin = 5 * math.sqrt(DRAWS * max(chance * (1 - chance), 0)) + 3  # five standard deviations, and a few more
        if not abs(counts[action] - DRAWS * chance) <= margin:
            found = f"act() gave it {counts[action]:,} times in {DRAWS:,}"
            raise Breach("probability", f"probability() gave {chance:.3g} for action {action} {when}, but {found}.")
    if not math.isclose(sum(chances), 1, abs_tol=1e-6):
        raise Breach("probability", f"the probabilities of all actions add up to {sum(chances):.6g} {when}, not to 1.")


def compare_set_initial_with_tables(learner: Any, task: Task) -> None:
    """Setting every action to one value must give the tables that this value gives as the setting `initial`."""
    task, value = evolve(task, members=1), learner.initial + 0.5
    found, expected = _first_tables(learner, task), _first_tables(evolve(learner, initial=value), task)
    mask = np.ones((task.actions, int(task.masked)), "int8")
    for action in range(task.actions):
        learner.with_task(task).set_initial(SimpleNamespace(**found, **{LEGAL_ACTIONS: mask}), 0, 0, action, value)
    kept = [name for name, table in learner.with_task(task).tables(task).items() if table.kept]
    for name in kept:  # working memory may differ
        if found[name].dtype != object and not np.allclose(found[name], expected[name], equal_nan=True):
            reason = f"after set_initial() with {value:g} for every action, tables.{name} is not as initial = {value:g}"
            raise Breach("set-initial", f"{reason} starts it.")


def _first_tables(learner: Learner, task: Task) -> dict[str, Any]:
    """Returns a learner's new tables, with one member, one row and one lane."""
    tables = {}
    for name, table in learner.with_task(task).tables(task).items():
        if isinstance(table, Array):
            shape = (table.shape or 1) if table.per == "population" else (1, *table.shape)
            tables[name] = np.full(shape, table.start, table.dtype)
        else:
            tables[name] = np.full(table.columns, table.start, table.dtype).reshape(1, -1, 1)
    return tables
