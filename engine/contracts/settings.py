"""The types that a plugin's settings may have, beside `bool`, `int`, `float`, `str`, `Path` and lists of them."""

import math
from collections.abc import Callable
from enum import Enum
from functools import cache, partial
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import attrs


class Kind(Enum):
    SIZE = "a number that sizes something, so that the parameters in it are compiled in"
    SCHEDULE = "may change as the run goes; `visits` counts updates of the observation and action"
    EXPLORATION = "may change as the run goes; `visits` counts updates of the observation"
    ACTION = "an expression of the state that gives an action"
    STREAM = "an expression that is evaluated at every step of a reported trial"


@attrs.frozen
class Between:
    """Limits on a number, both included: `Annotated[Schedule, Between(0, 1)]`."""

    low: float = -math.inf
    high: float = math.inf

    def __str__(self) -> str:
        if self.high == math.inf:
            return "a number" if self.low == -math.inf else f"at least {self.low:,.15g}"
        return f"from {self.low:,.15g} to {self.high:,.15g}"


Schedule = Annotated[float | str, Kind.SCHEDULE]
Exploration = Annotated[float | str, Kind.EXPLORATION]
Action = Annotated[float | str | list[float | str] | dict[str, float | str], Kind.ACTION]
Stream = Annotated[str, Kind.STREAM]


class Unsuitable(Exception):
    """Raised by a plugin to say why it does not suit a scenario."""


hints_of: Callable[[type], dict[str, Any]] = cache(partial(get_type_hints, include_extras=True))


def marks(hint: Any) -> list[Any]:
    """Every `Kind` and `Between` in a type, however deep."""
    if get_origin(hint) is Annotated:
        return [*hint.__metadata__, *marks(hint.__origin__)]
    return [mark for argument in get_args(hint) for mark in marks(argument)]


def settings_of_kind(plugin: object, *kinds: Kind) -> dict[str, tuple[Kind, Between]]:
    """The settings of those kinds that have a value, in name order."""
    found = {}
    for name, hint in sorted(hints_of(type(plugin)).items()):
        its = marks(hint)
        kind = next((mark for mark in its if mark in kinds), None)
        if kind and getattr(plugin, name) is not None:
            found[name] = kind, next((mark for mark in its if isinstance(mark, Between)), Between())
    return found
