"""Tells which cells can share a program: those that differ only in values, which are bound when a run starts."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import attrs
import numpy as np

from ..contracts.metric import Metric
from ..contracts.settings import Kind, settings_of_kind
from ..expressions.domain import Domain
from ..expressions.syntax import Expression
from ..scenario.resolved import Agent, LearnerAssignment, ResolvedScenario, Wiring

_NOT_IN_THE_SOURCE = {"title", "description", "experiment", "view"}


def structure_of(scenario: ResolvedScenario) -> Hashable:
    """Returns all of a scenario that the generated source always depends on.

    That leaves out the values of parameters and the settings of plugins. `Program.fits` looks at those that turned
    out to matter.
    """
    parts = {
        key: value for key, value in attrs.asdict(scenario, recurse=False).items() if key not in _NOT_IN_THE_SOURCE
    }
    shapes = {name: _shape(value) for name, value in parts.pop("parameters").items()}
    return as_key(shapes), _structure_of_rules(_Parts(tuple(map(id, parts.values())), parts, scenario))


@attrs.frozen
class _Parts:
    """A scenario without its parameters. It equals one that is made of the very same objects, as in many sweeps."""

    ids: tuple[int, ...]
    by_name: dict[str, Any] = attrs.field(eq=False)
    scenario: ResolvedScenario = attrs.field(eq=False)


@lru_cache(maxsize=16)
def _structure_of_rules(given: _Parts) -> Hashable:
    parts, scenario = dict(given.by_name), given.scenario
    parts["functions"] = {name: getattr(f, "__func__", f) for name, f in scenario.functions.items()}
    parts["metrics"] = {
        name: (
            type(metric),
            metric.size if isinstance(metric, Metric) else bool(scenario.metric_periods) and metric.window,
            _rules(metric, Kind.STREAM),
        )
        for name, metric in scenario.metrics.items()
    }
    parts["teams"] = _teams(scenario)
    key: Hashable = as_key(parts)
    return key


def as_key(value: Any) -> Any:
    """Returns something hashable that is equal only for equal values of the same type."""
    match value:
        case str() | None | range():
            return value
        case int() | float():
            return type(value), value
        case Expression():
            return value.text, value.path
        case Domain(values, optional):
            return type(values[0]), values, optional
        case Wiring(use=use, size=size):
            return use, size
        case LearnerAssignment(learner=learner):
            traits = (
                type(learner),
                learner.team,
                learner.compiled,
                learner.sees_others,
                learner.sees_features,
                learner.sees_state,
            )
            rules = _rules(learner, Kind.SCHEDULE, Kind.EXPLORATION, Kind.ACTION)
            told = value.learns, value.shared, value.reset, value.initial
            paths = {key: path for key, path in value.paths.items() if rules.get(key) is not None}
            return as_key([traits, rules, told, value.use, value.path, paths, value.group, value.where])
        case Agent():
            return as_key(attrs.astuple(attrs.evolve(value, from_run=None), recurse=False))
        case dict():
            return tuple((key, as_key(item)) for key, item in value.items())
        case list() | tuple():
            return tuple(map(as_key, value))
        case set():
            return frozenset(value)
        case np.ndarray():
            return value.dtype.str, value.shape, value.tobytes()
    if attrs.has(type(value)):
        return as_key(attrs.astuple(value, recurse=False))
    return type(value), value


def _shape(value: Any) -> Any:
    """Returns a parameter with its numbers left out."""
    if isinstance(value, list):
        return [_shape(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.shape if value.dtype.kind in "biuf" else value
    return value if isinstance(value, str) else None


def _rules(plugin: object, *kinds: Kind) -> dict[str, Any]:
    """Returns a plugin's settings that are expressions. A schedule that is a plain number is only a value."""
    stated = {name: (kind, getattr(plugin, name)) for name, (kind, _) in settings_of_kind(plugin, *kinds).items()}
    return {
        name: rule if kind is Kind.ACTION or not isinstance(rule, int | float) else None
        for name, (kind, rule) in stated.items()
    }


def _teams(scenario: ResolvedScenario) -> list[int]:
    """Agents form one team if their learners are equal, so that is structure too."""
    learners = [each.learner for agent in scenario.agents.values() for each in agent.learners if each.learner.team]
    return [learners.index(learner) for learner in learners]
