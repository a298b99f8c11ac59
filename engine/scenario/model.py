"""A scenario as its file states it, once overlays are merged and numbers are worked out."""

from pathlib import Path
from typing import Annotated, Any, Literal

from attrs import Factory, field, frozen

from ..contracts.settings import Between, Kind
from .views import View

Rule = str | float | bool
"""An expression, or a plain number."""
Size = Annotated[int, Kind.SIZE, Between(1, 1_000_000)]
Edge = Annotated[float, Kind.SIZE]
Period = Annotated[int, Between(1, 10**12)]
Settings = dict[str, Any]
FromRun = Literal["next", "others", "fresh"]


@frozen
class About:
    """What a parameter, a metric, a condition or a phase means. It changes no number."""

    label: str = ""
    """A few words that stand for its name on screen."""
    description: str = ""
    """A sentence or two that say what it means."""
    range: list[float] | None = None
    """Its usual lowest and highest values, for sliders and axes. Other values are allowed."""
    better: Literal["higher", "lower"] | None = None
    """Which way is better."""


@frozen
class Parameter(About):
    """A parameter with its declaration. A bare value stands for `value`, and leaves the rest as it was."""

    value: Any = None
    choices: list[str] | None = None
    """The words that it can be."""


@frozen
class Domain:
    """`values`, or `from`, `to` and `step` with both ends included. A bare list stands for `values`."""

    values: list[float | str] | str | None = None
    from_: Edge | None = None
    to: Edge | None = None
    step: Edge | None = None


@frozen
class State(Domain):
    """A state variable. Without `start` it is drawn uniformly each trial."""

    real: bool = False
    shape: list[Size] | None = None
    """Makes it an array, each of whose entries has the domain."""
    start: Rule | list[Any] | None = None
    per: str | None = None
    keep: bool = False


@frozen
class Sensor(Domain):
    """Read after a step, and observed before the next."""

    value: Rule = field(kw_only=True)
    real: bool = False
    """Makes it a real number, with no domain. Without `start` or `at_start` it starts at 0."""
    shape: list[Size] | None = None
    """Makes it an array, each of whose entries has the domain."""
    start: Rule | list[Any] | None = None
    at_start: bool = False
    """Whether `value` is read before the first step too."""


@frozen
class ActionPart(Domain):
    """One part of an agent's action."""

    role: str | None = None
    """Only a member in this role chooses it. For the other, its first value stands."""


@frozen
class Writes:
    """Changes some entries of a state, and leaves the rest. Each write is its indexes, and then a value."""

    set: str | None = None
    add: str | None = None


@frozen
class Match:
    """Members are put in pairs at random in each trial. One without a partner sits the trial out."""

    pairs: int | str = "all"
    roles: list[str] | None = None
    """Two names: one for each member of a pair."""


@frozen
class Group:
    """Some members of a population, chosen once a run, with a learner of their own."""

    where: Rule
    learner: Settings = Factory(dict)
    from_run: FromRun | None = None
    """In a phase: the run that its members' tables come from, in place of their own."""


@frozen
class Agent:
    """One agent, or a population of `count` or `grid` members."""

    actions: dict[str, ActionPart] = Factory(dict)
    count: Size | None = None
    grid: list[Size] | None = None
    definitions: dict[str, Rule] = Factory(dict)
    learner: Settings = Factory(dict)
    groups: dict[str, Group] = Factory(dict)
    acts: Rule | None = None
    legal: Rule | None = None
    """Which actions a member may take. The parts of its action stand for each candidate in turn."""
    match: Match | None = None
    network: Settings = Factory(dict)
    forced: Settings = Factory(dict)
    """An expression for some parts of its action, which replaces the learner's choice `when` another holds."""
    from_run: FromRun | None = None
    """In a phase: the run that its tables and its states with `keep` come from, in place of its own."""


@frozen
class Sound:
    """The speaker gains the action part `sound`, which the listener hears one step later."""

    speaker: str | list[str]
    symbols: Size = 2
    length: Annotated[int, Kind.SIZE, Between(1, 16)] = 1
    """How many symbols are said at once."""
    role: str | None = None
    """Only a member in this role makes the sound."""
    noise: Annotated[float, Between(0, 1)] = 0.0
    always: int | list[int] | None = None
    """The symbol that is heard whatever is said, or with a `length` the list of them."""
    start: Rule | None = None


@frozen
class Belief:
    """A Bayes filter over a variable that does not change within a trial."""

    likelihood: Rule | None = None
    evidence: list[str] | None = None
    """In place of `likelihood`: the states, sensors and actions whose likelihood it learns by counting."""
    pseudocount: Annotated[float, Between(1e-9, 1e9)] = 1.0
    """What each of those counts starts from."""
    about: str = "goal"
    bins: Size = 10
    prior: list[Annotated[float, Between(0)]] | None = None


@frozen
class Observation:
    """What an agent observes."""

    states: list[str] = Factory(list)
    sensors: dict[str, Sensor] = Factory(dict)
    goal: bool | str = False
    sound: Sound | None = None
    belief: Belief | None = None
    memory: Annotated[int, Kind.SIZE, Between(0, 64)] = 0


@frozen
class Experiment:
    """How many runs of how many trials, and which trials are reported."""

    runs: Annotated[int, Between(1, 10**9)] = 20
    trials: Annotated[int, Between(1, 10**12)] = 1000
    max_steps: Annotated[int, Between(1, 10**9)] = 1000
    seed: Annotated[int, Between(0)] = 0
    evaluate_every: Annotated[int, Between(1, 10**12)] | None = None
    final: Annotated[int, Between(1)] | None = None
    record: Annotated[int, Between(1, 10**12)] = 1
    start_from: Path | None = None
    until: str | None = None
    """Ends a run after the first reported trial at whose end it holds."""

    @property
    def reported(self) -> int:
        return self.trials // (self.evaluate_every or 1)

    @property
    def final_trials(self) -> int:
        return max(1, min(self.final or self.reported // 10, self.reported))

    @property
    def points(self) -> int:
        """How many points a run's curve has."""
        return -(-self.reported // self.record)


@frozen
class Listing:
    """Where the app's library lists this file. A file that extends it is listed as its variant."""

    topic: str = ""
    """The heading that it stands under."""
    start_here: int | None = None
    """Its place among the scenarios to try first."""


@frozen
class Scenario:
    """A Dec-POMDP, its learners and an experiment on them."""

    title: str = ""
    description: str = ""
    library: Listing | None = None
    extends: str | None = None
    environment: Settings = Factory(dict)
    parameters: Settings = Factory(dict)
    definitions: dict[str, Rule] = Factory(dict)
    agents: dict[str, Agent] = Factory(dict)
    states: dict[str, State] = Factory(dict)
    observations: dict[str, Observation] = Factory(dict)
    transition: dict[str, Rule | Writes] = Factory(dict)
    reward: dict[str, Rule] = Factory(dict)
    learner: Settings = Factory(dict)
    experiment: Experiment = Factory(Experiment)
    conditions: dict[str, Settings] = Factory(dict)
    phases: dict[str, Settings] = Factory(dict)
    sweep: Settings = Factory(dict)
    metrics: dict[str, Settings] = Factory(dict)
    view: View | None = None
    claims: dict[str, Settings] = Factory(dict)
    replication: Settings = Factory(dict)
