"""A scenario with its additions rewritten away: only agents, variables and rules are left."""

from collections.abc import Callable
from enum import Enum, auto
from itertools import product
from math import prod
from typing import Any, Literal

from attrs import Factory, define, field, frozen

from ..contracts.learner import Learner
from ..contracts.metric import Metric, WindowMetric
from ..contracts.network import Network
from ..errors import KeyPath
from ..expressions.domain import Domain
from ..expressions.syntax import Definition, Expression
from .model import Experiment, FromRun
from .networks import NetworkSize
from .views import View

MAX_ACTIONS = 1_000_000
MAX_OBSERVED_ENTRIES = 10_000
STANDARD_METRICS = ("steps", "return", "truncated")
"""What every scenario measures. `codegen/loop.py` fills them in, in this order."""
ENDING_METRICS = ("ended", "trials_played")
"""What a scenario with `until` measures too."""
READOUTS = ("greedy", "probability", "unchanged")
"""What a rule can ask of a member's learner."""


class VariableKind(Enum):
    """What in the scenario a variable comes from."""

    STATE = auto()
    SENSOR = auto()
    SOUND = auto()
    BELIEF = auto()
    LIKELIHOOD = auto()
    MEMORY = auto()
    GROUP = auto()
    MATCH = auto()


@frozen(eq=False)
class Variable:
    """A state variable or a sensor. Both have a value before a step and one after it."""

    name: str
    kind: VariableKind
    domain: Domain | None
    """None for a real number."""
    path: KeyPath
    start: Expression | None = None
    """Without one: "nothing yet" if the domain has it, and otherwise a uniform draw."""
    next: Expression | None = None
    """Without one it is unchanged."""
    owner: str | None = None
    """The agent whose members each have one."""
    keep: bool = False
    shape: tuple[int, ...] = ()
    """Empty unless it is an array."""
    writes: Literal["set", "add"] | None = None
    """What `next` does to the entries that it names, if it does not give the whole value."""

    @property
    def entries(self) -> int:
        return prod(self.shape)

    @property
    def entry_names(self) -> list[str]:
        """Each entry as an expression would name it: `x`, or `view[0, 1]`. The last index varies fastest."""
        indexes = product(*map(range, self.shape))
        return [f"{self.name}[{', '.join(map(str, index))}]" if index else self.name for index in indexes]

    @property
    def is_state(self) -> bool:
        """Whether `[states]` declares it."""
        return self.kind is VariableKind.STATE

    @property
    def label(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


@frozen(eq=False)
class LearnerAssignment:
    """A learner, and the members of an agent that use it."""

    use: str
    learner: Learner
    path: KeyPath
    paths: dict[str, KeyPath]
    """Where each setting was stated."""
    group: str | None = None
    where: Expression | None = None
    learns: bool = True
    shared: bool = False
    """Whether its members use one set of tables."""
    reset: Expression | None = None
    """A member gets fresh tables at the start of each trial in which this holds."""
    initial: Expression | None = None
    """The first value of each action at each observation, if that is not one number."""
    from_run: FromRun | None = None

    def path_of(self, field: str) -> KeyPath:
        """Returns where a setting was stated, or else the learner. The key of a field `lambda_` is `lambda`."""
        return self.paths.get(field.rstrip("_"), self.path)


@frozen
class Matching:
    """How a population is put in pairs."""

    pairs: int
    """At most, since a network may allow fewer."""
    roles: tuple[str, ...] = ()


@frozen(eq=False)
class Wiring:
    """A population's network."""

    use: str
    plugin: Network
    size: NetworkSize


@frozen(eq=False)
class Forcing:
    """Some parts of an agent's action, which replace its learner's choice."""

    parts: dict[str, Expression]
    when: Expression | None


@define(eq=False)
class Agent:
    name: str
    shape: tuple[int, ...]
    """Empty for one agent, `(count,)` or `(rows, cols)`."""
    parts: dict[str, Domain]
    """The parts of its action, in name order. The last varies fastest in the action's number."""
    definitions: dict[str, Definition]
    acts: Expression | None = None
    reward: Expression | None = None
    """Its own, if it does not take the shared one."""
    variables: dict[str, Variable] = Factory(dict)
    sees: list[Variable] = Factory(list)
    learners: list[LearnerAssignment] = Factory(list)
    legal: list[Expression] = Factory(list)
    """An action is legal if all of these hold."""
    may_choose: dict[str, Expression] = Factory(dict)
    """For each part that belongs to one role, the test that a member has that role."""
    match: Matching | None = None
    network: Wiring | None = None
    forced: Forcing | None = None
    from_run: FromRun | None = None
    readouts: set[str] = Factory(set)
    """Those of `READOUTS` that some rule may read."""

    @property
    def leaves_some_out(self) -> bool:
        """Whether matching may leave a member without a partner, so that it sits a trial out."""
        return self.match is not None and (self.network is not None or 2 * self.match.pairs < self.members)

    @property
    def members(self) -> int:
        return prod(self.shape)

    @property
    def actions(self) -> int:
        return prod(domain.size for domain in self.parts.values())

    @property
    def real_observations(self) -> list[Variable]:
        """The variables that it sees which are real numbers. No table can have a row for each of their values."""
        return [variable for variable in self.sees if variable.domain is None]

    @property
    def observations(self) -> int:
        """How many values the rest of what it sees can have together."""
        return prod(int(variable.domain.size**variable.entries) for variable in self.sees if variable.domain)


@frozen
class Channel:
    """Where a sound went, for those who show or measure it. Code generation does not read this."""

    speaker: str
    listener: str
    sensor: str
    noise: str
    """The parameter that holds the chance of a random symbol."""
    forced: str
    """The parameter that, unless it is -1, holds the number of the message that is always heard."""
    symbols: int
    parts: tuple[str, ...]
    """The speaker's action part for each symbol of a message. The last varies fastest in the message's number."""
    role: str | None
    """The role in which alone a member makes the sound."""

    @property
    def messages(self) -> int:
        """How many different things can be said."""
        return int(self.symbols ** len(self.parts))


@define(eq=False)
class ResolvedScenario:
    title: str = ""
    description: str = ""
    parameters: dict[str, Any] = Factory(dict)
    size_parameters: set[str] = Factory(set)
    """The parameters that size something, and so are written into the source."""
    definitions: dict[str, Definition] = Factory(dict)
    functions: dict[str, Callable[..., Any]] = Factory(dict)
    """The environment's."""
    agents: dict[str, Agent] = Factory(dict)
    states: dict[str, Variable] = Factory(dict)
    """Those that belong to no agent."""
    done: Expression | None = None
    truncated: Expression | None = None
    until: Expression | None = None
    reward: Expression | None = None
    metrics: dict[str, Metric | WindowMetric] = Factory(dict)
    metric_plugins: dict[str, str] = Factory(dict)
    """The name of the plugin behind each metric."""
    metric_periods: dict[str, int] = Factory(dict)
    """For each metric that is not taken in every reported trial, its `every`."""
    channels: list[Channel] = Factory(list)
    plugins: set[tuple[str, str]] = Factory(set)
    """The kind and name of each that it uses."""
    experiment: Experiment = field(factory=Experiment)
    view: View | None = None

    @property
    def ending_metrics(self) -> list[str]:
        """The metrics that say how a run ended. One of the scenario's own hides one of the same name."""
        return [name for name in ENDING_METRICS if self.until and name not in self.metrics]

    @property
    def metric_names(self) -> list[str]:
        """Everything that it measures. A window metric may give several figures, each as `NAME.LABEL`."""
        return [*STANDARD_METRICS, *self.metrics, *self.ending_metrics]

    @property
    def participants(self) -> list[Agent]:
        """The agents that act or have a reward of their own. The others are scenery, unless there is nothing else."""
        agents = list(self.agents.values())
        return [agent for agent in agents if agent.parts or agent.reward] or agents

    @property
    def members(self) -> int:
        """How many members the participants have together."""
        return sum(agent.members for agent in self.participants)

    @property
    def domains(self) -> list[Domain]:
        """Those of its variables, and then of its agents' actions."""
        parts = [domain for agent in self.agents.values() for domain in agent.parts.values()]
        return [*(variable.domain for variable in self.variables if variable.domain), *parts]

    @property
    def state_variables(self) -> list[Variable]:
        """What a central critic sees: every state, partner and role, in name order."""
        return [v for v in self.variables if v.is_state or v.kind is VariableKind.MATCH]

    @property
    def variables(self) -> list[Variable]:
        owned = [variable for agent in self.agents.values() for variable in agent.variables.values()]
        return sorted([*self.states.values(), *owned], key=lambda variable: variable.label)
