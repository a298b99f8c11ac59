"""Turns what generated code raises into an error that says where and why: in a rule, in a plugin, or in coordtui."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NoReturn

import numpy as np

from .. import tracebacks
from ..codegen.plugin_calls import plugin_called_in, plugin_calls
from ..contracts.settings import Unsuitable
from ..errors import InputError, InternalError, KeyPath, ScenarioError
from ..expressions.postponing import POSTPONED
from ..expressions.writer import Module, show
from ..runtime.rules import Fault
from .state import RunState


class PluginRaised(ScenarioError):
    """A plugin raised an error during a run. That error is the `__cause__`."""


class _DivisionLog:
    """Told by NumPy of each division by zero. Its `//` and `%` would give 0, so they raise as compiled code does."""

    def write(self, message: str) -> None:
        if any(operation in message for operation in ("scalar floor_divide", "scalar remainder", "scalar divmod")):
            raise ZeroDivisionError("integer division or modulo by zero")


def plain_arithmetic() -> AbstractContextManager[Any]:
    """Makes NumPy's numbers in plain code fail, and keep quiet, as compiled ones do."""
    return np.errstate(all="ignore", divide="log", call=_DivisionLog())


@contextmanager
def explained(run: RunState, module: Module, source: str, *, moment: str | None = None) -> Iterator[None]:
    """Wraps a call into plain generated code. `moment` replaces the sentence that says when it went wrong."""
    try:
        with plain_arithmetic():
            yield
    except Exception as error:
        raise_explained(error, run, module, source, moment=moment)


def raise_explained(
    error: Exception, run: RunState, module: Module, source: str, *, compiled: bool = False, moment: str | None = None
) -> NoReturn:
    """Raises what the user should see in place of an error from generated code."""
    if isinstance(error, InputError | MemoryError):
        raise error
    if isinstance(error, Fault):
        raise run.cell.layers.locate(_failed_check(run, module, error.args[0], moment or _moment(run))) from None
    if blamed := _raised_by_plugin(run, module, source, error, compiled, moment or _moment(run)):
        raise run.cell.layers.locate(blamed) from error
    internal = InternalError.at(_rule_at_fault(module, error), error)
    run.cell.layers.locate(internal.where)
    raise internal from error


def when(run: RunState) -> str:
    """Returns how far a run has come, such as `at step 3 of trial 0`."""
    step = f"at step {run.step_number} of" if run.step_number >= 0 else "at the start of"
    return f"{step} trial {run.trial}"


def _moment(run: RunState) -> str:
    which = f"run {run.number} of {run.cell.label}" if run.cell.label else f"run {run.number}"
    return f"This happened {when(run)}, in {which}."


def _failed_check(run: RunState, module: Module, number: int, moment: str) -> ScenarioError:
    check = module.checks[run.w.failed_check if number == POSTPONED else number]
    value = list(module.words)[int(run.w.bad_value)] if check.is_of_word else run.w.bad_value
    return check.expression.error(f"{check.reason.replace('{}', show(value), 1)} {moment}", check.node)


def _raised_by_plugin(
    run: RunState, module: Module, source: str, error: Exception, compiled: bool, moment: str
) -> ScenarioError | None:
    if compiled:
        line, where = int(run.w.plugin_line), ["  Add --plain to see the plugin's line."]
    else:
        frames = tracebacks.frames_of(error)
        generated = [at for at, (frame, _) in enumerate(frames) if frame.f_code.co_filename.startswith("<scenario")]
        if not generated or (generated[-1] == len(frames) - 1 and not isinstance(error, TypeError)):  # no call began
            return None
        line, where = frames[generated[-1]][1], tracebacks.quoted_lines(frames[generated[-1] + 1 :])
    if not (name := plugin_called_in(source.split("\n")[line - 1], module)):
        return None
    call = plugin_calls(module, run.scenario)[name]
    if isinstance(error, Unsuitable):
        return ScenarioError(call.path, f"{error} {moment}")
    what = tracebacks.reason(error)
    sentences = [f"{call} raised {what}" if what.endswith((".", "?")) else f"{call} raised {what}.", moment]
    if isinstance(error, IndexError) and call.kind == "metric":
        sentences.append("A metric's memory has as many entries as its size says.")
    return PluginRaised(call.path, "\n".join([" ".join(sentences), *where]))


def _rule_at_fault(module: Module, error: Exception) -> KeyPath:
    """Returns the rule whose generated code raised something that it never should."""
    rule: KeyPath = ()
    for frame, line in tracebacks.frames_of(error):
        code = frame.f_code
        if code.co_filename.startswith("<scenario") and code.co_name in module.rules:
            rule = module.rules[code.co_name][line - code.co_firstlineno]
    return rule
