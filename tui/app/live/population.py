"""The population that a view colours: what each member holds, and who is matched with whom."""

import ast
from math import ceil, prod, sqrt
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from coordtui.engine import Agent, Cell, Run, ScenarioError
from coordtui.engine.expressions import parse
from coordtui.engine.running import shown
from coordtui.engine.scenario import Members, dependencies_of, lattice_shape, member_values, own_states

from . import values
from .moments import at_one_moment, shows_choice
from .values import Values

MOST_EVALUATED = 5000
"""An expression is plain Python, so for more members than this it is evaluated on an even sample."""


class Population:
    """The members of one agent, as `[view] members` colours them."""

    def __init__(self, cell: Cell, members: Members) -> None:
        self.members, self.agent = members, cell.scenario.agents[members.of]
        self.lattice = lattice_shape(self.agent)
        self._direct = not members.where and members.by in (*self.agent.parts, *own_states(self.agent))
        excess = 1.0 if self._direct else self.agent.members / MOST_EVALUATED
        self.stride = ceil(sqrt(excess) if self.lattice else excess)
        """One member in so many is read, or on a lattice one in so many rows and columns."""
        self._expression = member_values(members, self.agent, self.stride)
        reads = dependencies_of(parse(self._expression, ()).tree, cell.scenario)
        compared = reads.before & reads.after
        self._read = [each for each in cell.scenario.variables if each.name in reads.names - compared]
        written = [node.value for node in ast.walk(parse(members.by, ()).tree) if isinstance(node, ast.Constant)]
        declared = [word for domain in cell.scenario.domains if domain.words for word in domain.values]
        self._known = [word for word in dict.fromkeys([*written, *declared]) if isinstance(word, str)]

    def values(self, run: Run, after: bool = False) -> Values:
        """Returns each member's value. In a sample, a member that was not read has that of the last one that was."""
        agent, by, before = self.agent, self.members.by, shows_choice(run, after)
        if not self._direct:
            with at_one_moment(run, self._read, before):
                return self._evaluated(run)
        if by in agent.parts:
            return self._actions(run)
        variable = agent.variables[by]
        positions = run.position(variable, before=before)
        return (values.of_arrays if variable.shape else values.of_variable)(variable, positions)

    def _actions(self, run: Run) -> Values:
        parts, by = self.agent.parts, self.members.by
        later = list(parts.values())[list(parts).index(by) + 1 :]
        positions = run.actions(self.agent) // prod(domain.size for domain in later) % parts[by].size
        found = Values(positions, lambda code: shown(parts[by][code]))
        return found if run.steps_taken else found.only(np.array(False))

    def _evaluated(self, run: Run) -> Values:
        try:
            found: dict[int, Any] = dict(run.evaluate(self._expression, ("view", "members", "by")))
        except ScenarioError:
            if run.step_number >= 0:  # before a trial's first step, some things have no value yet
                raise
            found = {}
        (rows, cols), stride = self.lattice or (1, self.agent.members), self.stride
        read = [found.get(row * cols + col) for row in range(0, rows, stride) for col in range(0, cols, stride)]
        sample = values.of_items(read, self._known)
        spread = sample.codes.reshape(-1, ceil(cols / stride))[np.arange(rows) // stride][:, np.arange(cols) // stride]
        return evolve(sample, codes=spread.ravel())


def pairs_of(run: Run, agent: Agent) -> NDArray[np.int64]:
    """Returns `[pair, 2]`: the members that are matched in this trial. The one in the first role comes first."""
    if not agent.match or run.trial < 0:
        return np.empty((0, 2), np.int64)
    partners, matched = run.position(agent.variables["partner"]), np.flatnonzero(run.taking_part(agent))
    if agent.match.roles:
        firsts = matched[run.position(agent.variables["role"])[matched] == 0]
    else:
        firsts = matched[matched < partners[matched]]
    return np.column_stack([firsts, partners[firsts]])


def edges_of(run: Run, agent: Agent) -> NDArray[np.int64]:
    """Returns `[edge, 2]`: each edge of a population's network once, with the lower index first."""
    network = run.adjacency(agent)
    ends = np.column_stack([np.repeat(np.arange(agent.members), np.diff(network.first)), network.neighbours])
    return np.asarray(ends[ends[:, 0] < ends[:, 1]])
