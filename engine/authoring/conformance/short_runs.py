"""A plugin under test, and the short runs that its checks share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from ...contracts.settings import Unsuitable
from ...errors import InputError, ScenarioError
from ...jit.compiler import Kernel
from ...registry import Plugin
from ...running.failures import PluginRaised
from ...running.purity import Impure
from ...running.run import Run
from ...scenario.study import Cell
from ...tracebacks import frames_of, module_name, reason
from .guards import Breach, guarded, kept_numbers
from .test_scenarios import Document, authors_cell, cell_of, scenarios_for

AGENT_STEPS = 2000
"""About how much is run in each scenario."""


class PluginUnderTest:
    """A plugin that loads, with the scenarios to try it in: the author's, or else the kit's own."""

    def __init__(self, plugin: Plugin, settings: Mapping[str, Any], scenario: str | Path | None) -> None:
        self.plugin = plugin
        self.loaders: dict[str, Callable[[], Cell]]
        """By the scenario's name. Each call makes the plugin afresh."""
        self.documents: dict[str, Document] = scenarios_for(plugin, settings) if scenario is None else {}
        """The kit's own scenarios, if they are used."""
        if scenario is None:
            self.loaders = {name: partial(cell_of, name, document) for name, document in self.documents.items()}
        else:
            authors_cell(plugin, scenario, settings)  # a fault in the scenario is not the plugin's
            self.loaders = {str(scenario): partial(authors_cell, plugin, scenario, settings)}
        self.suitable: dict[str, Cell] = {}
        """The scenarios that suit the plugin, once `breach` has been worked out."""
        self.unsuitable: dict[str, str] = {}
        """Why each of the others does not."""

    @cached_property
    def breach(self) -> Breach | None:
        """The first thing to go wrong in a guarded plain run of each scenario."""
        for name in self.loaders:
            try:
                with errors_as_breaches("runs", name):
                    run = self._guarded_run(name)
                if run:
                    with errors_as_breaches("numbers", name):
                        run.finals()  # which has the engine look at the tables, as it does after any run
                    self.suitable[name] = run.cell
            except Breach as breach:
                return breach
        if not self.suitable:
            why = next(iter(self.unsuitable.values()))
            advice = "Give it other settings or a scenario."
            return Breach("runs", f"it suits none of the scenarios tried. {advice} In {why}")
        return None

    def _guarded_run(self, name: str) -> Run | None:
        """Returns a finished run of that scenario, or None if it does not suit the plugin."""
        try:
            run = short_run(self.loaders[name]())
            with guarded(run, self.plugin):
                run.run_until()
        except ScenarioError as error:
            if not is_refusal(error):
                raise
            self.unsuitable[name] = str(error)
            return None
        return run


def is_refusal(error: ScenarioError) -> bool:
    """Whether an error says only that the plugin is not for this scenario."""
    return isinstance(error.__context__, Unsuitable) or "does not suit" in error.reason


@contextmanager
def errors_as_breaches(check: str, scenario: str) -> Iterator[None]:
    """Turns an error into a `Breach` that says where. It is a breach of `check`, unless it points to another."""
    try:
        yield
    except Impure as error:
        raise Breach("pure-functions" if error.path[0] == "environment" else "repeatable", str(error)) from error
    except PluginRaised as error:
        raise _breach(error.__cause__ or error, check, scenario) from error.__cause__
    except InputError as error:
        raise Breach(check, str(error)) from error
    except Exception as error:
        raise _breach(error, check, scenario) from error


def _breach(error: BaseException, check: str, scenario: str) -> Breach:
    place = f"({_authors_lines(error)}in {scenario})"
    if isinstance(error, Breach):
        return Breach(error.check, f"{error} {place}")
    return Breach("in-range" if isinstance(error, IndexError) else check, f"{reason(error)} {place}")


def _authors_lines(error: BaseException) -> str:
    """Returns the last two lines on the way to the error that are neither the engine's nor a library's."""
    lines = [
        f"{Path(frame.f_code.co_filename).name} line {at}, "
        for frame, at in reversed(frames_of(error))
        if module_name(frame) and not module_name(frame).startswith(("coordtui.engine", "contextlib", "numpy"))
    ]
    return "from ".join(lines[:2])


def short_run(cell: Cell, kernel: Kernel | None = None, agent_steps: int | None = None) -> Run:
    """Returns a run of about that many steps, in which every third trial is an evaluation."""
    steps = min(cell.scenario.experiment.max_steps, 100)
    trials = 3 * min(max((agent_steps or AGENT_STEPS) // (3 * steps * cell.scenario.members), 2), 40)
    changes: dict[str, Any] = {"evaluate_every": 3, "record": 1, "final": None, "start_from": None}
    experiment = evolve(cell.scenario.experiment, trials=trials, max_steps=steps, **changes)
    return Run(cell, experiment=experiment, kernel=kernel)


def results_of(cell: Cell, kernel: Kernel | None = None) -> dict[str, Any]:
    """Returns all that a short run learns and measures, by what an error would call it."""
    run = short_run(cell, kernel)
    run.run_until()
    return learned_by(run) | {f'the metric "{name}"': curve for name, curve in run.curves().items()}


def learned_by(run: Run) -> dict[str, Any]:
    return {
        f"tables.{name} of {learner.group.name}": table
        for learner in run.learners
        for name, table in kept_numbers(run, learner).items()
    }


def first_difference(one: dict[str, Any], other: dict[str, Any]) -> str | None:
    """Returns the name of the first result that is not the same in both."""
    for name in one | other:
        if name not in one or name not in other or not np.array_equal(one[name], other[name], equal_nan=True):
            return name
    return None
