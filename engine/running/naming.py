"""Members, observations and actions are numbers in a run. These are their names."""

from collections.abc import Mapping

from ..scenario.domain import Value
from ..scenario.plain import Agent


def member_name(agent: Agent, member: int) -> str:
    """As an expression would name it: `leader`, `crew[1]`, `cell[0, 2]`."""
    if len(agent.shape) == 2:
        return f"{agent.name}[{member // agent.shape[1]}, {member % agent.shape[1]}]"
    return f"{agent.name}[{member}]" if agent.shape else agent.name


def digits(number: int, bases: list[int]) -> list[int]:
    """The last varies fastest."""
    found = []
    for base in reversed(bases):
        number, digit = divmod(number, base)
        found.append(digit)
    return found[::-1]


def action_parts(agent: Agent, action: int) -> dict[str, Value]:
    positions = digits(action, [domain.size for domain in agent.parts.values()])
    return {part: domain[at] for (part, domain), at in zip(agent.parts.items(), positions, strict=True)}


def shown(value: Value) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def phrase(values: Mapping[str, Value]) -> str:
    return ", ".join(f"{name}={shown(value)}" for name, value in values.items())
