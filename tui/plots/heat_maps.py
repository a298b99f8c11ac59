"""A two-way sweep as a grid of final values."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from attrs import frozen

from coordtui.engine import CellResult, Floats
from coordtui.engine.results import place

from .estimates import final_estimate

_ROUNDING = 0.03
"""By how much the ratios of a logarithmic sweep may differ, since its values may be written to few figures."""


@frozen
class SweptAxis:
    key: str
    values: list[Any]
    """Numbers ascend. Other values are in the order of the sweep."""

    @classmethod
    def of(cls, key: str, values: Sequence[Any]) -> "SweptAxis":
        axis = cls(key, list({repr(value): value for value in values}.values()))
        return cls(key, sorted(axis.values)) if axis.numeric else axis

    @property
    def numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    @property
    def logarithmic(self) -> bool:
        """Whether each value is the same multiple of the one before, and not also the same distance from it."""
        if not self.numeric or len(self.values) < 3 or self.values[0] <= 0:
            return False
        ratios, gaps = np.diff(np.log(np.array(self.values, float))), np.diff(self.values)
        return bool(np.allclose(ratios, ratios.mean(), _ROUNDING) and not np.allclose(gaps, gaps.mean(), _ROUNDING, 0))

    def position(self, value: Any) -> int:
        return [repr(each) for each in self.values].index(repr(value))


@frozen(eq=False)
class HeatMap:
    x: SweptAxis
    y: SweptAxis
    values: Floats
    """`[y, x]`, and NaN where there is no cell or no value."""
    cells: list[CellResult]
    """They have the same condition and phase."""


def two_way(cells: Sequence[CellResult]) -> tuple[str, str] | None:
    """Returns the two swept keys that span the largest grid among these cells, or None if no two span one.

    Keys that move together, as in a random sample, span none.
    """

    def count(*keys: str) -> int:
        return len({repr([cell.swept[key] for key in keys]) for cell in cells if set(keys) <= set(cell.swept)})

    keys = [key for key in dict.fromkeys(key for cell in cells for key in cell.swept) if count(key) > 1]
    grids = [(x, y) for x, y in combinations(keys, 2) if count(x, y) > count(x) * count(y) / 2]
    return max(grids, key=lambda pair: count(*pair), default=None)


def heat_map(cells: Sequence[CellResult], metric: str, x: str, y: str, statistic: str = "mean") -> HeatMap:
    """Returns the grid of some cells that differ in the swept keys `x` and `y`."""
    across, up = (SweptAxis.of(key, [cell.settings[key] for cell in cells]) for key in (x, y))
    values = np.full((len(up.values), len(across.values)), np.nan)
    for cell in (cell for cell in cells if cell.runs):
        at = up.position(cell.settings[y]), across.position(cell.settings[x])
        values[at] = final_estimate(cell, metric, statistic)[0]
    return HeatMap(across, up, values, list(cells))


def grids(cells: Sequence[CellResult], x: str, y: str) -> list[list[CellResult]]:
    """Returns the cells of each heat map: those that sweep `x` and `y`, by condition, phase and the other keys."""
    swept = [cell for cell in cells if x in cell.settings and y in cell.settings]
    groups: dict[str, list[CellResult]] = {}
    for condition in dict.fromkeys(cell.condition for cell in swept):
        peers = [cell for cell in swept if cell.condition == condition]
        others = [key for key in peers[0].settings if not _follows(peers, key, x, y)]
        for cell in peers:
            groups.setdefault(place(condition, {key: cell.settings.get(key) for key in others}), []).append(cell)
    return [group for group in groups.values() if len(group) > 1]


def _follows(cells: Sequence[CellResult], key: str, x: str, y: str) -> bool:
    """Returns whether a key's value is settled by those of `x` and `y`."""
    points = [(repr(cell.settings[x]), repr(cell.settings[y]), repr(cell.settings.get(key))) for cell in cells]
    return len(set(points)) == len({point[:2] for point in points})
