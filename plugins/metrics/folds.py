"""The mean, the sum and the last of an expression over a trial's steps."""

from typing import Any, ClassVar

from attrs import frozen

from coordtui.engine import Floats, Metric, Stream


@frozen
class Sum(Metric):
    """The sum of an expression over a trial's steps."""

    of: Stream
    takes_words: ClassVar[bool] = False

    @staticmethod
    def fold(memory: Floats, values: Any) -> None:
        memory[0] += values.of

    @staticmethod
    def result(memory: Floats, steps: int) -> float:
        return float(memory[0])


@frozen
class Mean(Sum):
    """The mean of an expression over a trial's steps."""

    @staticmethod
    def result(memory: Floats, steps: int) -> float:
        return float(memory[0] / steps)


@frozen
class Last(Sum):
    """An expression at a trial's last step."""

    last_step_only: ClassVar[bool] = True

    @staticmethod
    def fold(memory: Floats, values: Any) -> None:
        memory[0] = values.of
