"""Draws figures that can go into a paper as they are."""

import io
import warnings
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from attrs import Factory, define, frozen
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Sheet
from matplotlib.ticker import LogLocator, NullFormatter

from coordtui.engine import CellResult
from coordtui.engine.evidence import Figure, listed
from coordtui.tui.optima import Optima
from coordtui.tui.plots.styles import CURVE_STYLES

from . import marks, matrices
from .panels import MOST_ACROSS, MOST_PANELS, MOST_SERIES, Panel, abbreviations, arrange, completed

SHADES = ("0.15", "0.45", "0.65", "0.8")
"""The greys of the optima in one panel."""
SHARED = {"color": "0.25", "dashes": (), "marker": "o"}
"""The look of the phases that all the branches in a panel share."""
PNG_DPI = 200
STYLE: Any = {
    "font.size": 8.5,
    "axes.titlesize": 8,
    "figure.labelsize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",  # text stays text, which a drawing program can edit
    "svg.hashsalt": "coordtui",
}
HOW_TO_READ = {
    "curves": "Lines are {}s over runs, and bands their 95% intervals.",
    "final": "Markers are {}s over runs, and bars their 95% intervals.",
    "trace": "Lines are {}s over runs, and bands their 95% intervals.",
    "grid": "Colours are {}s over runs.",
    "heat-map": "Colours are {}s over runs.",
    "cross-play": "Each square is one pair of runs.",
}
COLOURED = ("grid", "heat-map", "cross-play")
"""The kinds of figure whose values are colours."""


@frozen
class Drawing:
    svg: bytes
    pdf: bytes
    png: bytes
    inches: float
    caption: str


