"""A metric folds streams of values into one number, for a trial or for a window of trials.

Its streams are its settings of type `Stream` or `list[Stream]`. A word arrives as its position in its domain.
"""

import math
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from .settings import Between

Floats = NDArray[np.float64]
LONGEST_WINDOW = 10**8
"""A window's steps are held in memory, so none longer than this is advised."""


@frozen
class Metric:
    """One number for each reported trial. `fold` and `result` run both plainly and compiled."""

    size: ClassVar[int] = 1
    """The length of `memory`, which is all zeros when a trial begins."""
    last_step_only: ClassVar[bool] = False
    """If true, its streams are evaluated, and `fold` is called, only for a trial's last step."""
    takes_words: ClassVar[bool] = True
    """If false, a stream that gives a word is refused. Otherwise the word arrives as its position in its domain."""

    def fold(self, memory: Floats, values: Any) -> None:
        """Takes in one step. `values` has a float for each stream, or a tuple for each list, by setting name."""
        raise NotImplementedError

    def result(self, memory: Floats, steps: int) -> float:
        raise NotImplementedError


@frozen
class Window:
    """The steps of some consecutive reported trials of one run."""

    streams: dict[str, Floats]
    """By setting name, `[step, column]`. A list of streams, or a stream that is a list, has a column for each."""
    trial: NDArray[np.int64]
    """The trial of each step."""
    seed: int
    """For any randomness that the measure needs."""
    domains: dict[str, list[tuple[Any, ...] | None]] = field(factory=dict)
    """By setting name, for each column: the words that its numbers stand for, or None if it holds numbers."""


class Withheld(float):
    """NaN, in place of a figure that a window is too sparse to support. The user is told what window would do."""

    window: float
    """How many reported trials a window would need."""

    def __new__(cls, window: float) -> Self:
        withheld = super().__new__(cls, math.nan)
        withheld.window = min(window, LONGEST_WINDOW)
        return withheld


@frozen
class WindowMetric:
    """Numbers for each window of reported trials, computed with NumPy between windows."""

    window: Annotated[int, Between(1)] = field(default=100, kw_only=True)

    def measure(self, window: Window) -> float | dict[str, float]:
        """One number, or several by label. A label `x` of the metric `m` is reported as `m.x`.

        Any of them may be `Withheld`.
        """
        raise NotImplementedError
