"""The record that generated source calls `w`: everything about one run except its learners' tables.

A variable has a field for before the step and one for after it, and a step begins by copying the second to the
first. So a run that is paused still holds the whole of its last step.
"""

from ..contracts.metric import Metric
from ..expressions.layout import Field, Layout
from ..scenario.resolved import Agent, ResolvedScenario, Variable

_PROGRESS = ("step", "total_steps", "all_steps", "reported", "logged", "plugin_line")
_KEYS = ("run_key", "trial_key", "step_key", "next_step_key")
_EXPERIMENT = ("max_steps", "evaluate_every", "record", "final_from")
_FLAGS = ("done", "truncated", "learning", "reporting", "actions_given", "kept_started")
STANDARD_COLUMNS = ("steps", "return", "truncated")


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
        add("bad_value", "float64")
        add("trial_return", "float64")
        self.shared_reward = add("reward", "float64")

        folded = {name: metric for name, metric in scenario.metrics.items() if isinstance(metric, Metric)}
        self.columns = [*STANDARD_COLUMNS, *folded]
        """The metrics that give a number for each trial."""
        self.measured = add("measured", "float64", (len(self.columns),))
        """Their numbers in the last trial that was reported."""
        self.final = add("final", "float64", (len(self.columns),))
        """Their totals over the final trials."""
        self.parameters = {
            name: add(name, "float64")
            for name, value in scenario.parameters.items()
            if isinstance(value, int | float) and name not in scenario.sizing
        }
        self._before: dict[str, Field] = {}
        self._after: dict[str, Field] = {}
        for variable in scenario.variables:
            self._add_variable(variable, (scenario.agents[variable.owner].members,) if variable.owner else ())

        agents = scenario.agents.values()
        self.action = {agent.name: self._add_action(agent, "action") for agent in agents}
        self.given = {agent.name: self._add_action(agent, "given", start=-1) for agent in agents if agent.parts}
        """Actions that replace the learners' own while `w.actions_given`. -1 leaves a member to its learner."""
        self.reward = {a.name: add(f"{a.name}_reward", "float64", (a.members,)) for a in agents if a.reward}
        self.acting = {a.name: add(f"{a.name}_acting", "bool", (a.members,)) for a in agents if a.acts}
        """Who takes a turn in the coming step."""
        self.metric_memory = {
            name: add(f"{name}_memory", "float64", (metric.size,), numpy=True) for name, metric in folded.items()
        }

    def _add_variable(self, variable: Variable, shape: tuple[int, ...]) -> None:
        label, dtype = variable.label, "float64" if variable.domain is None else "int32" if shape else "int64"
        self._before[label] = self.layout.add(label, dtype, shape)
        self._after[label] = self.layout.add(f"next_{label}", dtype, shape) if variable.next else self._before[label]

    def _add_action(self, agent: Agent, name: str, start: int | None = None) -> Field:
        dtype = "int8" if agent.actions < 128 else "int32"
        return self.layout.add(f"{agent.name}_{name}", dtype, (agent.members,), start)

    def before(self, variable: Variable) -> Field:
        """Returns the field that holds a variable as it was before the last step."""
        return self._before[variable.label]

    def after(self, variable: Variable) -> Field:
        """Returns the field that holds a variable as it is now."""
        return self._after[variable.label]

    def reward_of(self, agent: str) -> Field:
        """Returns the agent's own rewards, or the shared reward if it has none."""
        return self.reward.get(agent, self.shared_reward)
