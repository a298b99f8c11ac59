"""Stands between a plain run and a plugin, and stops at the first breach of its contract."""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, get_type_hints
from unittest.mock import patch

import numpy as np

from ...codegen.learner_layout import LearnerGroup
from ...contracts.environment import Environment
from ...contracts.metric import Metric, Window, WindowMetric
from ...running.run import Run

Hook = Callable[..., Any]


class Breach(Exception):
    def __init__(self, check: str, reason: str) -> None:
        super().__init__(reason)
        self.check = check


class Fenced(np.ndarray[Any, Any]):
    """An array that refuses an index outside its shape, or outside the part that is one member's."""

    name = ""
    axes: tuple[str, ...] = ()
    own: tuple[range, ...] = ()

    @classmethod
    def around(cls, array: Any, name: str, **own: range) -> "Fenced":
        fenced: Fenced = array.view(cls)
        fenced.name, fenced.axes, fenced.own = name, tuple(own), tuple(own.values())
        return fenced

    def _look(self, index: Any) -> None:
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
        self._look(index)
        return self.view(np.ndarray)[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._look(index)
        self.view(np.ndarray)[index] = value


@contextmanager
def guarded(run: Run, cls: type) -> Iterator[None]:
    """Wraps every function of the plugin that the run's plain code calls."""
    scenario, imports = run.program.cell.scenario, run.program.module.imports

    def wrap(function: Hook, guard: Hook) -> None:
        for name, thing in imports.items():
            if callable(thing) and thing == function:
                run.functions[name] = partial(guard, function)

    # Minds may share a function, so its tables are what tell them apart.
    minds = {id(tables.plain): mind for tables, mind in zip(run.tables, run.program.minds, strict=True)}
    for learner in (mind.assignment.learner for mind in run.program.minds):
        for hook in ("act", "worth", "learn") if isinstance(learner, cls) else ():
            wrap(getattr(learner, hook), partial(_learner, minds, hook))
    for metric in scenario.metrics.values():
        for hook in ("fold", "result") if isinstance(metric, cls) and isinstance(metric, Metric) else ():
            wrap(getattr(metric, hook), partial(_metric, hook))
    if issubclass(cls, Environment):
        for name, function in scenario.functions.items():
            wrap(function, partial(_environment, name, get_type_hints(function), cls.compiled))
    if issubclass(cls, WindowMetric):
        with patch.object(cls, "measure", _measure(inspect.getattr_static(cls, "measure"))):
            yield
    else:
        yield


def _learner(minds: dict[int, LearnerGroup], hook: str, function: Hook, tables: Any, event: Any, rates: Any) -> Any:
    mind = minds[id(tables)]
    observations, arrays = mind.task.observations, {k: v for k, v in vars(tables).items() if isinstance(v, np.ndarray)}
    first = event.row - event.row % observations
    rows, lane = range(first, first + observations), range(event.lane, event.lane + 1)
    fenced = {
        key: Fenced.around(array, f"tables.{key}", row=rows, column=range(array.shape[1]), lane=lane)
        for key, array in arrays.items()
    }
    before = {key: array.tobytes() for key, array in arrays.items() if not getattr(event, "learning", True)}
    result = function(SimpleNamespace(**fenced), event, rates)
    for key, array in arrays.items():
        if key in before and before[key] != array.tobytes():
            raise Breach("still-when-evaluated", f"{hook}() changed tables.{key} while turn.learning was false.")
        if hook == "learn" and np.isnan(array[event.row, :, event.lane]).any():
            raise Breach("numbers", f"learn() left NaN in tables.{key}.")
    if hook == "learn" and {"values", "best", "ties"} <= arrays.keys():
        row, best = arrays["values"][event.row, :, event.lane], arrays["best"][event.row, 0, event.lane]
        if row.max() != best:
            raise Breach("numbers", "learn() left tables.best out of date. Change tables.values only with set_value.")
    if hook == "act" and not (isinstance(result, Integral) and 0 <= int(result) < mind.task.actions):
        raise Breach("legal-actions", f"act() gave {result}, not a whole number from 0 to {mind.task.actions - 1}.")
    if hook == "worth" and not (isinstance(result, Real) and math.isfinite(result)):
        raise Breach("numbers", f"worth() gave {result}, not a finite number.")
    return result


def _metric(hook: str, function: Hook, memory: Any, given: Any) -> Any:
    result = function(Fenced.around(memory, "memory", entry=range(len(memory))), given)
    if hook == "result" and not _is_a(result, float):
        raise Breach("numbers", f"result() gave {result!r}, not a number.")
    return result


def _measure(method: Any) -> Hook:
    def measure(metric: WindowMetric, window: Window) -> Any:
        result = method.__get__(metric)(window)
        labelled = result if isinstance(result, dict) else {"": result}
        if not all(isinstance(label, str) and _is_a(x, float) for label, x in labelled.items()):
            raise Breach("numbers", f"measure() gave {result!r}, not a number or a dict of numbers by label.")
        return result

    return measure


def _environment(name: str, hints: dict[str, Any], pure: bool, function: Hook, *arguments: Any) -> Any:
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
