"""Each swept key has a column in every table, and so has the phase."""

from collections.abc import Iterable
from typing import Any, TypeGuard

from attrs import frozen

from ..scenario.phases import PHASE

RESERVED = {"cell", "condition", "run", "runs", "metric", "trial", "value", "final", "curve", "agent_steps", "digest"}
RESERVED |= {"mean", "median", "low", "high"}


@frozen
class Column:
    name: str
    number: bool
    """Otherwise it is text: a word as it is, and anything else as JSON."""

    @staticmethod
    def fits(value: Any) -> TypeGuard[float]:
        """Whether a column of numbers can hold it exactly. A seed may be too large."""
        return isinstance(value, float) or (type(value) is int and abs(value) <= 2**53)


Columns = dict[str, Column]


def columns_of(settings: Iterable[dict[str, Any]]) -> Columns:
    """Returns each swept key's column. A parameter named like one of the tables' own columns goes by its full path.

    There is always a column `phase`. A scenario without phases leaves it empty, or to a swept parameter of that name.
    """
    numbers: dict[str, bool] = {}
    for each in settings:
        for key, value in each.items():
            numbers[key] = numbers.get(key, True) and Column.fits(value)
    numbers.setdefault(PHASE, False)
    return {key: Column(f"parameters.{key}" if key in RESERVED else key, numbers[key]) for key in sorted(numbers)}
