"""Who is whose neighbour, and who is whose partner in a trial."""

import math
from itertools import product

from . import draws
from .values import NOTHING, Stop


def neighbours_of(member, scenario):
    """Returns a member's neighbours, in order of index."""
    network, members = scenario.agents[member.agent]["network"], scenario.members(member.agent, member.after)
    if network["use"] == "ring":
        half = network.get("k", 2) // 2
        near = {(member.index + offset) % len(members) for offset in range(-half, half + 1)}
    else:
        near = _around(member.index, scenario.shapes[member.agent], network)
    return [members[index] for index in sorted(near - {member.index})]


def _around(index, shape, lattice):
    rows, cols = shape if len(shape) == 2 else (math.isqrt(shape[0]),) * 2
    row, col = divmod(index, cols)
    found = set()
    for down, right in product((-1, 0, 1), repeat=2):
        is_near = not (down and right) or lattice.get("neighbourhood") == "moore"
        is_inside = 0 <= row + down < rows and 0 <= col + right < cols
        if is_near and (is_inside or lattice.get("wrap", True)):
            found.add((row + down) % rows * cols + (col + right) % cols)
    return found


class Pairs:
    """The pairs of one trial. `matched[agent]` lists the indexes of those who have a partner, pair by pair."""

    def __init__(self, scenario, clock):
        self.scenario = scenario
        self.matched = {agent: self._draw(agent, clock) for agent, table in scenario.agents.items() if "match" in table}

    def takes_part(self, member):
        """`member` may be None, which owns the scenario's own states."""
        return member is None or member.agent not in self.matched or member.index in self.matched[member.agent]

    def partner(self, member):
        if not self.takes_part(member):
            raise Stop(f"{member} has no partner")
        matched = self.matched[member.agent]
        place = matched.index(member.index)
        return self.scenario.members(member.agent, member.after)[matched[place - 1 if place % 2 else place + 1]]

    def role(self, member):
        if not self.takes_part(member):
            return NOTHING
        return self.scenario.roles(member.agent)[self.matched[member.agent].index(member.index) % 2]

    def listed(self, agent, name, after):
        """Returns `AGENT.matched`, or `AGENT.ROLE`."""
        members = [self.scenario.members(agent, after)[index] for index in self.matched[agent]]
        return members if name == "matched" else members[self.scenario.roles(agent).index(name) :: 2]

    def _draw(self, agent, clock):
        s, key = self.scenario, draws.key_of(clock, ("match", agent), ())
        stated, members = s.agents[agent]["match"]["pairs"], s.members(agent)
        wanted = 2 * (len(members) // 2 if stated == "all" else int(s.constant(stated)))
        if "network" not in s.agents[agent]:
            return [member.index for member in draws.sample(key, members, wanted)]
        matched = []
        for member in draws.shuffle(key, members):
            free = [other.index for other in neighbours_of(member, s) if other.index not in matched]
            if free and member.index not in matched and len(matched) < wanted:
                matched += [member.index, draws.choice(draws.neighbour_key(key, member.index), free)]
        return matched
