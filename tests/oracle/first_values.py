"""The table that `initial` gives a learner, in a scenario whose only agent observes every state and nothing else."""

import math
from itertools import product

from .arrays import nested
from .meetings import Pairs
from .moment import Step
from .scenario import Scenario
from .values import storable


def first_values(document):
    """Returns the values by member, observation and action."""
    s = Scenario(document)
    return [
        [[_value(s, member, seen, action) for action in _actions(s, member)] for seen in _observations(s, member)]
        for member in s.everyone()
    ]


def _actions(s, member):
    parts = s.parts[member.agent]
    return [dict(zip(parts, values, strict=True)) for values in product(*(s.domain(member.agent, p) for p in parts))]


def _observations(s, member):
    """Yields the states' values in each observation. They are in order of name, and the last entry varies fastest."""
    states = sorted(s.states, key=lambda state: ".".join(filter(None, state)))
    keys = [(member if agent else None, name) for agent, name in states]
    for values in product(*(_every_value(s.domain(*state), s.shape(*state)) for state in states)):
        yield dict(zip(keys, values, strict=True))


def _every_value(domain, shape):
    return [nested(list(entries), shape) for entries in product(domain, repeat=math.prod(shape))]


def _value(s, member, seen, action):
    step = Step(s, Pairs(s, clock=0), 0, 0, 0, 0, seen)
    step.actions = {member: action}
    return storable(step.rule(s.table("learner")["initial"], (), member))
