"""`w` in generated source: everything about one run except its learners' tables.

A variable has a field for before the step and one for after it, and a step begins by copying the second to the
first. So a run that is paused still holds the whole of its last step.
"""

from ..contracts.metric import Metric
from ..expressions.layout import Layout
from ..scenario.resolved import ResolvedScenario, Variable

_COUNTERS = (
    *("trial", "step", "total_steps", "all_steps", "reported", "logged", "run_key", "trial_key", "step_key", "next_step_key"),
    *("max_steps", "evaluate_every", "record", "final_from"),
)
_FLAGS = ("over", "done", "cut", "learning", "reporting", "inherited")


class World:
    def __init__(self, scenario: ResolvedScenario) -> None:
        self.scenario, self.layout = scenario, Layout("w")
        add = self.layout.add
        for name in _COUNTERS:
            add(name, "int64", start={"trial": -1}.get(name))
        for name in _FLAGS:
            add(name, "bool", start=name == "over")
        for name in ("culprit", "earned", "reward"):
            add(name, "float64")
        columns = (3 + sum(isinstance(metric, Metric) for metric in scenario.metrics.values()),)
        add("measured", "float64", columns)
        add("final", "float64", columns)
        self.parameters = {
            name: add(name, "float64", start=value)
            for name, value in scenario.parameters.items()
            if isinstance(value, int | float) and name not in scenario.sizing
        }
        self.before: dict[Variable, str] = {}
        self.after: dict[Variable, str] = {}
        for variable in scenario.variables:
            shape = (scenario.agents[variable.owner].members,) if variable.owner else ()
            dtype = "float64" if variable.domain is None else "int32" if shape else "int64"
            self.before[variable] = add(variable.label, dtype, shape)
            self.after[variable] = (
                add(f"next_{variable.label}", dtype, shape) if variable.next else self.before[variable]
            )
        agents = scenario.agents.values()
        self.action = {
            a.name: add(f"{a.name}_action", "int8" if a.actions < 128 else "int32", (a.members,)) for a in agents
        }
        self.reward = {a.name: add(f"{a.name}_reward", "float64", (a.members,)) for a in agents if a.reward}
        self.acting = {a.name: add(f"{a.name}_acting", "bool", (a.members,)) for a in agents if a.acts}
        """Who takes a turn in the coming step."""

    def reward_of(self, agent: str, member: str) -> str:
        return f"{self.reward[agent]}[{member}]" if agent in self.reward else "w.reward"
