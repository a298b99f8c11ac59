"""Learning curves, thinned to what a screen can show, with a 95% interval over runs."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from coordtui.engine.contracts.metric import Floats, WindowMetric
from coordtui.engine.running.run import Record
from coordtui.engine.running.windows import window_ends
from coordtui.engine.scenario.study import Cell

BINS = 120


@frozen(eq=False)
class Series:
    label: str
    x: Floats
    mean: Floats
    margin: Floats
    runs: int
    final: float = np.nan
    final_margin: float = 0.0
    style: int = 0
    old: bool = False


def trials_at(cell: Cell, metric: str) -> Floats:
    """How many trials are over at each point of a metric's curve."""
    experiment, measure = cell.scenario.experiment, cell.scenario.metrics.get(metric.partition(".")[0])
    if isinstance(measure, WindowMetric):
        reported = np.array(window_ends(experiment.reported, measure.window))
    else:
        reported = np.minimum(np.arange(1, experiment.points + 1) * experiment.record, experiment.reported)
    return reported * float(experiment.evaluate_every or 1)


def thinned(values: Floats) -> Floats:
    """The means of at most `BINS` stretches of nearly equal length."""
    if len(values) <= BINS:
        return values
    edges = np.arange(BINS + 1) * len(values) // BINS
    means: Floats = np.add.reduceat(values, edges[:-1]) / np.diff(edges)
    return means


class Band:
    """One metric of one cell. It reads each run once, and keeps only Welford's sums."""

    def __init__(self, metric: str, trials: Floats) -> None:
        self.metric, self._trials, self._x, self.read = metric, trials, thinned(trials), 0
        self._count, self._mean, self._squares = np.zeros((3, len(self._x) + 1))

    def catch_up(self, records: Sequence[Record], most: int | None = None) -> None:
        for number in range(self.read, len(records))[:most]:
            record, self.read = records[number], number + 1
            if self.metric in record.curves:
                values = np.append(thinned(record.curves[self.metric]), record.final[self.metric])
                known = np.isfinite(values)
                self._count += known
                error = np.where(known, values, self._mean) - self._mean
                self._mean += error / np.maximum(self._count, 1)
                self._squares += error * error * (1 - 1 / np.maximum(self._count, 1))

    def series(self, label: str, style: int, glimpse: Floats | None = None) -> Series:
        """Until a run is finished, it is the `glimpse` of one that is under way."""
        if not self.read:
            mean = thinned(np.empty(0) if glimpse is None else glimpse)
            x = thinned(self._trials[: 0 if glimpse is None else len(glimpse)])
            return Series(label, x, mean, np.zeros(len(x)), 0, style=style)
        from scipy.special import stdtrit

        freedom = np.maximum(self._count - 1, 1)
        margin = stdtrit(freedom, 0.975) * np.sqrt(self._squares / freedom / np.maximum(self._count, 1))
        mean = np.where(self._count > 0, self._mean, np.nan)
        return Series(label, self._x, mean[:-1], margin[:-1], self.read, mean[-1], margin[-1], style)
