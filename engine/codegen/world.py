"""The record that generated source calls `w`: everything about one run except its learners' tables.

A variable has a field for before the step and one for after it, and a step begins by copying the second to the
first. So a run that is paused still holds the whole of its last step.
"""

from math import prod
from typing import Any

import numpy as np
from attrs import frozen

from ..contracts.metric import Metric
from ..expressions.layout import Field, Layout
from ..scenario.resolved import STANDARD_METRICS, Agent, ResolvedScenario, Variable, VariableKind

_PROGRESS = ("step", "total_steps", "all_steps", "agent_steps", "reported", "points", "logged", "plugin_line")
_KEYS = ("run_key", "trial_key", "step_key", "next_step_key")
_EXPERIMENT = ("max_steps", "evaluate_every", "record", "final_from", "last_reported")
_FLAGS = ("done", "truncated", "learning", "reporting", "actions_given", "begun", "kept_started", "may_end", "ended")
_COPIED_WHOLE = 64
BATCH = 16
"""How many trials have their keys worked out together."""


@frozen
class Changes:
    """The entries of a state that the last step wrote. If `count` is past `room`, any of them may have changed."""

    entries: Field
    count: Field
    room: int


@frozen
class NetworkFields:
    """A population's network, as in `Adjacency`."""

    first: Field
    neighbours: Field


@frozen
class MatchFields:
    """The first `count` of `paired` are the members that have a partner, pair by pair. `order` is for drawing them."""

    order: Field
    paired: Field
    count: Field
    upcoming: Field | None
    """If each trial has one pair, drawn from everyone: the pair of each trial of the batch."""


