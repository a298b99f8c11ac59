"""R statements, which may depend on the next state and the observation."""

from collections import defaultdict
from math import prod

import numpy as np

from coordtui.engine import Floats

from .entries import TableEntry, read_entry
from .header import Header
from .statements import FormatError, Statement

BLOCK = 1_000_000  # numbers held at once: R(ja, s, s2, jo) in full can be thousands of times the size of the model
MAX_OUTCOMES = 20_000_000


class Rewards:
    """The later statement wins, cell by cell. MADP's different reading is followed alongside, to warn of it."""

    def __init__(self, header: Header, transition: Floats, observation: Floats) -> None:
        """`transition` and `observation` are the arrays that are still being filled as the file is read."""
        self.actions, self.states, self.observations = header.actions, header.states, header.observations
        self.transition = transition
        self.observation = observation
        shape = self.actions.shape + self.states.shape
        self.plain = np.zeros(shape)
        self.plain_lines = np.zeros(shape, dtype=np.int64)
        self.last_lines = np.zeros(shape, dtype=np.int64)
        self.as_madp = np.zeros(shape)
        self.detailed: dict[int, list[tuple[int, TableEntry]]] = defaultdict(list)
        self.joint_indices = np.arange(self.actions.size).reshape(self.actions.shape)

    def add(self, statement: Statement) -> None:
        entry = read_entry(statement, (self.actions, self.states, self.states, self.observations))
        ja, s, s2, _ = entry.selectors
        self.last_lines[ja + s] = statement.line
        if s2 == self.states.every and not self._needs_observation(entry):
            self.plain[ja + s] = self.as_madp[ja + s] = entry.values
            self.plain_lines[ja + s] = statement.line
            return
        for index in np.ravel(self.joint_indices[ja]).tolist():
            self.detailed[index].append((statement.line, entry))
        self._add_as_madp(entry)

    def _needs_observation(self, entry: TableEntry) -> bool:
        return entry.selectors[3] != self.observations.every or not isinstance(entry.values, float)

    def _add_as_madp(self, entry: TableEntry) -> None:
        """Adds the reward times its probability, by T and O as read so far."""
        ja, s, s2, jo = entry.selectors
        if not self._needs_observation(entry):
            self.as_madp[ja + s] += entry.values * self.transition[ja + s + s2]
            return
        paid = np.zeros(self.states.shape + self.observations.shape)
        paid[s2 + jo] = entry.values
        on_arrival = (self.observation[ja] * paid).sum(axis=tuple(range(-len(jo), 0)))
        self.as_madp[ja + s] += (self.transition[ja] @ on_arrival[..., None])[(..., *s, 0)]

    def table(self, transition: Floats, observation: Floats) -> Floats:
        """R(ja, s), given the finished T and O."""
        size = self.states.size
        reward = self.plain.reshape(-1, size).copy()
        for ja, entries in self.detailed.items():
            by_observation = any(self._needs_observation(entry) for _, entry in entries)
            weights = observation[ja] if by_observation else np.ones((size, 1))
            height = max(1, BLOCK // weights.size)
            for first in range(0, size, height):
                block = slice(first, first + height)
                paid = self._paid(ja, block, by_observation)
                reward[ja, block] = np.einsum("st,to,sto->s", transition[ja, block], weights, paid)
        return reward

    def by_outcome(self, transition: Floats, observation: Floats, mean: Floats) -> Floats | None:
        """R(ja, s, s2, jo), with an axis of length 1 wherever it makes no difference.

        None if every outcome that can happen pays its `mean`. Raises `FormatError` if the table would be too large.
        """
        size = self.states.size
        entries = [(line, entry) for its in self.detailed.values() for line, entry in its]
        by_observation = any(self._needs_observation(entry) for _, entry in entries)
        shape = (self.actions.size, size, size, self.observations.size if by_observation else 1)
        if not entries:
            return None
        if by_observation and prod(shape) > MAX_OUTCOMES:
            cause = f"rewards by observation would take over {MAX_OUTCOMES:,} numbers, so a step pays their mean"
            raise FormatError(max(line for line, _ in entries), cause)
        paid, varies = np.empty(shape), False
        for ja in range(self.actions.size):
            paid[ja] = self._paid(ja, slice(0, size), by_observation)
            possible = (transition[ja] > 0)[..., None] & (observation[ja] > 0 if by_observation else True)
            varies |= bool((possible & ~np.isclose(paid[ja], mean[ja, :, None, None], rtol=1e-12, atol=0)).any())
        for axis in range(paid.ndim):
            first = paid.take([0], axis)
            paid = first if (paid == first).all() else paid
        return paid if varies else None

    def _paid(self, ja: int, block: slice, by_observation: bool) -> Floats:
        """R(ja, s, s2, jo) for a block of states s."""
        size = self.states.size
        plain, plain_lines = (array.reshape(-1, size)[ja, block] for array in (self.plain, self.plain_lines))
        paid: Floats = np.repeat(plain, size * (self.observations.size if by_observation else 1))
        paid = paid.reshape(len(plain), size, *(self.observations.shape if by_observation else ()))
        for line, entry in self.detailed.get(ja, ()):
            _, (s,), s2, jo = entry.selectors
            cells = s2 + jo if by_observation else s2
            if isinstance(s, slice):
                paid[(plain_lines < line, *cells)] = entry.values
            elif 0 <= (row := s - block.start) < len(plain) and plain_lines[row] < line:
                paid[(row, *cells)] = entry.values
        return paid.reshape(len(plain), size, -1)

    def difference_from_madp(self, reward: Floats) -> tuple[int, str] | None:
        """Returns the line and wording of a warning, if MADP would read other rewards."""
        as_madp = self.as_madp.reshape(reward.shape)
        # MADP's sums use rows that are not yet renormalised, which is no difference of meaning.
        differing = np.flatnonzero(~np.isclose(as_madp, reward, rtol=1e-5, atol=1e-9 * abs(reward).max() + 1e-12))
        if not len(differing):
            return None
        ja, s = divmod(int(differing[0]), self.states.size)
        return int(self.last_lines.flat[differing[0]]), (
            f'"R: {self.actions.name(ja)} : {self.states.name(s)}" is {reward[ja, s]:g} here and {as_madp[ja, s]:g} '
            "in the MADP Toolbox, which adds rewards that name a next state or an observation where this reader "
            f"overrides them. Rewards that differ: {len(differing)}"
        )
