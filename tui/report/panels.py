"""Sorts the cells and metrics of a figure into panels, and each panel into series."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from attrs import evolve, frozen

from coordtui.engine import CellResult, Floats, ScenarioError
from coordtui.engine.evidence import Figure, family, listed, select, unknown_metric
from coordtui.tui.plots.cross_play import is_cross_play
from coordtui.tui.plots.heat_maps import grids, two_way
from coordtui.tui.plots.timelines import branches, has_curve, phase_title
from coordtui.tui.plots.traces import is_trace, trace_of

MOST_SERIES = 8
MOST_PANELS = 24
MOST_ACROSS = 5
LONGEST_VALUE = 24
GRID_LABEL = re.compile(r"([0-9]{1,3})\.([0-9]{1,3})")
NEEDS = {
    "trace": 'this kind of figure needs a metric with use = "trace".',
    "heat-map": "a heat map needs a sweep of both of its keys.",
    "cross-play": 'a cross-play matrix needs a phase with from_run = "others".',
}


@frozen(eq=False)
class Line:
    """One metric of one cell."""

    cell: CellResult
    metric: str
    factors: dict[str, Any]
    branch: tuple[str, ...] = ()
    """For a curve, the phases that lie end to end on its axis. Those that lie over one another count as one."""
    stage: int = 0
    """Which of those is its own."""
    trace: Floats | None = None
    """For one stream of a trace: its statistic, and the two ends of its interval, at each step."""

    def name(self, factors: Iterable[str]) -> str:
        values = ((key, self.factors.get(key)) for key in factors)
        bare = ("condition", "metric", "label", "phase") if self.cell.phase else ("condition", "metric", "label")
        return ", ".join(f"{value}" if key in bare else f"{key}={value}" for key, value in values if value is not None)


@frozen
class Panel:
    row: str
    column: str
    series: dict[str, list[Line]]
    branch: tuple[str, ...] = ()
    """Lines of phases have a panel each, unless they are laid over one another."""

    @property
    def lines(self) -> list[Line]:
        return [line for lines in self.series.values() for line in lines]


def abbreviations(cells: Sequence[CellResult]) -> dict[str, str]:
    """Returns a short name for each swept value that is too long for a legend, such as a table of payoffs."""
    values = dict.fromkeys(str(value) for cell in cells for value in cell.settings.values())
    return {value: f"#{i}" for i, value in enumerate((value for value in values if len(value) > LONGEST_VALUE), 1)}


def completed(figure: Figure, cells: Sequence[CellResult]) -> Figure:
    """Returns a figure with the keys of its heat map filled in, or of the kind that suits a metric without curves."""
    chosen = _chosen(figure, cells)
    traced = all(any(is_trace(cell, name) for cell in chosen) for name in listed(figure.metric))
    if figure.kind == "curves" and traced:
        return evolve(figure, kind="trace", along=None, smooth=1)
    if figure.kind == "curves" and not any(map(has_curve, chosen)):
        return evolve(figure, kind="final", along=None, smooth=1)
    if figure.kind == "heat-map" and not figure.along:
        if not (keys := two_way(chosen)):
            raise ScenarioError((), "a heat map needs a sweep of two keys.")
        return evolve(figure, along=list(keys))
    return figure


def lines_of(figure: Figure, cells: Sequence[CellResult]) -> list[Line]:
    """Returns what a figure draws. Raises `ScenarioError` if its cells have nothing of that kind."""
    chosen, short = _chosen(figure, cells), abbreviations(cells)
    lines, titles = [], _phase_labels(chosen)
    for cell, settings, branch in _placed(figure, chosen):
        shortened = {key: short.get(str(value), value) for key, value in settings.items()}
        if cell.phase and "phase" in settings:
            shortened["phase"] = titles[cell.phase]
        stage = branch.index(cell.phase) if cell.phase in branch else 0
        for name in listed(figure.metric):
            line = Line(cell, name, {**shortened, "condition": cell.condition, "metric": name}, branch, stage)
            lines += _streams(line, figure.statistic) if figure.kind == "trace" else _labels(line)
    if not lines:
        raise ScenarioError((), NEEDS[figure.kind])
    return lines


def arrange(figure: Figure, cells: Sequence[CellResult]) -> list[Panel]:
    """Returns a figure's panels, row by row."""
    lines = lines_of(figure, cells)
    telling, columns = _telling(lines, [*figure.panel_keys, *_axes(figure)]), listed(figure.columns)
    if len({line.branch for line in lines}) > 1 and (not telling or [] in (figure.rows, figure.columns)):
        lines, telling = _overlaid(lines), [*telling, "phase"]
    if figure.kind in ("heat-map", "cross-play"):  # which have no legend
        named = dict.fromkeys([*columns, "condition", "phase", *telling])
        telling, columns = [], [key for key in named if key not in listed(figure.rows)]
    panels: dict[tuple[str, str, tuple[str, ...]], Panel] = {}
    for line in lines:
        row, column = line.name(listed(figure.rows)), line.name(columns)
        panel = panels.setdefault((row, column, line.branch), Panel(row, column, {}, line.branch))
        panel.series.setdefault(line.name(telling), []).append(line)
    rows = list(dict.fromkeys(row for row, _, _ in panels))
    return sorted(panels.values(), key=lambda panel: rows.index(panel.row))


