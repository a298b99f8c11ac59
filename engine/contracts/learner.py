"""A learner acts and learns, one member at a time.

`act`, `worth` and `learn` run both plainly and compiled. They keep everything that they learn in `tables`.

A learner may have two more methods, which run in the same way:

- `probability(tables, turn, rates, action)` returns the chance that `act` gives that action. Rules can then read it.
- `set_initial(tables, row, lane, action, value)` stores one first value. Its `initial` may then be an expression.

`optional_methods.py` says when a subclass needs its own.
"""

from types import SimpleNamespace
from typing import Annotated, Any, ClassVar, NamedTuple

from attrs import frozen

from .settings import Between, Schedule

Tables = Any
"""One attribute for each of `Learner.tables`: a NumPy array indexed `[row, column, lane]`."""


class Rates(SimpleNamespace):
    """The learner's schedules, as plain numbers for this member at this moment."""


@frozen
class Task:
    """What a learner is up against."""

    observations: int
    actions: int
    members: int = 1
    others: int = 1
    """How many joint actions the other agents have. It is 1 unless the learner `sees_others`."""
    masked: bool = False
    """Whether some actions may be illegal."""


@frozen
class Table:
    """A table with a row for each observation of each member."""

    columns: int = 1
    start: float | tuple[float, ...] = 0.0
    """The first value of every entry, or of each column."""
    dtype: str = "float64"


class Turn(NamedTuple):
    """A member is about to choose. `row` and `lane` say where its observation lies in every table."""

    row: int
    lane: int
    learning: bool
    """False while it is evaluated: then it is greedy and changes no table."""
    key: int
    """For random draws: `key`, `key + 1` and so on."""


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


@frozen
class Learner:
    gamma: Annotated[Schedule, Between(0, 1)] = 0.9

    sees_others: ClassVar[bool] = False
    knows_masks: ClassVar[bool] = False
    """Whether `act` and `worth` keep to the legal actions. A class that overrides `worth` must say so again."""
    team: ClassVar[bool] = False
    """If true, all agents with this learner share one, which sees all that they see and picks their joint action."""

    def tables(self, task: Task) -> dict[str, Table]:
        """The tables that it needs, by name. Raises `Unsuitable` if the task is not for this learner."""
        return {}

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        """An action, from 0 to `task.actions - 1`."""
        raise NotImplementedError

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        """What the member expects from its next turn on."""
        return 0.0

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        """Called once for each choice made in a learning trial."""