class World:
    """The layout of `w`. The dictionaries give the fields of each parameter, agent and metric, by its name."""

    def __init__(self, scenario: ResolvedScenario) -> None:
        self.layout = Layout("w")
        add = self.layout.add
        add("trial", "int64", start=-1)
        add("over", "bool", start=True)
        for name in (*_PROGRESS, *_KEYS, *_EXPERIMENT):
            add(name, "int64")
        for name in _FLAGS:
            add(name, "bool")
        add("place_in_batch", "int64")
        add("prepared_for", "int64", start=-1)
        add("trial_keys", "int64", (BATCH,))
        add("first_step_keys", "int64", (BATCH,))
        add("bad_value", "float64")
        add("failed_check", "int64")
        add("trial_return", "float64")
        self.shared_reward = add("reward", "float64")

        per_trial = {name: metric for name, metric in scenario.metrics.items() if isinstance(metric, Metric)}
        self.columns = [*STANDARD_METRICS, *per_trial, *scenario.ending_metrics]
        """The metrics that give a number for each trial."""
        self.measured = add("measured", "float64", (len(self.columns),))
        """Their numbers in the last trial that was reported."""
        self.point_totals = add("point_totals", "float64", (len(self.columns),))
        """Their totals over the trials that will make the curve's next point."""
        self.final_totals = add("final_totals", "float64", (len(self.columns),))
        """Their totals over the final trials."""
        self.parameters = {
            name: add(name, "float64")
            for name, value in scenario.parameters.items()
            if isinstance(value, int | float) and name not in scenario.size_parameters
        }
        self.changes: dict[str, Changes] = {}
        """By label, for each large state whose transition names the entries that it writes."""
        self._copied_when_matched: set[str] = set()
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._before: dict[str, Field] = {}
        self._after: dict[str, Field] = {}
        for variable in scenario.variables:
            self._add_variable(variable, scenario.agents.get(variable.owner or ""))

        agents = scenario.agents.values()
        self.networks: dict[str, NetworkFields] = {}
        self.matching: dict[str, MatchFields] = {}
        for agent in agents:
            self._add_meetings(agent)
        self.legal = {
            a.name: add(f"{a.name}_legal", "int8", (a.members, a.actions), 1) for a in agents if a.legal and a.parts
        }
        """Which actions each member may take in the coming step."""
        self.action = {agent.name: self._add_action(agent, "action") for agent in agents}
        self.given = {agent.name: self._add_action(agent, "given", start=-1) for agent in agents if agent.parts}
        """Actions that replace the learners' own while `w.actions_given`. -1 leaves a member to its learner."""
        self.reward = {a.name: add(f"{a.name}_reward", "float64", (a.members,)) for a in agents if a.reward}
        self.acting = {a.name: add(f"{a.name}_acting", "bool", (a.members,)) for a in agents if a.acts}
        """Who takes a turn in the coming step."""
        self.inherited = {v.label: add(f"{v.label}_inherited", "bool") for v in scenario.variables if v.keep}
        """Whether a variable with `keep` was given its first value from outside, so that its start is not needed."""
        self.readouts = {
            (agent.name, name): self._add_readout(agent, name) for agent in agents for name in sorted(agent.readouts)
        }
        """By agent and read-out: what each member's learner said in the last step in which it chose."""
        self.metric_memory = {
            name: add(f"{name}_memory", "float64", (metric.size,), numpy=True) for name, metric in per_trial.items()
        }

    def _add_variable(self, variable: Variable, owner: Agent | None) -> None:
        label, domain = variable.label, variable.domain
        self._shapes[label] = (owner.members, *variable.shape) if owner else variable.shape
        size = prod(self._shapes[label])
        shape, dtype = (size,) if self._shapes[label] else (), "float64"
        if domain:
            dtype = "int32" if shape else "int64"
            if variable.shape and domain.size < 2**15:
                dtype = "int8" if domain.size < 2**7 else "int16"
        unmatched = len(domain.values) if domain and domain.optional and variable.kind is VariableKind.MATCH else None
        self._before[label] = self.layout.add(label, dtype, shape, unmatched)
        self._after[label] = self.layout.add(f"next_{label}", dtype, shape) if variable.next else self._before[label]
        if variable.writes and size > _COPIED_WHOLE:
            room = size // 8
            entries = self.layout.add(f"{label}_changed", "int32", (room + 1,))
            self.changes[label] = Changes(entries, self.layout.add(f"{label}_changes", "int64", start=room + 1), room)
        elif owner and owner.leaves_some_out and not variable.writes:
            self._copied_when_matched.add(label)

    def _add_meetings(self, agent: Agent) -> None:
        def add(name: str, length: int, start: Any = None) -> Field:
            return self.layout.add(f"{agent.name}_{name}", "int32", (max(length, 1),), start)

        if agent.network:
            first, neighbours = add("first_edge", agent.members + 1), add("neighbours", 2 * agent.network.size.edges)
            self.networks[agent.name] = NetworkFields(first, neighbours)
        if agent.match:
            order, paired = add("order", agent.members, np.arange(agent.members)), add("paired", 2 * agent.match.pairs)
            count, upcoming = self.layout.add(f"{agent.name}_matched", "int64"), None
            if agent.match.pairs == 1 and not agent.network:
                upcoming = self.layout.add(f"{agent.name}_upcoming", "int32", (2, BATCH))
            self.matching[agent.name] = MatchFields(order, paired, count, upcoming)

    def _add_readout(self, agent: Agent, name: str) -> Field:
        if name == "probability":
            return self.layout.add(f"{agent.name}_{name}", "float64", (agent.members, agent.actions))
        return self.layout.add(f"{agent.name}_{name}", "int64", (agent.members,))

    def _add_action(self, agent: Agent, name: str, start: int | None = None) -> Field:
        """Bytes suit a loop over many members. A lone byte may be loaded as a wider number, which stalls."""
        dtype = "int8" if agent.actions < 128 and agent.members > 1 else "int32"
        return self.layout.add(f"{agent.name}_{name}", dtype, (agent.members,), start)

    def before(self, variable: Variable) -> Field:
        """Returns the field that holds a variable as it was before the last step."""
        return self._before[variable.label]

    def after(self, variable: Variable) -> Field:
        """Returns the field that holds a variable as it is now."""
        return self._after[variable.label]

    def shape_of(self, variable: Variable) -> tuple[int, ...]:
        """Returns the shape of a variable, with an axis for the members first if each has its own."""
        return self._shapes[variable.label]

    def copies_only_changes(self, variable: Variable) -> bool:
        """Whether a step copies only some of a variable's entries, so that its start must fill both fields."""
        return variable.next is not None and (
            variable.label in self.changes or variable.label in self._copied_when_matched
        )

    def reward_of(self, agent: str) -> Field:
        """Returns the agent's own rewards, or the shared reward if it has none."""
        return self.reward.get(agent, self.shared_reward)
