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
    """A number, true or false, a word, a list, or an expression of other parameters."""
    choices: list[str] | None = None
    """The words that it can be."""


@frozen
class Domain:
    """`values`, or `from`, `to` and `step` with both ends included. A bare list stands for `values`."""

    values: list[float | str] | str | None = None
    """The values that it can take: all numbers, or all words."""
    from_: Edge | None = None
    """Its lowest value."""
    to: Edge | None = None
    """Its highest value, which is included."""
    step: Edge | None = None
    """The distance between its values. Without it, 1."""


@frozen
class State(Domain):
    """A state variable. Without `start` it is drawn uniformly each trial."""

    real: bool = False
    """Makes it a real number, with no domain. It then needs a `start`."""
    shape: list[Size] | None = None
    """Makes it an array, each of whose entries has the domain."""
    start: Rule | list[Any] | None = None
    """Its value as a trial begins. Without it, a uniform draw."""
    per: str | None = None
    """The agent each of whose members has one of its own."""
    keep: bool = False
    """Whether it is started once a run, and carried across trials."""


@frozen
class Sensor(Domain):
    """Read after a step, and observed before the next."""

    value: Rule = field(kw_only=True)
    """The expression that it reads after each step."""
    real: bool = False
    """Makes it a real number, with no domain. Without `start` or `at_start` it starts at 0."""
    shape: list[Size] | None = None
    """Makes it an array, each of whose entries has the domain."""
    start: Rule | list[Any] | None = None
    """What it holds before the first step."""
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
    """Gives the writes that replace entries."""
    add: str | None = None
    """Gives the writes that add to entries."""


@frozen
class Match:
    """Members are put in pairs at random in each trial. One without a partner sits the trial out."""

    pairs: int | str = "all"
    """How many pairs meet in a trial, or "all"."""
    roles: list[str] | None = None
    """Two names: one for each member of a pair."""


@frozen
class Group:
    """Some members of a population, chosen once a run, with a learner of their own."""

    where: Rule
    """Which members are in it. It is evaluated once a run."""
    learner: Settings = Factory(dict)
    """Their learner, where it differs from the agent's."""
    from_run: FromRun | None = None
    """In a phase: the run that its members' tables come from, in place of their own."""


@frozen
class Agent:
    """One agent, or a population of `count` or `grid` members."""

    actions: dict[str, ActionPart] = Factory(dict)
    """The parts of its action, each with a domain."""
    count: Size | None = None
    """Makes it a population of this many members."""
    grid: list[Size] | None = None
    """Makes it a population on a grid of [rows, cols]."""
    definitions: dict[str, Rule] = Factory(dict)
    """Named expressions that each member has for itself."""
    learner: Settings = Factory(dict)
    """Its learner, where it differs from `[learner]`."""
    groups: dict[str, Group] = Factory(dict)
    """Some of its members, with a learner of their own."""
    acts: Rule | None = None
    """While this is false, it neither chooses nor learns."""
    legal: Rule | None = None
    """Which actions a member may take. The parts of its action stand for each candidate in turn."""
    match: Match | None = None
    """Puts its members in pairs, anew in each trial."""
    network: Settings = Factory(dict)
    """Gives its members neighbours."""
    forced: Settings = Factory(dict)
    """An expression for some parts of its action, which replaces the learner's choice `when` another holds."""
    from_run: FromRun | None = None
    """In a phase: the run that its tables and its states with `keep` come from, in place of its own."""


@frozen
class Sound:
    """The speaker gains the action part `sound`, which the listener hears one step later."""

    speaker: str | list[str]
    """The agent or member that is heard, or a list of them."""
    symbols: Size = 2
    """How many different sounds there are."""
    length: Annotated[int, Kind.SIZE, Between(1, 16)] = 1
    """How many symbols are said at once."""
    role: str | None = None
    """Only a member in this role makes the sound."""
    noise: Annotated[float, Between(0, 1)] = 0.0
    """The chance that a symbol is replaced by a uniform draw."""
    always: int | list[int] | None = None
    """The symbol that is heard whatever is said, or with a `length` the list of them."""
    start: Rule | None = None
    """What is heard before the first step."""


