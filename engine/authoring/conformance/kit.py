"""The checks, and which of them apply to which plugin."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal
from unittest import SkipTest

import attrs

from ... import registry
from ...codegen.program import program_of
from ...contracts.environment import Environment
from ...contracts.learner import Learner
from ...contracts.metric import Metric
from ...contracts.network import Network
from ...contracts.optional_methods import why_no_probability
from ...jit.compiler import Compilation, Kernel
from ...jit.specialise import Uncompilable
from ...scenario.networks import adjacency
from ...scenario.reading import keys_of
from ...scenario.study import Cell
from .control_checks import check_objects, check_reset, check_shared
from .guards import Breach
from .optional_checks import compare_probability_with_act, compare_set_initial_with_tables
from .short_runs import PluginUnderTest, errors_as_breaches, first_difference, results_of, short_run
from .test_scenarios import takes_initial_rule


@attrs.frozen
class Verdict:
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""


@attrs.frozen
class Check:
    """Calling it raises `AssertionError` if it fails, or `SkipTest`, which pytest honours, if it cannot be made yet."""

    plugin: registry.Plugin = attrs.field(repr=False)
    name: str
    claim: str
    _test: Callable[[], str | None] = attrs.field(repr=False)

    def __str__(self) -> str:
        return f"{self.plugin.use}:{self.name}"

    def __call__(self) -> None:
        try:
            self._test()
        except Breach as breach:
            raise AssertionError(f"{self}: {breach}") from breach.__cause__

    def verdict(self) -> Verdict:
        """Makes the check, and returns how it went without raising anything."""
        try:
            return Verdict("passed", self._test() or "")
        except Breach as breach:
            return Verdict("failed", str(breach))
        except SkipTest as reason:
            return Verdict("skipped", str(reason))


def checks(
    name: str,
    *,
    kind: str | None = None,
    set: Mapping[str, Any] | None = None,
    scenario: str | Path | None = None,
) -> list[Check]:
    """Returns the checks for an installed or registered plugin. None of them runs until it is called.

    `set` gives the plugin's settings. With `scenario`, the plugin is tried there in place of the kit's own
    scenarios, and `set` changes that scenario as it does in `coordtui.load`.
    """
    found = []
    for plugin in registry.named(name, kind):
        found.append(Check(plugin, "loads", "it imports, and its settings can be read", partial(_loads, plugin)))
        if found[-1].verdict().status == "passed" and plugin.kind != "solver":
            subject = PluginUnderTest(plugin, set or {}, scenario)
            for check in _checks_for(plugin.load(), own_scenarios=scenario is None):
                claim, test = _CHECKS[check]
                found.append(Check(plugin, check, claim, partial(test, subject, check)))
    return found


def _checks_for(cls: type, own_scenarios: bool) -> list[str]:
    """Returns the names of the checks that run a plugin of this class. Some need the kit's own scenarios."""
    if issubclass(cls, Network):
        return ["runs", "most-edges", "repeatable"]
    compiled = getattr(cls, "compiled", True)
    if issubclass(cls, Learner):
        own = ["own-entries", "legal-actions", "numbers", "still-when-evaluated"]
        if not why_no_probability(cls):
            own.append("probability")
        if takes_initial_rule(cls):
            own.append("set-initial")
        if own_scenarios and not cls.team:
            own += [control for control in ("shared", "reset") if control not in keys_of(cls)]
        if not compiled:
            own.append("objects")
    elif issubclass(cls, Environment):
        own = ["annotations", "pure-functions"] if compiled else ["annotations"]
    else:
        own, compiled = ["numbers"], compiled and issubclass(cls, Metric)
    names = ["runs", "in-range", *own, "repeatable"]
    return [*names, "compiles", "plain-equals-compiled"] if compiled else names


def _loads(plugin: registry.Plugin) -> None:
    try:
        plugin.load()
    except registry.PluginError as error:
        raise Breach("loads", str(error)) from None


def _guarded(subject: PluginUnderTest, check: str) -> None:
    """Looks at the guarded runs. They stop at the first breach, and then nothing is known about the other checks."""
    if subject.breach and subject.breach.check == check:
        raise subject.breach
    if subject.breach:
        raise SkipTest(f"not checked until {subject.breach.check} passes.")


