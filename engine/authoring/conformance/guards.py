"""Stands between a plain run and a plugin, and stops at the first breach of its contract."""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, NoReturn, get_type_hints
from unittest.mock import patch

import numpy as np

from ...codegen.learner_layout import LEGAL_ACTIONS
from ...codegen.plugin_calls import plugin_calls
from ...contracts.metric import Window, WindowMetric
from ...contracts.settings import Unsuitable
from ...registry import Plugin
from ...running.run import Run
from ...running.saved_objects import arrays_of_objects, can_be_saved
from ...running.state import RunningLearner
from ...runtime.masks import is_legal

Function = Callable[..., Any]
_ONLY_READING = {
    "probability": ("probability", ", so asking would change the results"),
    "contribute": ("still-when-evaluated", ", but frozen members contribute too"),
}
"""The methods that may never change what is kept, with the check that says so and the reason."""


class Breach(Exception):
    """A plugin has failed the check that is named."""

    def __init__(self, check: str, reason: str) -> None:
        super().__init__(reason)
        self.check = check


class GuardedArray(np.ndarray[Any, Any]):
    """An array that refuses an index outside its shape, or outside the part that is one member's."""

    name = ""
    axes: tuple[str, ...] = ()
    own: tuple[range, ...] = ()

    @classmethod
    def around(cls, array: Any, name: str, **own: range) -> "GuardedArray":
        view: GuardedArray = array.view(cls)
        view.name, view.axes, view.own = name, tuple(own), tuple(own.values())
        return view

    def _check(self, index: Any) -> None:
        parts = index if isinstance(index, tuple) else (index,)
        if len(parts) == len(self.own) and all(map(_is_within, parts, self.own)):
            return  # as nearly every index is
        missing = self.axes[len(parts) :]
        advice = f" The index has no {missing[-1]}: write [{', '.join(self.axes)}]." if missing else ""
        parts += (slice(None),) * len(missing)
        for part, axis, size, own in zip(parts, self.axes, self.shape, self.own, strict=False):
            if isinstance(part, slice):
                reached = range(size)[part]
            elif isinstance(part, int | np.integer):
                reached = range(part, part + 1)
                if not 0 <= part < size:
                    raise Breach("in-range", f"{self.name} has no {axis} {part}: they run from 0 to {size - 1}.")
            else:
                return
            if reached and not (reached[0] in own and reached[-1] in own):
                other = reached[-1] if reached[0] in own else reached[0]
                raise Breach("own-entries", f"{axis} {other} of {self.name} belongs to another member.{advice}")

    def __repr__(self) -> str:  # NumPy prints with negative indices
        return repr(self.view(np.ndarray))

    def __str__(self) -> str:
        return str(self.view(np.ndarray))

    def __getitem__(self, index: Any) -> Any:
        self._check(index)
        return self.view(np.ndarray)[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._check(index)
        self.view(np.ndarray)[index] = value


def _is_within(part: Any, own: range) -> bool:
    return type(part) is int and part in own


class GuardedEntries(GuardedArray):
    """An `Array`, whose first index says whose entry it is. It also refuses arithmetic on everyone's at once."""

    def _check(self, index: Any) -> None:
        first = index[0] if isinstance(index, tuple) and index else index
        try:
            super()._check(slice(None) if first is Ellipsis else first)
        except Breach as breach:
            raise Breach(
                breach.check, f"{breach} Its first index is the turn's or experience's {self.axes[0]}."
            ) from None

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        def whole(operands: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(each[...] if isinstance(each, GuardedEntries) else each for each in operands)

        if "out" in options:
            options["out"] = whole(options["out"])
        return getattr(ufunc, method)(*whole(inputs), **options)

    def fill(self, value: Any) -> None:
        self[...] = value


@contextmanager
def guarded(run: Run, plugin: Plugin) -> Iterator[None]:
    """Wraps every method of the plugin that the run's plain code calls."""
    cls = plugin.load()
    for name, call in plugin_calls(run.program.module, run.scenario).items():
        if call.kind == plugin.kind and plugin.is_named(call.plugin):
            if (call.kind, call.method) == ("learner", "probability"):
                run.functions[name] = _seldom(partial(_learner, run, call.method, call.function), call.function)
            elif call.kind == "learner":
                run.functions[name] = partial(_learner, run, call.method, call.function)
            elif call.kind == "metric":
                run.functions[name] = partial(_metric, call.method, call.function)
            else:
                hints = get_type_hints(call.function)
                run.functions[name] = partial(_environment, call.method, hints, cls.compiled, call.function)
    if issubclass(cls, WindowMetric):
        with patch.object(cls, "measure", _measure(inspect.getattr_static(cls, "measure"))):
            yield
    else:
        yield


def _seldom(with_guards: Function, without: Function) -> Function:
    """Returns a function that guards one call in 17. Guarding a call for every action of every turn is slow."""
    functions = cycle([with_guards, *[without] * 16])
    return lambda *arguments: next(functions)(*arguments)


def _learner(run: Run, method: str, function: Function, tables: Any, *arguments: Any) -> Any:
    """Calls a learner's method. The arguments begin with a `Turn` or an `Experience`, or with a row and a lane."""
    learner = next(learner for learner in run.learners if learner.memory.plain is tables)
    group = learner.group
    may_write = method not in _ONLY_READING and getattr(arguments[0], "learning", True)
    before = {} if may_write else {key: array.tobytes() for key, array in kept_numbers(run, learner).items()}
    result = function(_guarded_tables(learner, method, arguments), *arguments)
    for key, array in kept_numbers(run, learner).items() if before else ():
        if before.get(key) != array.tobytes():
            check, why = _ONLY_READING.get(method, ("still-when-evaluated", " while turn.learning was false"))
            advice = " Give working memory kept=False." if key in group.arrays else ""
            raise Breach(check, f"{method}() changed tables.{key}{why}.{advice}")
    if method == "act" and not (isinstance(result, Integral) and 0 <= int(result) < group.task.actions):
        raise Breach("legal-actions", f"act() gave {result}, not a whole number from 0 to {group.task.actions - 1}.")
    if method == "act" and not is_legal(tables, int(result)):
        _refuse_illegal(type(learner.assignment.learner), int(result))
    if method in ("worth", "contribute") and not (isinstance(result, Real) and math.isfinite(result)):
        raise Breach("numbers", f"{method}() gave {result}, not a finite number.")
    return result


def _guarded_tables(learner: RunningLearner, method: str, arguments: tuple[Any, ...]) -> Any:
    """Returns `tables` as one member may use them. Members that share may update each other's entries as they learn."""
    group, memory = learner.group, learner.memory
    if method == "set_initial":
        row, lane = arguments[:2]
        member = lane if group.lanes > 1 else row // group.rows_each
    else:
        row, lane, member = arguments[0].row, arguments[0].lane, arguments[0].member
    first, owner = row - row % group.rows_each, group.owner_of(member)
    rows, lanes = range(first, first + group.rows_each), range(lane, lane + 1)
    views: dict[str, Any] = {
        key: GuardedArray.around(memory[field], f"tables.{key}", row=rows, column=range(field.shape[1]), lane=lanes)
        for key, field in (group.tables | group.notes).items()
    }
    for_all = group.task.shared and method in ("learn", "end_trial", "initialise", "set_initial")
    own = {
        "owner": range(owner, owner + 1),
        "member": range(group.task.members) if for_all else range(member, member + 1),
    }
    for key, (field, array) in group.arrays.items():
        if array.per == "population":
            views[key] = memory[field]
        else:
            views[key] = GuardedEntries.around(memory[field], f"tables.{key}", **{array.per: own[array.per]})
    mask = memory.plain.legal_actions
    views[LEGAL_ACTIONS] = GuardedArray.around(
        mask, f"tables.{LEGAL_ACTIONS}", action=range(mask.shape[0]), column=range(mask.shape[1])
    )
    return SimpleNamespace(**views)


def kept_numbers(run: Run, learner: RunningLearner) -> dict[str, Any]:
    """Returns all that a learner has learned. Of a Python object it has what `arrays()` gives, if there is one."""
    numbers = {}
    for name, array in learner.kept.items():
        if array.dtype != object:
            numbers[name] = array
        elif all(each is None or can_be_saved(each) for each in array.flat):
            for index, arrays in enumerate(arrays_of_objects(run, learner, name).flat):
                numbers |= {f'{name}[{index}].arrays()["{key}"]': each for key, each in arrays.items()}
    return numbers


def _refuse_illegal(cls: type, action: int) -> NoReturn:
    """Only a class that itself says `knows_masks` breaks a promise. Any other is just not for such a scenario."""
    reason = f"act() gave {action}, which was not legal. Ask is_legal(tables, action)."
    if vars(cls).get("knows_masks"):
        raise Breach("legal-actions", reason)
    raise Unsuitable(reason)


def _metric(method: str, function: Function, memory: Any, given: Any) -> Any:
    result = function(GuardedArray.around(memory, "memory", entry=range(len(memory))), given)
    if method == "result" and not _is_a(result, float):
        raise Breach("numbers", f"result() gave {result!r}, not a number.")
    return result


def _measure(method: Any) -> Function:
    def measure(metric: WindowMetric, window: Window) -> Any:
        result = method.__get__(metric)(window)
        labelled = result if isinstance(result, dict) else {"": result}
        if not all(isinstance(label, str) and _is_a(x, float) for label, x in labelled.items()):
            raise Breach("numbers", f"measure() gave {result!r}, not a number or a dict of numbers by label.")
        return result

    return measure


def _environment(name: str, hints: dict[str, Any], pure: bool, function: Function, *arguments: Any) -> Any:
    if missing := [key for key in (*inspect.signature(function).parameters, "return") if key not in hints]:
        raise Breach("annotations", f"{name}() has no annotation for {', '.join(missing)}.")
    result, call = function(*arguments), f"{name}({', '.join(map(str, arguments))})"
    if not _is_a(result, hints["return"]):
        raise Breach("annotations", f"{call} gave {result!r}, not {inspect.formatannotation(hints['return'])}.")
    if pure and repr(again := function(*arguments)) != repr(result):
        raise Breach("pure-functions", f"{call} gave {result!r} and then {again!r}. Draw from key, and keep no state.")
    return result


def _is_a(value: Any, hint: Any) -> bool:
    if hasattr(hint, "_fields"):
        return isinstance(value, hint) and all(map(_is_a, value, get_type_hints(hint).values()))
    return isinstance(value, {int: Integral, bool: bool}.get(hint, Real) | np.bool_)
