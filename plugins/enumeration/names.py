"""The names of actions and observations in exact tables, in the scenario's own words."""

from collections.abc import Sequence

from coordtui.engine import Agent, Variable
from coordtui.engine.exact import Names
from coordtui.engine.running import action_parts

Seen = tuple[tuple[int, ...], ...]
"""One member's observation, which is empty if it sits the trial out.

It has the entries of each variable that the member sees. Then come whether it has a turn, if its agent has `acts`, and
its legal actions, if its agent has `legal`.
"""


def action_names(agent: Agent) -> Names:
    return tuple(_action_name(agent, action) for action in range(agent.actions))


def _action_name(agent: Agent, action: int) -> str:
    return _joined([(name, str(value)) for name, value in action_parts(agent, action).items()])


def observation_name(agent: Agent, seen: Seen) -> str:
    if not seen:
        return "nothing"
    parts = [(v.name, array_name(v, entries)) for v, entries in zip(agent.sees, seen, strict=False)]
    if agent.acts:
        parts.append(("turn", "yes" if seen[len(agent.sees)][0] else "no"))
    if agent.legal and seen[-1]:
        parts.append(("legal", "|".join(_action_name(agent, action) for action in seen[-1])))
    return _joined(parts)


def array_name(variable: Variable, positions: Sequence[int]) -> str:
    """Returns a variable's value from the positions of its entries: `left`, or for an array `[[0,1],[1,1]]`."""
    assert variable.domain
    items = [str(variable.domain[position]) for position in positions]
    for length in reversed(variable.shape):
        items = [f"[{','.join(items[first : first + length])}]" for first in range(0, len(items), length)]
    return items[0]


def _joined(parts: list[tuple[str, str]]) -> str:
    """Returns `name=value` for each part, or just the value of a lone part."""
    if len(parts) == 1 and parts[0][0] != "legal":
        return parts[0][1] or "nothing"
    return " ".join(f"{name}={value}" for name, value in parts) or "nothing"
