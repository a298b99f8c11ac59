"""A cell without its learners: the problem that it poses to an outside trainer."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from ..contracts.metric import Metric
from ..contracts.settings import Kind, settings_of_kind
from ..errors import InputError, ScenarioError
from ..expressions.syntax import parse
from ..scenario.dependencies import readouts_in
from ..scenario.layers import Layers, texts
from ..scenario.overlays import overlay_layers
from ..scenario.resolve import Resolver
from ..scenario.resolved import ResolvedScenario
from ..scenario.study import Cell, Study, located, of_phases, read_study

_OF_THE_PROBLEM = ("environment", "definitions", "agents", "states", "observations", "transition", "reward")
_OF_THE_LEARNERS = ("learner", "forced", "from_run")


def chosen_cell(
    scenario: Study | Cell | str | Path, condition: str | None, phase: str | None, settings: Mapping[str, Any] | None
) -> Cell:
    """Returns the first cell that is left by these choices. Raises `InputError` unless all pose the same problem.

    Of several conditions the first is taken, if it leaves the problem as the file states it.
    """
    if isinstance(scenario, str | Path):
        scenario = read_study(scenario, conditions=[condition] if condition else [], settings=settings)
    elif condition or settings:
        raise InputError("give condition and set to load(): this scenario is already loaded.")
    cells = scenario.cells if isinstance(scenario, Study) else (scenario,)
    if isinstance(scenario, Study) and _only_chooses_learners(scenario.files, cells[0].condition):
        cells = tuple(cell for cell in cells if cell.condition == cells[0].condition)
    cells = of_phases(cells, [phase] if phase else [])
    if not all(_same_problem(cells[0], cell) for cell in cells[1:]):
        labels = ", ".join(cell.label for cell in cells[:12]) + (", …" if len(cells) > 12 else "")
        how = "condition=, phase= or set=" if cells[0].phase else "condition= or set="
        raise InputError(f"this scenario has {len(cells):,} cells ({labels}). Choose one with {how}.")
    return cells[0]


def pickled(make: Callable[..., Any], cell: Cell, *options: Any) -> tuple[Any, ...]:
    """Returns an environment's `__reduce__`: a copy is `make(cell, *options)`, and has yet to be reset."""
    return _unpickled, (make, cell.condition, cell.settings, cell.layers, options)


def _unpickled(
    make: Callable[..., Any], condition: str | None, settings: dict[str, Any], layers: Layers, options: tuple[Any, ...]
) -> Any:
    resolver = Resolver(layers).with_environment()
    return make(Cell(condition, settings, resolver.resolve(), resolver.layers), *options)


def without_learners(cell: Cell) -> Cell:
    """Returns a cell in which nobody learns or is forced. Raises `ScenarioError` if its world reads a learner."""
    scenario = cell.scenario
    rules = [scenario.done, scenario.truncated, scenario.reward]
    rules += [rule for agent in scenario.agents.values() for rule in (agent.acts, agent.reward, *agent.legal)]
    rules += [rule for variable in scenario.variables for rule in (variable.start, variable.next)]
    with located(cell.layers):
        for rule in filter(None, rules):
            for name in readouts_in(rule.tree, scenario):
                reason = f'this reads a learner\'s "{name}", and an environment for outside learners has none to ask.'
                raise ScenarioError(rule.path, reason, name)
    agents = {name: evolve(agent, learners=[], forced=None) for name, agent in scenario.agents.items()}
    metrics = {name: each for name, each in scenario.metrics.items() if _can_be_measured(each, scenario)}
    return evolve(cell.alone(), scenario=evolve(scenario, agents=agents, metrics=metrics, until=None))


def _can_be_measured(metric: object, scenario: ResolvedScenario) -> bool:
    """Returns whether a metric gives a number for each trial, without reading a learner."""
    streams = texts([getattr(metric, name) for name in settings_of_kind(metric, Kind.STREAM)])
    return isinstance(metric, Metric) and not any(readouts_in(parse(text, ()).tree, scenario) for text in streams)


def _same_problem(first: Cell, second: Cell) -> bool:
    """Returns whether two cells are phases of one study that differ only in how they learn, or what they measure."""
    return first.line[0] is second.line[0] and _problem(first) == _problem(second)


def _problem(cell: Cell) -> Any:
    """Returns all that a cell states of its world, with the parameters that it may read."""
    stated = _stated(cell.layers)
    names = {name for text in texts(stated) for name in re.findall(r"\w+", text)}
    values = {name: repr(value) for name, value in cell.scenario.parameters.items() if name in names}
    return stated, values, cell.scenario.experiment.max_steps


def _only_chooses_learners(files: Layers, condition: str | None) -> bool:
    """Returns whether a condition leaves the world, the parameters and `max_steps` as they are."""
    if condition is None:
        return False
    before, after = (
        (_stated(layers), layers.table("parameters"), (layers.table("experiment") or {}).get("max_steps"))
        for layers in (files, files.over(*overlay_layers(files, "conditions", condition)))
    )
    return before == after


def _stated(layers: Layers) -> dict[str, Any]:
    """Returns the tables that state the world."""
    stated = {key: layers.table(key) or {} for key in _OF_THE_PROBLEM}
    return stated | {"agents": {name: _without_learning(agent) for name, agent in stated["agents"].items()}}


def _without_learning(table: Any) -> Any:
    """Returns an agent's or a group's table without the keys that concern its learner."""
    if not isinstance(table, dict):
        return table
    kept = {key: value for key, value in table.items() if key not in _OF_THE_LEARNERS}
    groups = kept.get("groups") or {}
    return kept | {"groups": {name: _without_learning(group) for name, group in groups.items()}}
