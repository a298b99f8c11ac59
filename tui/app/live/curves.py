"""Learning curves, thinned to what a screen can show, with a 95% interval over runs."""

from collections.abc import Iterable, Sequence

import numpy as np
from attrs import frozen

from coordtui.engine import CellResult, Floats, Runs
from coordtui.engine.results import MOST_WITHHELD, Moments, window_advice
from coordtui.engine.running import WINDOW_NEEDED
from coordtui.engine.scenario import STANDARD_METRICS, Experiment

BINS = 120
MOST_CURVES = 8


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
    old: bool = False
    """Whether it was kept from before a change."""
    note: str = ""
    """Why it lacks points or an interval, if the reason is not plain to see."""


def in_order(metrics: Iterable[str], stated: Iterable[str]) -> list[str]:
    """Returns the metrics in the order in which the file lists them. `m.x` goes where `m` does."""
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


def longest_run(experiment: Experiment, runs: Runs) -> int:
    """Returns the most trials that any of these runs played."""
    if experiment.until is None or "trials_played" not in runs.final:
        return experiment.trials
    return int(np.nan_to_num(runs.final["trials_played"]).max(initial=0))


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
        self._independent = Moments(self._columns)
        self._by_ancestor: dict[int, Moments] = {}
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
        if self._cell.ancestors is None:
            self._independent.add(rows)
        else:
            units = self._cell.units_of(batch.numbers)
            for unit in set(units.tolist()):
                self._by_ancestor.setdefault(unit, Moments(self._columns)).add(rows[units == unit])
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
            return Series(label, x, thinned(mean), np.full(len(x), np.nan), 0, style=style)
        moments, note = self._independent, ""
        if self._by_ancestor:
            moments = Moments(self._columns)
            moments.add(np.array([runs.mean for runs in self._by_ancestor.values()]))
        if len(self._by_ancestor) == 1 and self._runs > 1:
            note = "No interval: the runs share one ancestor."
        withheld, margin = self._withheld > MOST_WITHHELD * self._runs, moments.margin()
        if withheld.any():
            note = f"Too sparse for a figure. {window_advice(self.metric, self._window_needed)}"
        mean, margin = np.where(withheld, np.nan, moments.mean), np.where(withheld | np.isinf(margin), np.nan, margin)
        return Series(label, self._x, mean[:-1], margin[:-1], self._runs, mean[-1], margin[-1], style, note=note)