def _overlaid(lines: list[Line]) -> list[Line]:
    """Returns the curves of several branches on one axis, with each phase once.

    Their factor "phase" names the phase with which they branched off. It is None in the phases that all share.
    """
    every = list(dict.fromkeys(line.branch for line in lines))
    axis = tuple(" / ".join(dict.fromkeys(filter(None, phases))) for phases in zip_longest(*every))
    sharing = {line.cell.phase: [branch for branch in every if line.cell.phase in branch] for line in lines}
    forks = {}
    for line in lines:
        if (its := sharing[line.cell.phase]) != every and line.branch:
            forks[line.cell.phase] = next(phase for phase in line.branch if sharing.get(phase, its) == its)
    names = _phase_labels([line.cell for line in lines if line.cell.phase in forks.values()])
    once = {(line.cell, line.metric): line for line in lines}.values()
    legend = {phase: names.get(fork, fork) for phase, fork in forks.items()}
    return [evolve(line, branch=axis, factors=line.factors | {"phase": legend.get(line.cell.phase)}) for line in once]


def _phase_labels(cells: list[CellResult]) -> dict[str, str]:
    """Returns what a legend calls each phase: its title, or its name if another of these has the same title."""
    titles = {cell.phase: phase_title(cell) for cell in cells if cell.phase}
    counts = Counter(titles.values())
    return {phase: title if counts[title] == 1 else phase for phase, title in titles.items()}


def usual_figures(cells: Sequence[CellResult], along: str | None = None) -> dict[str, Figure]:
    """Returns the figures for a scenario that asks for none. Its curves go `along` trials or steps."""
    figures = {}
    for metric in dict.fromkeys(name.partition(".")[0] for cell in cells for name in cell.metrics):
        whole = Figure(metric=metric, kind="final")
        measured = _chosen(whole, cells)
        if not _labelled_by_place(metric, measured) and _constant(lines_of(whole, cells)):
            continue
        for conditions, ending in zip(_apart(measured), ("", "-sweep"), strict=False):
            for figure in _figures_of(Figure(metric=metric, condition=conditions), cells, along):
                kind = "" if figure.kind in ("curves", "grid", "trace") else f"-{figure.kind}"
                figures[f"{metric}{ending}{kind}"] = _faceted(figure, lines_of(figure, cells))
    return figures


def _apart(cells: list[CellResult]) -> list[list[str] | None]:
    """Returns the conditions of each set of figures. Those with a two-way sweep would swamp the rest."""
    conditions = list(dict.fromkeys(cell.condition for cell in cells if cell.condition))
    swept = [name for name in conditions if two_way([cell for cell in cells if cell.condition == name])]
    rest = [name for name in conditions if name not in swept]
    return [rest, swept] if swept and rest else [None]


