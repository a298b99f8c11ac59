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
from ...runtime.masks import is_legal

Function = Callable[..., Any]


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
    row, own_lane = arguments[:2] if method == "set_initial" else (arguments[0].row, arguments[0].lane)
    learner = next(learner for learner in run.learners if learner.memory.plain is tables)
    group, arrays = learner.group, {name: learner.memory[field] for name, field in learner.group.tables.items()}
    first = row - row % group.rows_each
    rows, lane = range(first, first + group.rows_each), range(own_lane, own_lane + 1)
    views = {
        key: GuardedArray.around(array, f"tables.{key}", row=rows, column=range(array.shape[1]), lane=lane)
        for key, array in arrays.items()
    }
    mask = tables.legal_actions
    views[LEGAL_ACTIONS] = GuardedArray.around(
        mask, f"tables.{LEGAL_ACTIONS}", action=range(mask.shape[0]), column=range(mask.shape[1])
    )
    may_write = method == "set_initial" or (method != "probability" and getattr(arguments[0], "learning", True))
    before = {} if may_write else {key: array.tobytes() for key, array in arrays.items()}
    result = function(SimpleNamespace(**views), *arguments)
    for key, contents in before.items():
        if contents != arrays[key].tobytes():
            if method == "probability":
                raise Breach("probability", f"probability() changed tables.{key}, so asking would change the results.")
            raise Breach("still-when-evaluated", f"{method}() changed tables.{key} while turn.learning was false.")
    if method == "act" and not (isinstance(result, Integral) and 0 <= int(result) < group.task.actions):
        raise Breach("legal-actions", f"act() gave {result}, not a whole number from 0 to {group.task.actions - 1}.")
    if method == "act" and not is_legal(tables, int(result)):
        _refuse_illegal(type(learner.assignment.learner), int(result))
    if method == "worth" and not (isinstance(result, Real) and math.isfinite(result)):
        raise Breach("numbers", f"worth() gave {result}, not a finite number.")
    return result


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
