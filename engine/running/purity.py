"""Refuses plugin code that would make a run depend on the runs before it, and so on workers and on resuming."""

import dis
import random
import sys
from collections.abc import Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ..errors import ScenarioError
from ..jit.fingerprints import CodeFingerprint, array_digest, module_of, nested_code
from ..codegen.plugin_calls import PluginCall
from ..codegen.program import Program

_ADVICE = "so one run would change the next. Keep what changes in a table, a metric's memory or a state."


class Impure(ScenarioError):
    """A plugin keeps state outside the memory of its run."""


def check_purity(program: Program, call: PluginCall) -> None:
    """Raises `Impure` if the plugin's code assigns to a global, or draws from a generator that no key seeds."""
    owner = getattr(call.function, "__self__", None)
    if not getattr(owner, "compiled", True):  # it has said that it keeps state
        return
    functions = _own_functions(call.function, owner)
    drawn = [(thing.__name__, place) for f in functions for thing, place in _globals_read(f) if _is_global_draw(thing)]
    reason = None
    if drawn and not any(name == "seed" for name, _ in drawn):
        reason = (
            f"{call} draws from random or numpy.random ({drawn[0][1]}), which the experiment's seed does not govern. "
            "Draw from a key, with uniform, chance, below or normal."
        )
    for step, place in (found for function in functions for found in _steps(function)):
        if step.opname == "STORE_GLOBAL":
            reason = f'{call} assigns to the global "{step.argval}" ({place}), {_ADVICE}'
    if reason:
        raise program.cell.layers.locate(Impure(call.path, reason))


class Constants:
    """The arrays that plugins hold or read as globals. Compiled code cannot write to them, but plain code can."""

    def __init__(self, program: Program, calls: list[PluginCall]) -> None:
        self._program = program
        pure = [call for call in calls if getattr(getattr(call.function, "__self__", None), "compiled", True)]
        holders = {id(array): (array, call) for call in pure for array in CodeFingerprint(call.function).arrays}
        self._arrays = [(array, array_digest(array), call) for array, call in holders.values()]

    def check(self) -> None:
        """Raises `Impure` if one of the arrays has changed since this was made."""
        for array, digest, call in self._arrays:
            if array_digest(array) != digest:
                reason = f'the {call.kind} "{call.plugin}" changed an array in self or in a global, {_ADVICE}'
                raise self._program.cell.layers.locate(Impure(call.path, reason))


def _own_functions(first: Any, owner: Any) -> list[FunctionType]:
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


def _steps(function: FunctionType) -> Iterator[tuple[dis.Instruction, str]]:
    """Each instruction of a function, with its file and line."""
    for code in nested_code(function.__code__):
        for step in dis.get_instructions(code):
            yield step, f"{code.co_filename}:{step.positions.lineno if step.positions else code.co_firstlineno}"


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