@frozen
class Belief:
    """A Bayes filter over a variable that does not change within a trial."""

    likelihood: Rule | None = None
    """The chance of what was seen in this step, under each hypothesis."""
    evidence: list[str] | None = None
    """In place of `likelihood`: the states, sensors and actions whose likelihood it learns by counting."""
    pseudocount: Annotated[float, Between(1e-9, 1e9)] = 1.0
    """What each of those counts starts from."""
    about: str = "goal"
    """The state that it is about."""
    bins: Size = 10
    """In how many bands the agent sees each probability."""
    prior: list[Annotated[float, Between(0)]] | None = None
    """The probabilities as a trial begins. Without it, uniform."""


@frozen
class Observation:
    """What an agent observes."""

    states: list[str] = Factory(list)
    """The states that it sees as they are."""
    sensors: dict[str, Sensor] = Factory(dict)
    """Named values that it reads after each step."""
    goal: bool | str = False
    """Whether it sees the state `goal`, or the name of another."""
    sound: Sound | None = None
    """Lets it hear a speaker."""
    belief: Belief | None = None
    """Gives it a Bayes filter over a state that it cannot see."""
    memory: Annotated[int, Kind.SIZE, Between(0, 64)] = 0
    """How many of its latest observations it sees, with its own actions."""


@frozen
class Experiment:
    """How many runs of how many trials, and which trials are reported."""

    runs: Annotated[int, Between(1, 10**9)] = 20
    """Independent repeats of each cell."""
    trials: Annotated[int, Between(1, 10**12)] = 1000
    """How many trials a run has."""
    max_steps: Annotated[int, Between(1, 10**9)] = 1000
    """Cuts a trial short after this many steps."""
    seed: Annotated[int, Between(0)] = 0
    """Decides every random draw."""
    evaluate_every: Annotated[int, Between(1, 10**12)] | None = None
    """The last of this many trials is greedy, and alone is reported."""
    final: Annotated[int, Between(1)] | None = None
    """How many closing trials the summary averages. Without it, a tenth."""
    record: Annotated[int, Between(1, 10**12)] = 1
    """A curve keeps the mean of this many reported trials."""
    start_from: Path | None = None
    """A file of learned tables to start each run from."""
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
    """The scenario's name on screen."""
    description: str = ""
    """A sentence or two that say what happens in it."""
    library: Listing | None = None
    """Where the app's library lists it."""
    extends: str | None = None
    """A built-in scenario or a file, over which this one is laid."""
    environment: Settings = Factory(dict)
    """A plugin that supplies part of the scenario, and its settings."""
    parameters: Settings = Factory(dict)
    """Named values, which sliders, sweeps and --set can change."""
    definitions: dict[str, Rule] = Factory(dict)
    """Named expressions and functions."""
    agents: dict[str, Agent] = Factory(dict)
    """Who acts, and which actions each has."""
    states: dict[str, State] = Factory(dict)
    """The variables of the world, each with a domain."""
    observations: dict[str, Observation] = Factory(dict)
    """What each agent sees. One without an entry sees nothing."""
    transition: dict[str, Rule | Writes] = Factory(dict)
    """Each state's next value, and when a trial is `done`."""
    reward: dict[str, Rule] = Factory(dict)
    """What `all` earn together, or each agent for itself."""
    learner: Settings = Factory(dict)
    """How the agents learn."""
    experiment: Experiment = Factory(Experiment)
    """How many runs of how many trials."""
    conditions: dict[str, Settings] = Factory(dict)
    """Variants to compare, each laid over the rest of the file."""
    phases: dict[str, Settings] = Factory(dict)
    """Parts of a run that follow each other, such as training and a test."""
    sweep: Settings = Factory(dict)
    """Lists or ranges of values, every combination of which is run."""
    metrics: dict[str, Settings] = Factory(dict)
    """What is measured in each trial."""
    view: View | None = None
    """How the app draws the world."""
    claims: dict[str, Settings] = Factory(dict)
    """What the results should show, for `replicate` to judge."""
    replication: Settings = Factory(dict)
    """The protocol by which the claims are judged."""