def _runs(subject: PluginUnderTest, check: str) -> str:
    _guarded(subject, check)
    where = f"In {', '.join(subject.suitable)}."
    return f"{where} It does not suit {', '.join(subject.unsuitable)}." if subject.unsuitable else where


def _repeatable(subject: PluginUnderTest, check: str) -> None:
    _guarded(subject, check)
    for name, cell in subject.suitable.items():
        with errors_as_breaches(check, name):
            first = results_of(cell)
            for again in (cell, subject.loaders[name]()):
                if what := first_difference(first, results_of(again)):
                    raise Breach(check, f"{what} changed when the run was repeated. Draw from key, and keep no state.")


def _probability(subject: PluginUnderTest, check: str) -> None:
    _guarded(subject, check)
    for name, cell in subject.suitable.items():
        with errors_as_breaches(check, name):
            compare_probability_with_act(short_run(cell), subject.plugin)


def _set_initial(subject: PluginUnderTest, check: str) -> None:
    _guarded(subject, check)
    for name, cell in subject.suitable.items():
        with errors_as_breaches(check, name):
            for learner in short_run(cell).learners:
                if subject.plugin.is_named(learner.assignment.use):
                    compare_set_initial_with_tables(learner.assignment.learner, learner.group.task)


def _after_guards(test: Callable[[PluginUnderTest], str], subject: PluginUnderTest, check: str) -> str:
    _guarded(subject, check)
    return test(subject)


def _most_edges(subject: PluginUnderTest, check: str) -> None:
    _guarded(subject, check)
    for name, cell in subject.suitable.items():
        for agent in cell.scenario.agents.values():
            if not (agent.network and subject.plugin.is_named(agent.network.use)):
                continue
            network, path = agent.network.plugin, ("agents", agent.name, "network")
            with errors_as_breaches(check, name):
                most = network.most_edges(agent.shape)
                for seed in range(20 if network.random else 1):
                    edges = len(adjacency(network, agent.shape, seed, path).neighbours) // 2
                    if most is not None and edges > most:
                        raise Breach(check, f"seed {seed} gives {edges:,} edges, but most_edges() gave {most:,}.")


def _compiled(subject: PluginUnderTest, check: str) -> tuple[str, Cell, Kernel]:
    """Compiles the first scenario that suits. The guarded runs must pass first, since they say more about a fault."""
    _guarded(subject, check)
    name, cell = next(iter(subject.suitable.items()))
    try:
        return name, cell, Compilation(program_of(cell), cell.scenario).kernel()
    except Uncompilable as error:
        if check == "compiles":
            raise Breach(check, f"it works, but only as plain Python: {error}") from None
        raise SkipTest("not checked until compiles passes.") from None


def _compiles(subject: PluginUnderTest, check: str) -> None:
    _compiled(subject, check)


def _agrees(subject: PluginUnderTest, check: str) -> str:
    name, cell, kernel = _compiled(subject, check)
    with errors_as_breaches(check, name):
        if what := first_difference(results_of(cell), results_of(cell, kernel)):
            raise Breach(check, f"{what} is not the same plain and compiled.")
    return f"In {name}."


_CHECKS: dict[str, tuple[str, Callable[[PluginUnderTest, str], str | None]]] = {
    "runs": ("a short plain run raises no error", _runs),
    "in-range": ("every index is in range", _guarded),
    "own-entries": ("each member keeps to its own rows, lane and arrays", _guarded),
    "legal-actions": ("every action exists, and is legal", _guarded),
    "numbers": ("what it computes are numbers", _guarded),
    "still-when-evaluated": ("it learns nothing while it is evaluated", _guarded),
    "probability": ("probability() agrees with how often act() gives each action", _probability),
    "set-initial": ("set_initial() starts its tables as a number for initial does", _set_initial),
    "shared": ("it works with shared = true", partial(_after_guards, check_shared)),
    "reset": ("a reset leaves nothing of what a member had learned", partial(_after_guards, check_reset)),
    "objects": ("its objects can be copied, and come back whole if saved", partial(_after_guards, check_objects)),
    "annotations": ("its functions give what their annotations say", _guarded),
    "pure-functions": ("its functions depend on their arguments alone", _guarded),
    "most-edges": ("no seed gives more edges than most_edges() says", _most_edges),
    "repeatable": ("the same seed gives the same numbers", _repeatable),
    "compiles": ("Numba can compile it", _compiles),
    "plain-equals-compiled": ("plain and compiled runs give the same numbers", _agrees),
}
