"""Learning curves, thinned to what a screen can show, with a 95% interval over runs."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from attrs import Factory, evolve, field, frozen

from coordtui.engine import CellResult, Floats, Metadata, Runs
from coordtui.engine.results import MOST_WITHHELD, Means, window_advice
from coordtui.engine.running import WINDOW_NEEDED
from coordtui.engine.scenario import STANDARD_METRICS
from coordtui.tui.plots.limits import Limits
from coordtui.tui.plots.styles import CURVE_STYLES
from coordtui.tui.plots.timelines import Span

T = TypeVar("T")
BINS = 120
MOST_CURVES, MOST_PHASES = len(CURVE_STYLES), 6
CurveKey = tuple[str, int]
"""What tells a curve from the others in its phase."""


@frozen(eq=False)
class Series:
    """One curve of a chart."""

    label: str
    x: Floats
    mean: Floats
    margin: Floats
    """Half the width of the interval. It is NaN where there is none."""
    runs: int
    final: float = np.nan
    final_margin: float = np.nan
    style: int = 0
    earlier: int = 0
    """For a curve that was kept from before a change, the number of its experiment, from 1."""
    note: str = ""
    """Why it lacks points or an interval, if the reason is not plain to see."""
    phase: str | None = None
    title: str = Factory(lambda self: self.label, takes_self=True)
    """What the legend calls it."""
    short_title: str = Factory(lambda self: self.title, takes_self=True)
    """What it is called where there is little room."""

    @property
    def key(self) -> CurveKey:
        return self.label, self.earlier


@frozen
class Chart:
    """Curves, and the phases that they are drawn along, end to end. Without phases there is one span."""

    series: list[Series]
    spans: list[Span]
    front: str = ""
    """The label of the curve that stands out."""
    phase: str | None = None
    """The phase that stands out."""
    unit: str = "trial"
    is_trace: bool = False
    """Whether it goes along the steps of one trial, and not through the runs."""
    limits: Limits = field(factory=Limits)
    metadata: Metadata = field(factory=Metadata)
    picked: CurveKey | None = None
    """A curve that stands out in place of `front`, if the chart has it."""

    def phase_title(self, phase: str | None) -> str:
        return self.metadata.phase(phase).label

    @property
    def legend(self) -> list[Series]:
        """The curves of the phase that stands out. If one line of curves is all there is, it has each phase of that."""
        if self.is_trace or self.phase is None or len({each.key for each in self.series}) > 1:
            return [each for each in self.series if each.phase == self.phase]
        titles = [self.phase_title(each.phase) for each in self.series]
        return [evolve(each, title=title, short_title=title) for each, title in zip(self.series, titles, strict=True)]

    @cached_property
    def _chosen_key(self) -> CurveKey | None:
        keys = [each.key for each in self.series]
        return next((key for key in (self.picked, (self.front, 0)) if key in keys), None)

    def is_dim(self, series: Series) -> bool:
        """Returns whether a curve is behind the chosen one. If none is chosen, only earlier ones are."""
        return series.key != self._chosen_key if self._chosen_key else bool(series.earlier)

    def chosen(self, among: Sequence[Series]) -> Series | None:
        """Returns the curve that stands out, if it is among these."""
        return next((each for each in among if (each.key, each.phase) == (self._chosen_key, self.phase)), None)

    def following(self, by: int) -> Series | None:
        """Returns the curve that is so many places after the chosen one in the legend."""
        if not (legend := self.legend):
            return None
        chosen = self.chosen(legend)
        return legend[(legend.index(chosen) + by) % len(legend) if chosen else min(by, 0)]


def around(line: list[T], phase: T) -> list[T]:
    """Returns as many of a line's phases as a chart has room for, around one of them."""
    at = line.index(phase) if phase in line else 0
    first = max(0, min(at - MOST_PHASES // 2, len(line) - MOST_PHASES))
    return line[first : first + MOST_PHASES]


def in_order(metrics: Iterable[str], stated: Iterable[str], traces: Collection[str] = ()) -> list[str]:
    """Returns the metrics in the order in which the file lists them. `m.x` goes where `m` does, but a trace is one."""
    metrics = (family if (family := name.partition(".")[0]) in traces else name for name in metrics)
    order = {name: i for i, name in enumerate([*stated, *sorted(STANDARD_METRICS)])}
    measured = (name for name in dict.fromkeys(metrics) if not name.endswith(WINDOW_NEEDED))
    return sorted(measured, key=lambda name: order.get(name, order.get(name.partition(".")[0], 0)))


def thinned(values: Floats, bins: int = BINS) -> Floats:
    """Returns the means of at most `bins` stretches of nearly equal length. NaN is left out of a stretch."""
    if values.shape[-1] <= bins:
        return values
    edges = np.arange(bins + 1) * values.shape[-1] // bins
    known = ~np.isnan(values)
    with np.errstate(all="ignore"):  # a metric may be huge, and a stretch may have no values
        totals = np.add.reduceat(np.where(known, values, 0), edges[:-1], axis=-1)
        means: Floats = totals / np.add.reduceat(known, edges[:-1], axis=-1, dtype=np.int64)
    return means


def trials_to_show(trials: int, longest: int) -> int:
    """Returns `trials`, halved as often as still holds the `longest` run. Past its end, every curve is flat."""
    while 0 < longest <= trials // 2:
        trials //= 2
    return trials


class Band:
    """One metric of one cell, as its runs come in. Each is read once. The last column holds the final values."""

    def __init__(self, cell: CellResult, metric: str, trials: int) -> None:
        """The curve ends with its first point at or after so many `trials`."""
        ends = cell.trials(metric).astype(float)
        self.metric, self.trials, self._batches, self._runs = metric, trials, 0, 0
        self._trials = ends[: np.searchsorted(ends, trials) + 1]
        self._cell, self._x = cell, thinned(self._trials)
        self._columns = len(self._x) + 1
        self._means = Means(self._columns)
        self._withheld, self._window_needed = np.zeros(self._columns), 0.0

    def catch_up(self, batches: Sequence[Runs], most: int | None = None) -> "Band":
        """Reads the batches that it has not read yet, or the first `most` of those."""
        for batch in batches[self._batches :][:most]:
            self._batches += 1
            if self.metric in batch.final:
                self._add(batch)
        return self

    def _add(self, batch: Runs) -> None:
        self._runs += len(batch)
        rows = np.column_stack(
            [thinned(batch.read_curves(self.metric)[:, : len(self._trials)]), batch.final[self.metric]]
        )
        self._means.add(rows, None if self._cell.independent else self._cell.units_of(batch.numbers))
        if (name := self.metric + WINDOW_NEEDED) in batch.final:
            curves = batch.read_curves(name)[:, : len(self._trials)]
            needed = np.nan_to_num(np.column_stack([thinned(curves), batch.final[name]]))
            self._withheld += (needed > 0).sum(axis=0)
            self._window_needed = max(self._window_needed, float(np.nan_to_num(curves).max()))

    def series(self, label: str, style: int, glimpse: Floats | None = None) -> Series:
        """Returns the curve so far. Until a run is finished, that is the `glimpse` of one that is under way."""
        if not self._runs:
            mean = np.empty(0) if glimpse is None else glimpse[: len(self._trials)]
            x = thinned(self._trials[: len(mean)])
            return Series(label, x, thinned(mean), np.full(len(x), np.nan), 0, style=style, phase=self._cell.phase)
        means, note = self._means, ""
        if not self._cell.independent and means.count.max() == 1 and self._runs > 1:
            note = "No interval: the runs share one ancestor."
        withheld, margin = self._withheld > MOST_WITHHELD * self._runs, means.margin()
        if withheld.any():
            note = f"Too sparse for a figure. {window_advice(self.metric, self._window_needed)}"
        mean, margin = np.where(withheld, np.nan, means.mean), np.where(withheld | np.isinf(margin), np.nan, margin)
        return Series(
            label,
            self._x,
            mean[:-1],
            margin[:-1],
            self._runs,
            mean[-1],
            margin[-1],
            style,
            note=note,
            phase=self._cell.phase,
        )
