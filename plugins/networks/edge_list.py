"""A network from a file: which of its nodes is which member."""

import warnings
from math import prod
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Between, Network

from .edge_file import EdgeFile, EdgeFileError, number, read_edge_file

_warned: dict[Path, dict[Any, int]] = {}
"""Python's record of each file's warnings, so that the cells of a sweep do not repeat them."""


@frozen
class EdgeList(Network):
    """The edges in a text file, one on each line. Nodes are numbers or names, and further columns are ignored."""

    file: Path
    first: Annotated[int, Between(0, 1)] | None = None
    """The number of the first member in the file. It is needed only if the file does not show it."""

    def edges(self, shape: tuple[int, ...], seed: int) -> NDArray[np.int32]:
        members, found = prod(shape), read_edge_file(self.file)
        if found.may_have_header and len(found.nodes) != members:
            found = self._without_header(found, members)
        numbers = self._numbers(found)
        indexes = self._by_name(found, members) if numbers is None else self._by_number(found, numbers, members)
        if unnamed := members - len(set(indexes)):
            note = f"the file leaves out {unnamed:,} of the {members:,} members, who therefore have no neighbours."
            warnings.warn_explicit(note, UserWarning, f"<{self.file}>", 0, registry=_warned.setdefault(self.file, {}))
        return np.array(indexes, np.int32)[found.edges]

    def _without_header(self, found: EdgeFile, members: int) -> EdgeFile:
        """Returns the file without its first line, if the count shows that this is a header."""
        (one, line), (other, _), *rest = found.nodes.items()
        if len(rest) != members:
            cause = f'"{one}" and "{other}" may be a header or an edge, since no other line has them.'
            counts = f"There are {len(rest):,} other nodes and {members:,} members."
            advice = "Start a header with #, or move an edge further down."
            raise EdgeFileError(self.file, line, f"{cause} {counts} {advice}")
        return EdgeFile(dict(rest), found.edges[1:] - 2, may_have_header=False)

    def _numbers(self, found: EdgeFile) -> list[int] | None:
        """Returns each node's number, or None if most nodes are names."""
        numbers = [number(name) for name in found.nodes]
        if 2 * numbers.count(None) > len(numbers):
            return None
        whole = []
        for (name, line), value in zip(found.nodes.items(), numbers, strict=True):
            if value is None or value % 1 != 0:
                cause = f'"{name}" is not a whole number, as the other nodes are.'
                raise EdgeFileError(self.file, line, f"{cause} If this line is not an edge, start it with #.")
            whole.append(int(value))
        return whole

    def _by_name(self, found: EdgeFile, members: int) -> list[int]:
        """Returns each node's member, in the order in which the file first names them."""
        spellings: dict[str, str] = {}
        for name, line in found.nodes.items():
            if (other := spellings.setdefault(name.casefold(), name)) != name and len(found.nodes) != members:
                raise EdgeFileError(self.file, line, f'"{name}" is "{other}" on line {found.nodes[other]}. Use one.')
        if len(found.nodes) > members:
            raise self._no_member(found, members, len(found.nodes), members)
        return list(range(len(found.nodes)))

    def _by_number(self, found: EdgeFile, numbers: list[int], members: int) -> list[int]:
        """Returns each node's member. If there is a node for every member, any numbers will do, in their order."""
        distinct = sorted(set(numbers))
        if len(distinct) == members and self.first is None:
            rank = {value: index for index, value in enumerate(distinct)}
            return [rank[value] for value in numbers]
        first = self.first
        if first is None:
            if distinct[0] > 0 and distinct[-1] < members:
                cause = f"it has neither node 0 nor node {members}, so its numbers may start at 0 or at 1."
                counts = f"It has {len(distinct):,} nodes, for {members:,} members."
                raise EdgeFileError(self.file, None, f"{cause} {counts} Correct the count, or give first = 0 or 1.")
            first = 0 if distinct[0] <= 0 else 1
        for position, value in enumerate(numbers):
            if not first <= value < first + members:
                raise self._no_member(found, position, len(distinct), members)
        return [value - first for value in numbers]

    def _no_member(self, found: EdgeFile, position: int, nodes: int, members: int) -> EdgeFileError:
        name, line = list(found.nodes.items())[position]
        cause = f'there is no member for node "{name}": the population has {members:,}, and the file {nodes:,} nodes.'
        return EdgeFileError(self.file, line, f"{cause} Correct the line or the count.")
