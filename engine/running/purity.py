"""Refuses plugins that would make a run depend on the runs before it, or that leave their tables meaningless."""

import dis
import random
import sys
import weakref
from collections.abc import Iterator
from functools import lru_cache
from math import isnan
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..codegen.plugin_calls import PluginCall, plugin_calls
from ..errors import ScenarioError
from ..jit import jitted
from ..jit.fingerprints import CodeFingerprint, array_digest, module_of, nested_code
from .state import RunningLearner, RunState

_ADVICE = "so one run would change the next. Keep what changes in a table, a metric's memory or a state."


class Impure(ScenarioError):
    """A plugin keeps state outside the memory of its run."""


class PurityGuard:
    """Watches the plugins of one run. Making it raises `Impure` if their code shows that they keep state."""

    def __init__(self, run: RunState) -> None:
        self._layers, self._run = run.cell.layers, weakref.proxy(run)  # so that a run's memory is freed at once
        self._calls = [call for call in plugin_calls(run.program.module, run.scenario).values() if not call.built_in]
        self._arrays: list[tuple[Any, str, PluginCall]] = []
        for call in self._calls:
            if _claims_to_be_pure(call) and (reason := _impurity(call)):
                raise self._layers.locate(Impure(call.path, reason))

    def before_plain_code(self) -> None:
        """Notes the arrays that plugins hold or read as globals. Compiled code cannot write to them, but plain can."""
        pure = list(filter(_claims_to_be_pure, self._calls))  # the others may reach all of a large library
        if pure:
            jitted.renew(tuple(call.function for call in pure))
        holders = {id(array): (array, call) for call in pure for array in CodeFingerprint(call.function).arrays}
        self._arrays = [(array, array_digest(array), call) for array, call in holders.values()]

    def after_run(self) -> None:
        """Raises an error for tables that make choices meaningless, and for an array that has been changed."""
        for learner in self._run.learners:
            if fault := _fault_in_tables(learner):
                reason = f'"{learner.assignment.use}" {fault} This happened in run {self._run.number}.'
                raise self._layers.locate(ScenarioError(learner.assignment.path, reason))
        for array, digest, call in self._arrays:
            if array_digest(array) != digest:
                reason = f'the {call.kind} "{call.plugin}" changed an array in self or in a global, {_ADVICE}'
                raise self._layers.locate(Impure(call.path, reason))


def _claims_to_be_pure(call: PluginCall) -> bool:
    """A plugin with `compiled = False` has said that it keeps state."""
    return bool(getattr(getattr(call.function, "__self__", None), "compiled", True))


def _fault_in_tables(learner: RunningLearner) -> str | None:
    for name, table in learner.kept.items():
        if table.dtype.kind == "f" and isnan(table.max(initial=0)) and not np.isnan(learner.starts[name]).any():
            return f'put NaN in its table "{name}".'
    tables = learner.tables
    built_in = type(learner.assignment.learner).__module__.startswith("coordtui.")
    if built_in or not {"values", "best", "ties"} <= tables.keys():
        return None
    if not np.array_equal(tables["values"].max(axis=2), tables["best"][..., 0]):
        return "left tables.best out of date. Change tables.values only with set_value."
    return None


def _impurity(call: PluginCall) -> str | None:
    """Says so if a plugin's code assigns to a global, or draws from a generator that no key seeds."""
    functions = own_functions(call.function, getattr(call.function, "__self__", None))
    for step, place in (found for function in functions for found in _steps(function)):
        if step.opname == "STORE_GLOBAL":
            return f'{call} assigns to the global "{step.argval}" ({place}), {_ADVICE}'
    drawn = [(thing.__name__, place) for f in functions for thing, place in _globals_read(f) if _is_global_draw(thing)]
    if drawn and not any(name == "seed" for name, _ in drawn):
        return (
            f"{call} draws from random or numpy.random ({drawn[0][1]}), which the experiment's seed does not govern. "
            "Draw from a key, with uniform, chance, below or normal."
        )
    return None


def own_functions(first: Any, owner: Any) -> list[FunctionType]:
    """A plugin's function, and the methods and functions of its own package that it calls."""
    first = getattr(first, "__func__", first)
    if not isinstance(first, FunctionType):
        return []
    found = [first]
    packages = {module.partition(".")[0] for module in (module_of(first), type(owner).__module__)}
    for function in found:  # which grows
        methods = [vars(cls).get(name) for name in function.__code__.co_names for cls in type(owner).__mro__]
        for thing in (*methods, *(thing for thing, _ in _globals_read(function))):
            thing = thing.__func__ if isinstance(thing, staticmethod | MethodType) else getattr(thing, "py_func", thing)
            if (
                isinstance(thing, FunctionType)
                and thing not in found
                and module_of(thing).partition(".")[0] in packages
            ):
                found.append(thing)
    return found


def _steps(function: FunctionType) -> list[tuple[dis.Instruction, str]]:
    """Each instruction of a function, with its file and line."""
    return _steps_of_code(function.__code__, function.__code__.co_filename)


@lru_cache(maxsize=512)  # every new run asks again
def _steps_of_code(code: CodeType, file: str) -> list[tuple[dis.Instruction, str]]:
    """`file` is part of the cache's key, since code from two files may compare equal."""
    return [
        (step, f"{file}:{step.positions.lineno if step.positions else inner.co_firstlineno}")
        for inner in nested_code(code)
        for step in dis.get_instructions(inner)
    ]


def _globals_read(function: FunctionType) -> Iterator[tuple[Any, str]]:
    """The value of each global that a function reads, and of each dotted name such as `np.random.rand`."""
    thing = None
    for step, place in _steps(function):
        if step.opname == "LOAD_GLOBAL":
            thing = function.__globals__.get(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(thing, ModuleType):
            thing = getattr(thing, step.argval, None)
        else:
            thing = None
            continue
        yield thing, place


def _is_global_draw(thing: Any) -> bool:
    """Whether this is a function of `random` or `numpy.random` that uses the whole process's generator."""
    name, numpy_random = getattr(thing, "__name__", None), sys.modules.get("numpy.random")
    if not isinstance(name, str) or isinstance(thing, type) or name == "default_rng":
        return False
    return callable(thing) and any(getattr(module, name, None) is thing for module in (random, numpy_random))
