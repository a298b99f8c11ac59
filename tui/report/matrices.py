"""Draws the figures whose values are colours: a grid of members, a heat map of a sweep, and a cross-play matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure as Sheet
from matplotlib.ticker import MaxNLocator

from coordtui.engine import CellResult, Floats, ScenarioError
from coordtui.engine.evidence import Figure, listed
from coordtui.tui.plots.cross_play import cross_play
from coordtui.tui.plots.heat_maps import SweptAxis, heat_map

from .marks import grid_of
from .markup import number
from .panels import Panel

COLOURS = "cividis"
MOST_NUMBERED = 6
"""A heat map with no more squares than this across its sheet has its values written in them."""
MOST_TICKS = 10


def grids(sheet: Sheet, axes: list[Axes], panels: list[Panel], figure: Figure, label: str) -> None:
    found = [grid_of(panel, figure) for panel in panels]
    everything = [0, *np.concatenate([grid.ravel() for grid in found])]
    scale = Normalize(np.nanmin(everything), np.nanmax(everything))
    for ax, grid in zip(axes, found, strict=True):
        edges = "white" if max(grid.shape) <= 20 else "face"
        ax.pcolormesh(grid, cmap=COLOURS, norm=scale, edgecolors=edges, linewidth=0.3)
        ax.set(aspect="equal", xticks=[], yticks=[], ylim=(len(grid), 0))
        ax.spines[:].set_visible(False)
    _colour_bar(sheet, axes, scale, label)


def heat_maps(
    sheet: Sheet, axes: list[Axes], panels: list[Panel], figure: Figure, label: str, short: dict[str, str]
) -> None:
    """`short` has the abbreviations of long swept values."""
    x, y = listed(figure.along)
    found = [heat_map([line.cell for line in p.lines], p.lines[0].metric, x, y, figure.statistic) for p in panels]
    scale = _scale([each.values for each in found], figure.log)
    for ax, each in zip(axes, found, strict=True):
        rows, columns = each.values.shape
        across, up = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
        ax.pcolormesh(across, up, each.values, cmap=COLOURS, norm=scale, edgecolors="face")
        most = MOST_TICKS if len(axes) < 3 else MOST_TICKS // 2
        _swept(ax.xaxis, each.x, short, most)
        _swept(ax.yaxis, each.y, short, most)
        if sum(len(text.get_text()) + 1 for text in ax.get_xticklabels()) > 40 / min(len(axes), 3):
            for text in ax.get_xticklabels():
                text.set(rotation=45, ha="right", rotation_mode="anchor")
        ax.spines[:].set_visible(False)
        if max(rows, columns) <= (MOST_NUMBERED if len(axes) < 3 else MOST_NUMBERED // 2):
            _write_values(ax, each.values, scale)
    _colour_bar(sheet, axes, scale, label)


def cross_plays(
    sheet: Sheet, axes: list[Axes], panels: list[Panel], figure: Figure, label: str, cells: Sequence[CellResult]
) -> str:
    """Draws the matrices, with diagonals from among `cells`. Returns a sentence that says where those came from."""
    found = [cross_play(panel.lines[0].cell, panel.lines[0].metric, cells) for panel in panels]
    scale = _scale([each.values for each in found], figure.log)
    for ax, each in zip(axes, found, strict=True):
        ax.imshow(each.values, cmap=COLOURS, norm=scale, interpolation="none")
        ax.set_xlabel(f"run of {', '.join(each.partners) or 'the partners'}")
        ax.set_ylabel("\n".join(filter(None, [ax.get_ylabel(), "run of the rest"])))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(6 if len(axes) < 3 else 3, integer=True, steps=(1, 2, 5, 10)))
        ax.spines[:].set_visible(False)
    _colour_bar(sheet, axes, scale, label)
    if phases := dict.fromkeys(f'"{each.self_play.phase}"' for each in found if each.self_play):
        return f"The diagonal is self-play, in the phase {' or '.join(phases)}."
    return "The diagonal is empty, since no phase gives the same test with a run's own partners."


def _scale(matrices: list[Floats], log: bool) -> Normalize:
    """Returns one scale of colours for all the panels."""
    values = np.concatenate([matrix[np.isfinite(matrix)] for matrix in matrices])
    if not len(values):
        raise ScenarioError((), "no run has a value for it.")
    if log and values.min() <= 0:
        raise ScenarioError((), "its scale is logarithmic, and not all of its values are above 0.")
    return (LogNorm if log else Normalize)(values.min(), values.max())


def _colour_bar(sheet: Sheet, axes: list[Axes], scale: Normalize, label: str) -> None:
    sheet.colorbar(ScalarMappable(scale, COLOURS), ax=axes, label=label, shrink=0.7, aspect=14, pad=0.02)


def _swept(axis: Axis, swept: SweptAxis, short: dict[str, str], most: int) -> None:
    """Labels an axis on which each swept value has a square of the same size."""
    places = range(0, len(swept.values), -(-len(swept.values) // most) if swept.numeric else 1)
    axis.set_ticks(places, [_tick(swept.values[place], short) for place in places])
    axis.set_tick_params(length=0)
    name = f"{swept.key} (logarithmic)" if swept.logarithmic else swept.key
    axis.set_label_text("\n".join(filter(None, [axis.get_label_text(), name])))


def _tick(value: Any, short: dict[str, str]) -> str:
    return f"{value:.4g}".replace("-", "−") if type(value) is float else short.get(str(value), str(value))


def _write_values(ax: Axes, values: Floats, scale: Normalize) -> None:
    for (row, column), value in np.ndenumerate(values):
        if np.isfinite(value):
            colour = "black" if scale(value) > 0.55 else "white"
            ax.text(column, row, number(value), ha="center", va="center", color=colour, fontsize=7)
