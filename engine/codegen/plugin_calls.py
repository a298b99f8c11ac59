"""The calls that a program makes to plugins, and which plugin is to blame when one of them raises an error.

A plain run's traceback gives the line of the call. Compiled code has no traceback, so it notes the line as it goes.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from attrs import frozen

from ..contracts.metric import Metric
from ..contracts.settings import Unsuitable
from ..errors import KeyPath, ScenarioError
from .. import tracebacks
from .program import Program


class PluginRaised(ScenarioError):
    """A plugin raised an error during a run. That error is the `__cause__`."""


@frozen
class PluginCall:
    """One function of one plugin, at the key of the scenario that asks for the plugin."""

    kind: str
    plugin: str
    path: KeyPath
    method: str
    function: Callable[..., Any]
    text: str
    """How each call to it begins in the generated source."""

    @property
    def built_in(self) -> bool:
        owner = getattr(self.function, "__self__", self.function)
        return str(getattr(owner, "__module__", "")).startswith("coordtui.")

    def __str__(self) -> str:
        return f'{self.method}() of the {self.kind} "{self.plugin}"'


def plugin_calls(program: Program) -> Iterator[PluginCall]:
    """Every function of a learner, a metric or the environment that the program calls."""
    scenario, imports = program.cell.scenario, program.module.imports

    def names_of(function: Any) -> list[str]:
        return [name for name, thing in imports.items() if callable(thing) and thing == function]

    for mind in program.minds:
        use, path = mind.assignment.use, mind.assignment.paths.get("use", mind.assignment.path)
        for method, name in mind.hooks.items():
            yield PluginCall("learner", use, path, method, imports[name], f"{name}(")
    # Metrics may share a function, so it is their memories that tell them apart. Those lie in the metrics' order.
    metrics = {key: metric for key, metric in scenario.metrics.items() if isinstance(metric, Metric)}
    memories = [name for name, field in program.world.layout.fields.items() if field.numpy]
    for (key, metric), memory in zip(metrics.items(), memories, strict=True):
        use = _metric_name(program, key)
        for method in ("fold", "result"):
            function = getattr(metric, method)
            for name in names_of(function):
                yield PluginCall("metric", use, ("metrics", key), method, function, f"{name}(w.{memory},")
    use = next((name for kind, name in scenario.plugins if kind == "environment"), "")
    for method, function in scenario.functions.items():
        for name in names_of(function):
            yield PluginCall("environment", use, ("environment", "use"), method, function, f"{name}(")


def _metric_name(program: Program, key: str) -> str:
    """The plugin's name as the scenario gives it. A short form such as `{ sum = "x" }` has the name of its class."""
    for layer in reversed(program.cell.layers.layers):
        stated = layer.document.get("metrics")
        if isinstance(stated, dict) and isinstance(stated.get(key), dict) and "use" in stated[key]:
            return str(stated[key]["use"])
    return type(program.cell.scenario.metrics[key]).__name__.lower()


def calls_by_line(program: Program) -> dict[int, PluginCall]:
    """The call on each line of the program's source that has one. Lines count from 1."""
    calls = {call.text: call for call in plugin_calls(program)}
    found = {}
    for number, line in enumerate(program.source.split("\n"), 1):
        for name, first_argument in re.findall(r"\b(\w+_\()(w\.\w+,)?", line):
            if call := calls.get(name + first_argument) or calls.get(name):
                found[number] = call
    return found


def source_that_notes_calls(program: Program) -> str:
    """The source to compile, in which each call to a plugin first puts its line number in `w.culprit`."""
    lines = program.source.split("\n")
    for number in calls_by_line(program):
        statement = lines[number - 1].lstrip()
        lines[number - 1] = lines[number - 1].removesuffix(statement) + f"w.culprit = {number}; {statement}"
    return "\n".join(lines)


def blame(program: Program, error: Exception, w: Any, run: int, *, compiled: bool) -> ScenarioError | None:
    """The error to show in place of one that a plugin raised during a run. None if no plugin raised it."""
    if compiled:
        line, where = int(w.culprit), ["  Add --plain to see the plugin's line."]
    else:
        frames = tracebacks.frames_of(error)
        generated = [at for at, (frame, _) in enumerate(frames) if frame.f_code.co_filename.startswith("<scenario")]
        if not generated or (generated[-1] == len(frames) - 1 and not isinstance(error, TypeError)):  # no call began
            return None
        line, where = frames[generated[-1]][1], tracebacks.quoted_lines(frames[generated[-1] + 1 :])
    call, moment = calls_by_line(program).get(line), program.moment(w, run)
    if call is None:
        return None
    if isinstance(error, Unsuitable):
        return program.cell.layers.locate(ScenarioError(call.path, f"{error} {moment}"))
    what = tracebacks.reason(error)
    sentences = [f"{call} raised {what}" if what.endswith((".", "?")) else f"{call} raised {what}.", moment]
    if isinstance(error, IndexError) and call.kind == "metric":
        sentences.append("A metric's memory has as many entries as its size says.")
    return program.cell.layers.locate(PluginRaised(call.path, "\n".join([" ".join(sentences), *where])))