def _figures_of(figure: Figure, cells: Sequence[CellResult], along: str | None) -> Iterator[Figure]:
    """Yields the figures that suit the one metric, and the conditions, which `figure` names."""
    metric = str(figure.metric)
    subject = f"{metric} in {', '.join(listed(figure.condition))}" if figure.condition else metric
    final = evolve(figure, kind="final", caption=f"{subject}, at the end.")
    lines, measured = lines_of(final, cells), _chosen(final, cells)
    if any(is_trace(cell, metric) for cell in measured):
        yield evolve(figure, kind="trace", caption=f"{subject}, along the steps of a trial.")
    elif _labelled_by_place(metric, measured):
        yield evolve(final, kind="grid")
    else:
        counts_trials = metric == "trials_played" and measured[0].end_times is not None  # its curve says nothing
        curved = any(map(has_curve, measured)) and not counts_trials
        if curved:
            yield evolve(figure, along=along, caption=f"{subject}, over {along or 'trials'}.")
        if len(measured) > 1 or not curved:
            yield evolve(final, along=_numeric(lines))
        if keys := two_way(measured):
            yield evolve(final, kind="heat-map", along=list(keys))
        if (crossed := [line for line in lines if is_cross_play(line.cell)]) and not _constant(crossed):
            yield evolve(final, kind="cross-play", caption=f"{subject}, with partners from each other run.")


def _labelled_by_place(metric: str, cells: list[CellResult]) -> bool:
    """Returns whether a metric's labels are two numbers, as those of a grid and of a trace are."""
    labels = (name[len(metric) + 1 :] for cell in cells for name in family(metric, cell.metrics))
    return any(map(GRID_LABEL.fullmatch, labels))


def _chosen(figure: Figure, cells: Sequence[CellResult]) -> list[CellResult]:
    """Returns the cells that a figure names, and that measured one of its metrics."""
    named, metrics = select(cells, figure.condition, figure.where, (), figure.phase), listed(figure.metric)
    if chosen := [cell for cell in named if any(family(name, cell.metrics) for name in metrics)]:
        return chosen
    raise unknown_metric(metrics[0], cells[0].metrics, ())


def _placed(figure: Figure, cells: list[CellResult]) -> Iterator[tuple[CellResult, dict[str, Any], tuple[str, ...]]]:
    """Yields each cell that this kind of figure can draw, with the settings that tell it apart, and its branch."""
    if figure.kind == "heat-map":
        for grid in grids(cells, *listed(figure.along)):
            shared = {k: value for k, value in grid[0].settings.items() if all(c.settings[k] == value for c in grid)}
            yield from ((cell, shared, ()) for cell in grid)
    elif figure.kind == "curves":
        curved = [cell for cell in cells if has_curve(cell)]
        if "phase" in figure.panel_keys:
            yield from ((cell, cell.settings, ()) for cell in curved)
            return
        for branch in branches(curved):
            yield from ((cell, cell.swept, tuple(each.phase for each in branch if each.phase)) for cell in branch)
    else:
        yield from ((cell, cell.settings, ()) for cell in cells if figure.kind != "cross-play" or is_cross_play(cell))


def _labels(line: Line) -> list[Line]:
    """Returns a line for each of a metric's labels."""
    labels = {metric: metric[len(line.metric) + 1 :] or None for metric in family(line.metric, line.cell.metrics)}
    return [evolve(line, metric=metric, factors=line.factors | {"label": label}) for metric, label in labels.items()]


def _streams(line: Line, statistic: str) -> list[Line]:
    """Returns a line for each stream of a trace."""
    if not is_trace(line.cell, line.metric):
        return []
    trace = trace_of(line.cell, line.metric, statistic)
    numbers = np.stack([trace.middle, trace.low, trace.high], axis=1)
    streams = zip(trace.streams, numbers, strict=True)
    return [evolve(line, factors=line.factors | {"label": name}, trace=its) for name, its in streams]


def _axes(figure: Figure) -> list[str]:
    """Returns the factors that lie along a figure's axes."""
    return [] if figure.kind == "curves" else listed(figure.along)


def _constant(lines: list[Line]) -> bool:
    """Returns whether every curve stays at one value, as `steps` does in a one-step game."""
    first = lines[0].cell.final(lines[0].metric)[0]
    return all((line.cell.curves(line.metric) == first).all() for line in lines)


def _faceted(figure: Figure, lines: list[Line]) -> Figure:
    """Moves factors from the legend to panels, until the rest can be told apart by colour."""
    if figure.kind in ("heat-map", "cross-play"):
        return figure
    columns: list[str] = []
    most = MOST_SERIES * (2 if figure.kind == "final" and not figure.along else 1)
    while True:
        telling = _telling(lines, [*columns, *_axes(figure)])
        if figure.kind == "grid" or (figure.kind == "trace" and "label" in telling):
            return evolve(figure, columns=[key for key in telling if key != "label"] or None)
        if len(telling) < 2 or len({line.name(telling) for line in lines}) <= most:
            return evolve(figure, columns=columns or None)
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
