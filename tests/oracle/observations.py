"""What a member observes when it chooses, under the names that a replay gives."""

import math

from .arrays import flattened, nested
from .values import NOTHING


def observation(steps, member):
    """Returns what a member observes in the last of a trial's steps so far."""
    step = steps[-1]
    seen = {label.rpartition(".")[2]: value for label, (value, _, _) in _seen(step, member).items()}
    if step.scenario.roles(member.agent):
        seen["role"] = step.pairs.role(member)
    return seen | _memory(steps, member)


def _seen(step, member):
    """Returns {label: (value, shape, an entry's values, or None if it is real)}, without role and memory."""
    s, agent = step.scenario, member.agent
    table, seen = s.table("observations", agent), {}
    goal = table.get("goal")
    for name in table.get("states", []) + ([] if not goal else ["goal" if goal is True else goal]):
        if (agent, name) in s.states:
            seen[f"{agent}.{name}"] = step.now(member, name), s.shape(agent, name), s.domain(agent, name)
        else:
            seen[name] = step.now(None, name), s.shape(None, name), s.domain(None, name)
    for owner, name in [*s.sensors, *s.heard]:
        if owner == agent:
            stated = s.sensors.get((agent, name)) or table["sound"]
            unread = [] if "start" in stated or stated.get("at_start") else [NOTHING]
            domain = None if stated.get("real") else s.domain(agent, name) + unread
            seen[f"{agent}.{name}"] = step.now(member, name), s.shape(agent, name), domain
    if "belief" in table:
        bins = table["belief"].get("bins", 10)
        for k, p in list(enumerate(step.now(member, "belief")))[1:]:
            seen[f"{agent}.belief_bin_{k}"] = min(math.floor(p * bins), bins - 1), (), list(range(bins))
    return dict(sorted(seen.items()))


def _memory(steps, member):
    """Returns past observations and actions as a replay shows them: each as its number among all there can be."""
    s, agent, remembered = steps[-1].scenario, member.agent, {}
    length = s.table("observations", agent).get("memory", 0)

    def entries_seen(at):
        seen = _seen(at, member).values()
        return [(x, domain) for value, shape, domain in seen if domain for x in flattened(value, shape)]

    def parts_done(at):
        return [(at.actions.get(member, {}).get(part), s.domain(agent, part)) for part in s.parts[agent]]

    for name, digits_at, count in (("observation", entries_seen, length - 1), ("action", parts_done, length)):
        for ago in range(1, count + 1):
            size = math.prod(len(domain) for _, domain in digits_at(steps[-1]))
            if size > 1:  # the number after the last stands for "nothing yet"
                remembered[f"{name}_{ago}_ago"] = _number_of(digits_at(steps[-1 - ago])) if ago < len(steps) else size
    for label, (_, shape, domain) in _seen(steps[-1], member).items():
        for ago in range(1, length) if domain is None else ():
            zeros = nested([0.0] * math.prod(shape), shape)
            past = _seen(steps[-1 - ago], member)[label][0] if ago < len(steps) else zeros
            remembered[f"past_{label.rpartition('.')[2]}_{ago}"] = past
    return remembered


def _number_of(digits):
    """Returns the position of some (value, domain) pairs among all combinations. The last varies fastest."""
    number = 0
    for value, domain in digits:
        number = number * len(domain) + domain.index(value)
    return number
