"""A learner acts and learns, one member at a time.

The methods that take `tables` run both plainly and compiled, and keep there everything that they learn. Only `act` is
required: the engine calls the others only where a class has its own.

A learner may have two more methods, which run in the same way:

- `probability(tables, turn, rates, action)` returns the chance that `act` gives that action. Rules can then read it.
- `set_initial(tables, row, lane, action, value)` stores one first value. Its `initial` may then be an expression.

`optional_methods.py` says when a subclass needs its own.
"""

from copy import copy
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from attrs import field, fields_dict, frozen
from attrs.validators import in_

from .settings import Between, Schedule

Tables = Any
"""One attribute for each of `Learner.tables`, which is a NumPy array."""
Features = Any
"""An array of floats with one for each part of an observation: the part's position in its domain, or its real value."""


class Rates(SimpleNamespace):
    """The learner's schedules, as plain numbers for this member at this moment."""


@frozen
class Task:
    """What a learner is up against."""

    observations: int
    """How many there are, up to 2**62, or 0 if some part of them is a real number."""
    actions: int
    members: int = 1
    others: int = 1
    """How many joint actions the other agents have. It is 1 unless the learner `sees_others`."""
    masked: bool = False
    """Whether some actions may be illegal."""
    features: tuple[int, ...] = ()
    """How many values each part of an observation has, or 0 for a real number."""
    state: tuple[int, ...] = ()
    """The same for the state, if the learner `sees_state`."""
    shared: bool = False
    """Whether all the members use one set of tables."""
    takes_turns: bool = False
    """Whether a member may sit some steps out, because its agent has `acts`."""

    @property
    def owners(self) -> int:
        """How many sets of tables there are."""
        return 1 if self.shared else self.members


@frozen
class Table:
    """A table with a row for each observation, indexed `[row, column, lane]`."""

    columns: int = 1
    start: float | tuple[float, ...] = 0.0
    """The first value of every entry, or of each column."""
    dtype: str = "float64"
    kept: bool = True
    """False for notes on the other tables that only save time. Whenever those are replaced, it goes back to `start`."""


def _as_shape(shape: Any) -> tuple[int, ...]:
    return tuple(map(int, shape)) if isinstance(shape, tuple | list) else (int(shape),)


@frozen
class Array:
    """A table of any shape. With `dtype="object"` it holds Python objects, and the learner is not compiled."""

    shape: tuple[int, ...] = field(default=(), converter=_as_shape)
    start: float = 0.0
    dtype: str = "float64"
    per: Literal["owner", "member", "population"] = field(
        default="owner", validator=in_(("owner", "member", "population"))
    )
    """Who has one. The first index is `turn.owner` or `turn.member`; a population's array has no such index."""
    kept: bool = True
    """False for working memory, such as traces. It is not saved or inherited, and may change in an evaluation."""


class Turn(NamedTuple):
    """A member is about to choose. `row` and `lane` say where its observation lies in every `Table`."""

    row: int
    lane: int
    learning: bool
    """False while it is evaluated: then it is greedy and changes no table that is kept."""
    key: int
    """For random draws: `key`, `key + 1` and so on."""
    member: int = 0
    owner: int = 0
    """Which set of tables is the member's: its own index, or 0 if all share one."""
    features: Features = None
    """Its observation, if the learner `sees_features`."""
    state: Features = None
    """The state, if the learner `sees_state`."""


class Experience(NamedTuple):
    """What came of one choice."""

    row: int
    lane: int
    action: int
    reward: float
    target: float
    """The reward, plus the discounted `worth` of the next observation unless the task is done."""
    done: bool
    next_row: int
    others: int
    """The other agents' joint action, if the learner `sees_others`."""
    key: int
    discount: float = 0.0
    """What `target` multiplied the next observation's worth by: gamma for each step until then, or 0 if done."""
    member: int = 0
    owner: int = 0
    truncated: bool = False
    """Whether the trial ends here although the task is not done."""
    features: Features = None
    next_features: Features = None
    state: Features = None
    next_state: Features = None
    team_size: int = 1
    """In `learn`, if the learner has `contribute`: how many members contributed."""
    team_reward: float = 0.0
    """Their mean reward."""
    team_total: float = 0.0
    """The sum of what they contributed."""


class _HasTask:
    """Makes room for `self.task`, which is not a setting."""

    __slots__ = ("task",)
    if TYPE_CHECKING:
        task: Task


@frozen
class Learner(_HasTask):
    """The settings of a learner are its fields. In every method, `self.task` is the `Task`."""

    gamma: Annotated[Schedule, Between(0, 1)] = 0.9
    """The discount: how much a reward counts for each step that it lies ahead."""

    sees_others: ClassVar[bool] = False
    knows_masks: ClassVar[bool] = False
    """Whether `act` and `worth` keep to the legal actions. A class that overrides `worth` must say so again."""
    team: ClassVar[bool] = False
    """If true, all agents with this learner share one, which sees all that they see and picks their joint action."""
    compiled: ClassVar[bool] = True
    """If false, it is ordinary Python, which may keep objects and use any library. The whole run is then plain."""
    sees_features: ClassVar[bool] = False
    sees_state: ClassVar[bool] = False
    """Whether turns and experiences have the observation's parts, and the state's. Either may be a property.

    `sees_features` is asked before there is a `self.task` and again after, when it may turn out to need none.
    """

    def tables(self, task: Task) -> dict[str, Any]:
        """A `Table` or an `Array` for each name. Raises `Unsuitable` if the task is not for this learner."""
        return {}

    def initialise(self, tables: Tables, turn: Turn) -> None:
        """Fills an owner's new tables, as a run starts and on a reset. `turn.row` is the row of observation 0."""

    def begin_trial(self, tables: Tables, turn: Turn, rates: Rates) -> None:
        """Called for each member as any trial begins, with its first observation."""

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        """An action, from 0 to `task.actions - 1`."""
        raise NotImplementedError

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        """What the member expects from its next turn on."""
        return 0.0

    def contribute(self, tables: Tables, experience: Experience, rates: Rates) -> float:
        """The member's part of `team_total`. Every member with this learner is asked before any of them learns."""
        return 0.0

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        """Called once for each choice made in a learning trial."""

    def end_trial(self, tables: Tables, turn: Turn, rates: Rates, truncated: bool) -> None:
        """Called for each member after a learning trial's last `learn`, with its last observation."""

    def with_task(self, task: Task) -> Self:
        """Returns a copy whose `self.task` is this task. A learner's own attribute of that name hides it."""
        learner = copy(self)
        if "task" not in fields_dict(type(self)):
            vars(_HasTask)["task"].__set__(learner, task)  # past the freezing
        return learner
