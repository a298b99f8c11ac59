"""The calls that a program makes to plugins, so that an error in one can name the plugin and its key."""

import re
from bisect import bisect, bisect_left
from collections.abc import Callable
from typing import Any

from attrs import frozen

from ..contracts.learner import Learner
from ..errors import KeyPath
from ..expressions.writer import Module
from ..scenario.resolved import ResolvedScenario


@frozen
class PluginCall:
    """One method of one plugin, at the key of the scenario that asks for the plugin."""

    kind: str
    plugin: str
    path: KeyPath
    method: str
    function: Callable[..., Any]

    @property
    def built_in(self) -> bool:
        owner = getattr(self.function, "__self__", self.function)
        return str(getattr(owner, "__module__", "")).startswith("coordtui.")

    def __str__(self) -> str:
        return f'{self.method}() of the {self.kind} "{self.plugin}"'


def plugin_calls(module: Module, scenario: ResolvedScenario) -> dict[str, PluginCall]:
    """Returns every method of this scenario's plugins that the source calls, by the name that it has there."""
    calls, learners = {}, dict[tuple[str, int], Learner]()
    for name, called in module.plugins.items():
        path: KeyPath
        if called.kind == "learner":
            assignment = scenario.agents[called.owner].learners[called.slot]
            assert called.task
            learner = learners.setdefault((called.owner, called.slot), assignment.learner.with_task(called.task))
            use, path, function = assignment.use, assignment.path, getattr(learner, called.method)
        elif called.kind == "metric":
            use, path = scenario.metric_plugins[called.owner], ("metrics", called.owner)
            function = getattr(scenario.metrics[called.owner], called.method)
        else:
            use = next((name for kind, name in scenario.plugins if kind == "environment"), "")
            path, function = ("environment", "use"), scenario.functions[called.method]
        calls[name] = PluginCall(called.kind, use, path, called.method, function)
    return calls


def plugin_called_in(line: str, module: Module) -> str | None:
    """Returns the name of the plugin's method that a line of generated source calls, if it calls one."""
    return next((name for name in re.findall(r"\b(\w+)\(", line) if name in module.plugins), None)


def with_lines_noted(source: str, module: Module) -> str:
    """Returns the source to compile. Compiled code has no traceback, so each call to a plugin notes its line first.

    A loop that has only one such call notes it before it starts, or its members could not be handled many at a time.
    """
    lines = source.split("\n")
    calls = [at for at, line in enumerate(lines) if plugin_called_in(line, module)]
    noted_at = {call: call for call in calls}
    for at in reversed(range(len(lines))):
        if lines[at].lstrip().startswith("for "):
            after = (later for later in range(at + 1, len(lines)) if _indent(lines[later]) <= _indent(lines[at]))
            inside = calls[bisect(calls, at) : bisect_left(calls, next(after, len(lines)))]
            if len(inside) == 1:
                noted_at[inside[0]] = at
    for call, at in noted_at.items():
        lines[at] = f"{' ' * _indent(lines[at])}w.plugin_line = {call + 1}\n{lines[at]}"
    return "\n".join(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
