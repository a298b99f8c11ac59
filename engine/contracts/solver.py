"""What a solver plugin is: a frozen attrs class of settings, with one method that works out a value."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import inf
from time import monotonic
from typing import Any, Literal, TypeAlias

from attrs import define

from ..errors import InputError

REPORT_SECONDS = 0.2

Limit = Literal["time", "memory"]
ExactTables: TypeAlias = Any
"""An `engine.exact.tables.Tables`. The core only passes these on, and does not import them."""


@define(frozen=True)
class Policy:
    """One agent's part of a joint policy: a layer of nodes for each step, where a node stands for some histories.

    The agent begins at node `first[o]` on its first observation o, or at `first[0]` where there is none. At node n
    of step t it takes `actions[t][n]`, observes o, and moves to node `successors[t][n][o]` of the next step.
    """

    first: tuple[int, ...]
    actions: tuple[tuple[int, ...], ...]
    successors: tuple[tuple[tuple[int, ...], ...], ...]


@define(frozen=True)
class Solution:
    """What the solver seeks lies from `lower` to `upper`, and `value` is the end that is safe to quote.

    `policy` has an entry for each agent, and earns `value`. `stopped_by` is the limit that cut the work short.
    """

    value: float
    lower: float
    upper: float
    policy: tuple[Policy, ...] | None = None
    stopped_by: Limit | None = None

    @property
    def exact(self) -> bool:
        return self.lower == self.upper


@define(frozen=True)
class Progress:
    seconds: float
    lower: float
    upper: float


class Watch:
    """Keeps a solver's time, and passes on its bounds a few times a second."""

    def __init__(self, progress: Callable[[Progress], None] | None, time_limit: float | None) -> None:
        self._progress = progress
        self._time_limit = inf if time_limit is None else time_limit
        self._began = monotonic()
        self._next_report = 0.0

    @property
    def seconds(self) -> float:
        return monotonic() - self._began

    @property
    def expired(self) -> bool:
        return self.seconds >= self._time_limit

    def report(self, lower: float, upper: float) -> None:
        if self._progress and (seconds := self.seconds) >= self._next_report:
            self._next_report = seconds + REPORT_SECONDS
            self._progress(Progress(seconds, lower, upper))


class Solver(ABC):
    def solve(
        self,
        tables: ExactTables,
        horizon: int,
        discount: float | None = None,
        *,
        progress: Callable[[Progress], None] | None = None,
        time_limit: float | None = None,
    ) -> Solution:
        """A value is the expected sum of discount**t * reward over the steps t = 0 to horizon - 1.

        The discount defaults to the tables' own, and `time_limit` is in seconds. An exception raised in `progress`
        passes through, which is how another thread can cancel.
        """
        discount = tables.discount if discount is None else discount
        if horizon < 1:
            raise InputError(f"the horizon must be at least 1, not {horizon}")
        if not 0 <= discount <= 1:
            raise InputError(f"the discount must be from 0 to 1, not {discount}")
        if time_limit is not None and not time_limit >= 0:
            raise InputError(f"the time limit must be at least 0 seconds, not {time_limit}")
        return self.run(tables, horizon, discount, Watch(progress, time_limit))

    @abstractmethod
    def run(self, tables: ExactTables, horizon: int, discount: float, watch: Watch) -> Solution:
        """Works on checked arguments. It reports to `watch` often, and returns its bounds once that has expired."""
