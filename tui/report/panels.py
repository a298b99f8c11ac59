"""Sorts the cells and metrics of a figure into panels, and each panel into series."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from attrs import evolve, frozen

from coordtui.engine import CellResult
from coordtui.engine.evidence import Figure, family, listed, select, unknown_metric

MOST_SERIES = 8
MOST_PANELS = 24
MOST_ACROSS = 5
LONGEST_VALUE = 24
GRID_LABEL = re.compile(r"([0-9]{1,3})\.([0-9]{1,3})")


@frozen(eq=False)
class Line:
    """One metric of one cell."""

    cell: CellResult
    metric: str
    factors: dict[str, Any]

    def name(self, factors: Iterable[str]) -> str:
        values = ((key, self.factors.get(key)) for key in factors)
        bare = ("condition", "metric", "label")
        return ", ".join(f"{value}" if key in bare else f"{key}={value}" for key, value in values if value is not None)


@frozen
class Panel:
    row: str
    column: str
    series: dict[str, list[Line]]

    @property
    def lines(self) -> list[Line]:
        return [line for lines in self.series.values() for line in lines]


def abbreviations(cells: Sequence[CellResult]) -> dict[str, str]:
    """Returns a short name for each swept value that is too long for a legend, such as a table of payoffs."""
    values = dict.fromkeys(str(value) for cell in cells for value in cell.settings.values())
    return {value: f"#{i}" for i, value in enumerate((value for value in values if len(value) > LONGEST_VALUE), 1)}


def lines_of(figure: Figure, cells: Sequence[CellResult]) -> list[Line]:
    lines, short = [], abbreviations(cells)
    for cell in select(cells, figure.condition, figure.where, (), figure.phase):
        settings = {key: short.get(str(value), value) for key, value in cell.settings.items()}
        for name in listed(figure.metric):
            for metric in family(name, cell.metrics):
                label = metric[len(name) + 1 :] or None
                factors = {**settings, "condition": cell.condition, "metric": name, "label": label}
                lines.append(Line(cell, metric, factors))
    if not lines:
        raise unknown_metric(listed(figure.metric)[0], cells[0].metrics, ())
    return lines


def arrange(figure: Figure, cells: Sequence[CellResult]) -> list[Panel]:
    """Returns a figure's panels, row by row."""
    lines = lines_of(figure, cells)
    telling = _telling(lines, [*figure.rows, *figure.columns, *listed(figure.along)])
    panels: dict[tuple[str, str], Panel] = {}
    for line in lines:
        place = line.name(figure.rows), line.name(figure.columns)
        panels.setdefault(place, Panel(*place, {})).series.setdefault(line.name(telling), []).append(line)
    rows = list(dict.fromkeys(row for row, _ in panels))
    return sorted(panels.values(), key=lambda panel: rows.index(panel.row))


def usual_figures(cells: Sequence[CellResult]) -> dict[str, Figure]:
    """Returns the figures for a scenario that asks for none: each metric over trials, and at the end."""
    figures = {}
    for metric in dict.fromkeys(name.partition(".")[0] for cell in cells for name in cell.metrics):
        figure = Figure(metric=metric, caption=f"{metric}, over trials.")
        lines = lines_of(figure, cells)
        if any(GRID_LABEL.fullmatch(line.factors["label"] or "") for line in lines):
            figures[metric] = _faceted(evolve(figure, kind="grid", caption=f"{metric}, at the end."), lines)
        elif not _constant(lines):
            figures[metric] = _faceted(figure, lines)
            if len(cells) > 1:
                final = evolve(figure, kind="final", caption=f"{metric}, at the end.", along=_numeric(lines))
                figures[f"{metric}-final"] = _faceted(final, lines)
    return figures


def _constant(lines: list[Line]) -> bool:
    """Returns whether every curve stays at one value, as `steps` does in a one-step game."""
    first = lines[0].cell.final(lines[0].metric)[0]
    return all((line.cell.curves(line.metric) == first).all() for line in lines)


def _faceted(figure: Figure, lines: list[Line]) -> Figure:
    """Moves factors from the legend to panels, until the rest can be told apart by colour."""
    columns: list[str] = []
    most = MOST_SERIES * (2 if figure.kind == "final" and not figure.along else 1)
    while True:
        telling = _telling(lines, [*columns, *listed(figure.along)])
        if figure.kind == "grid":
            return evolve(figure, columns=[key for key in telling if key != "label"])
        if len(telling) < 2 or len({line.name(telling) for line in lines}) <= most:
            return evolve(figure, columns=columns)
        columns.append(telling[0])


def _numeric(lines: list[Line]) -> str | None:
    """Returns the swept number with the most values, if it has enough to make an axis."""
    keys = [key for key in _telling(lines, []) if all(type(line.factors.get(key)) in (int, float) for line in lines)]
    counts = {key: len({line.factors[key] for line in lines}) for key in keys}
    return max(counts, key=lambda key: counts[key]) if max(counts.values(), default=0) > 2 else None


def _telling(lines: list[Line], fixed: list[str]) -> list[str]:
    """Returns the factors that differ between lines which agree on `fixed`."""

    def kinds(factors: list[str]) -> int:
        return len({line.name(factors) for line in lines})

    factors = dict.fromkeys(key for line in lines for key in line.factors)
    telling = [key for key in factors if kinds([*fixed, key]) > kinds(fixed)]
    chief = [key for key in telling if not key.startswith("experiment.")]  # trials often just follow the size
    return chief if kinds([*fixed, *chief]) == kinds([*fixed, *telling]) else telling