@define
class Artist:
    """Draws the figures of one page, on which a series keeps its colour."""

    reference: Optima = Factory(Optima)
    _slots: dict[str, int] = Factory(dict)

    def draw(self, figure: Figure, cells: Sequence[CellResult]) -> Drawing:
        figure = completed(figure, cells)
        panels = arrange(figure, cells)
        notes = [figure.caption, HOW_TO_READ[figure.kind].format(figure.statistic.replace("iqm", "interquartile mean"))]
        notes += [f"{short} is {value}." for value, short in abbreviations(cells).items()]
        if len(panels) > MOST_PANELS:
            notes.append(f"These are the first {MOST_PANELS} of {len(panels):,} panels.")
        if figure.kind == "curves":
            notes += _notes_on_curves(figure, panels)
        if _sideways(figure):
            notes.append(f"Small dots are runs, at most {marks.MOST_DOTS} of each cell.")
        with mpl.rc_context(STYLE), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as of a letter that the font lacks
            sheet, note = self._sheet(figure, panels[:MOST_PANELS], cells)
            svg, pdf, png = io.BytesIO(), io.BytesIO(), io.BytesIO()
            sheet.savefig(svg, format="svg", metadata={"Date": None})
            sheet.set_layout_engine("none")  # laying out is most of the cost, and it is done
            sheet.savefig(pdf, format="pdf", metadata={"CreationDate": None})
            sheet.savefig(png, format="png", dpi=PNG_DPI)
        caption = " ".join(filter(None, [*notes, note]))
        return Drawing(svg.getvalue(), pdf.getvalue(), png.getvalue(), sheet.get_figwidth(), caption)

    def _sheet(self, figure: Figure, panels: list[Panel], cells: Sequence[CellResult]) -> tuple[Sheet, str]:
        """Returns the drawn sheet, and what its caption must add."""
        sheet, axes = _blank(figure, panels)
        label, note = figure.label or ", ".join(listed(figure.metric)), ""
        if figure.kind == "grid":
            matrices.grids(sheet, axes, panels, figure, label)
        elif figure.kind == "heat-map":
            matrices.heat_maps(sheet, axes, panels, figure, label, abbreviations(cells))
        elif figure.kind == "cross-play":
            note = matrices.cross_plays(sheet, axes, panels, figure, label, cells)
        else:
            self._series(sheet, axes, panels, figure, label)
        return sheet, note

    def _series(self, sheet: Sheet, axes: list[Axes], panels: list[Panel], figure: Figure, label: str) -> None:
        """Draws a figure whose series are told apart by a legend."""
        names = list(dict.fromkeys(name for panel in panels for name in panel.series))
        if figure.kind == "curves" and len(names) > 1:
            styles = {"": SHARED} | self._styles([name for name in names if name])
        else:
            styles = self._styles(names)
        legend: marks.Legend = {}
        references: marks.Legend = {}
        ticks = 6 if len(axes) == 1 else 3
        for ax, panel in zip(axes, panels, strict=True):
            extents: marks.Extents = {}
            if figure.kind == "curves":
                drawn, extents = marks.curves(ax, panel, styles, figure, ticks)
                legend |= drawn
            elif figure.kind == "trace":
                legend |= marks.traces(ax, panel, styles, ticks)
            elif figure.along:
                legend |= marks.along(ax, panel, styles, figure)
            else:
                marks.dots(ax, panel, styles, figure)
            _scale(ax, "x" if _sideways(figure) else "y", figure.log)
            references |= self._references(ax, panel, _sideways(figure), extents)
        if len(legend) > 2 * MOST_SERIES:  # the shades between can be guessed
            named = list(legend.items())
            legend = dict(named[round(i)] for i in np.linspace(0, len(named) - 1, MOST_SERIES))
        if len(references) > len(SHADES):  # the values can be read off the panels
            references = {text.partition(" (")[0].rpartition(" ")[0]: rule for text, rule in references.items()}
        legend |= references
        below, beside = (label, "") if _sideways(figure) else (_axis_label(figure, panels), label)
        if len(axes) == 1:
            axes[0].set(xlabel=below, ylabel=beside)
        else:
            sheet.supxlabel(below)
            sheet.supylabel(beside)
        legend.pop("", None)
        if legend:
            across = int(sheet.get_figwidth() // (0.5 + 0.065 * max(map(len, legend)))) or 1
            across = -(-len(legend) // -(-len(legend) // across))
            sheet.legend(legend.values(), legend, loc="outside upper center", ncols=across, columnspacing=1.2)

    def _styles(self, names: list[str]) -> marks.Styles:
        if len(names) > MOST_SERIES:  # a long sweep, whose values have an order
            shades = mpl.colormaps["viridis"](np.linspace(0, 0.9, len(names)))
            dashes = [style.dashes for style in CURVE_STYLES[: 4 if len(names) <= 2 * MOST_SERIES else 1]]
            shaded = zip(names, shades, cycle(dashes), strict=False)
            return {name: {"color": shade, "dashes": dash, "marker": "o"} for name, shade, dash in shaded}
        slots: dict[str, int] = {}
        for name in sorted(names, key=lambda name: name not in self._slots):
            free = [slot for slot in range(MOST_SERIES) if slot not in slots.values()]
            slots[name] = self._slots[name] if self._slots.get(name) in free else free[0]
        self._slots = slots | self._slots
        looks = [{"color": each.colour, "dashes": each.dashes, "marker": each.marker} for each in CURVE_STYLES]
        return {name: looks[slots[name]] for name in names}

    def _references(self, ax: Axes, panel: Panel, sideways: bool, extents: marks.Extents) -> marks.Legend:
        """A line is drawn for each value, in the phases that have it, and says whose it is unless it is everyone's."""
        owners: dict[str, list[CellResult]] = {}
        values: dict[str, float] = {}
        cells = [line.cell for line in panel.lines if line.metric == "return"]
        spans = {cell: extents.get(cell.phase, (0, 1)) for cell in cells}
        for cell in cells:
            if found := self.reference(cell):
                text = f"{found.label} {found.value:.4g}"
                values[text] = found.value
                owners.setdefault(text, []).append(cell)
        legend: marks.Legend = {}
        if len(values) > len(SHADES):  # they could not be told apart
            return legend
        for text, shade in zip(values, SHADES, strict=False):
            for first, last in sorted({spans[cell] for cell in owners[text]}):
                draw = ax.axvline if sideways else ax.axhline
                rule = draw(values[text], first, last, color=shade, linewidth=0.8, dashes=(6, 3))
            shared = {spans[cell] for cell in cells if cell not in owners[text]}
            labels = [cell.label for cell in owners[text] if spans[cell] in shared]
            whose = ", ".join(labels if len(labels) <= 3 else [*labels[:3], "…"])
            legend[f"{text} ({whose})" if labels else text] = rule
        return legend


def _axis_label(figure: Figure, panels: list[Panel]) -> str:
    if figure.kind == "final":
        return str(figure.along)
    if figure.kind == "trace":
        return "step of the trial"
    unit = "step" if figure.along == "steps" else "trial"
    return f"{unit} of the phase" if any(len(panel.branch) > 1 for panel in panels) else unit


def _notes_on_curves(figure: Figure, panels: list[Panel]) -> list[str]:
    notes = []
    if any(len(panel.branch) > 1 for panel in panels):
        notes.append("Dotted upright lines part the phases. Each is counted afresh, up to its length at its right end,")
        notes.append("and a short one is stretched.")
    if any("" in panel.series and len(panel.series) > 1 for panel in panels):
        notes.append("What the branches share is dark grey.")
    if figure.smooth > 1:
        notes.append(
            f"Each run is first smoothed by a centred moving mean of {figure.smooth:,} {figure.along or 'trials'},"
        )
        notes.append("which narrows towards the ends of its phase or run.")
    if any(line.cell.experiment.until for panel in panels for line in panel.lines):
        notes.append("A run that has ended keeps its last value, and the curves stop with the longest run.")
    if figure.along == "steps":
        notes.append("A curve goes only as far as every run that played all its trials.")
    return notes


def _sideways(figure: Figure) -> bool:
    return figure.kind == "final" and not figure.along


def _blank(figure: Figure, panels: list[Panel]) -> tuple[Sheet, list[Axes]]:
    """A sheet no wider than a page of text, with titled axes for each panel."""
    rows = list(dict.fromkeys(panel.row for panel in panels))
    columns = list(dict.fromkeys((panel.column, panel.branch) for panel in panels))
    labelled = figure.kind in ("heat-map", "cross-play")
    if figure.rows:
        down, across = len(rows), len(columns)
        places = [(rows.index(panel.row), columns.index((panel.column, panel.branch))) for panel in panels]
    else:
        phased = any(len(panel.branch) > 1 for panel in panels)
        down = -(-len(panels) // (2 if phased else 3 if labelled else MOST_ACROSS))  # these need more room
        across = -(-len(panels) // down)
        places = [divmod(i, across) for i in range(len(panels))]
    width = 7.2 if across > 1 else 3.4 if figure.kind == "grid" else 4.4 if labelled else 5.4
    height = min(2.7, 0.25 + width / across * (0.9 if down > 1 or figure.kind in COLOURED else 1.1))
    height = 0.1 + 0.3 * max(len(panel.series) for panel in panels) if _sideways(figure) else height
    sheet = Sheet(
        (width, min(0.6 + down * height, 40)), layout="compressed" if figure.kind == "cross-play" else "constrained"
    )
    shared = figure.kind not in COLOURED
    grid: Any = sheet.subplots(down, across, squeeze=False, sharex=_sideways(figure), sharey=shared)
    for row, column in set(np.ndindex(down, across)) - set(places):
        grid[row, column].set_visible(False)
    for panel, (row, column) in zip(panels, places, strict=True):
        if row == 0 or not figure.rows:
            title = panel.column.replace(", ", "\n" if across > (2 if labelled else 3) else ", ")
            grid[row, column].set_title(title)
        if figure.rows and column == 0:
            grid[row, column].set_ylabel(panel.row)
    return sheet, [grid[place] for place in places]


def _scale(ax: Axes, which: str, log: bool) -> None:
    axis = ax.xaxis if which == "x" else ax.yaxis
    if log:
        (ax.set_xscale if which == "x" else ax.set_yscale)("log")
        axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(marks.NUMBER)
    ax.grid(axis="x" if which == "x" else "y", color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
