"""Text for people: the names of members, observations and actions, and measurements in few figures."""

import math
from collections.abc import Mapping

from ..expressions.domain import Value
from ..scenario.resolved import Agent


def member_name(agent: Agent, member: int) -> str:
    """As an expression would name it: `leader`, `crew[1]`, `cell[0, 2]`."""
    if len(agent.shape) == 2:
        return f"{agent.name}[{member // agent.shape[1]}, {member % agent.shape[1]}]"
    return f"{agent.name}[{member}]" if agent.shape else agent.name


def member_identifier(agent: Agent, member: int) -> str:
    """Returns a member's name as one word, for other programs and their files: `leader`, `cell_2`."""
    return f"{agent.name}_{member}" if agent.shape else agent.name


def digits(index: int, bases: list[int]) -> list[int]:
    """The digits of an index in these bases. The last varies fastest."""
    found = []
    for base in reversed(bases):
        index, digit = divmod(index, base)
        found.append(digit)
    return found[::-1]


def action_parts(agent: Agent, action: int) -> dict[str, Value]:
    positions = digits(action, [domain.size for domain in agent.parts.values()])
    return {part: domain[at] for (part, domain), at in zip(agent.parts.items(), positions, strict=True)}


def shown(value: Value) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def number(x: float, figures: int = 4, missing: str = "none") -> str:
    """A measurement to so many significant figures, with its whole part in full. NaN is written as `missing`."""
    if math.isnan(x):
        return missing
    return f"{x:,.0f}" if 10 ** (figures - 1) <= abs(x) < 1e9 else f"{x + 0.0:.{figures}g}"


def interval(low: float, high: float, figures: int = 4, missing: str = "none") -> str:
    """`low to high`. An unbounded interval, as from too few runs, is written as `missing`."""
    if not (math.isfinite(low) or math.isfinite(high)):
        return missing
    return f"{number(low, figures)} to {number(high, figures)}"


def counted(count: int, noun: str) -> str:
    """Such as `1 run` or `1,000 runs`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def phrase(values: Mapping[str, Value]) -> str:
    return ", ".join(f"{name}={shown(value)}" for name, value in values.items())
