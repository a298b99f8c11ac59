"""Learning curves, thinned to what a screen can show, with a 95% interval over runs."""

from collections.abc import Iterable, Sequence

import numpy as np
from attrs import frozen

from coordtui.engine.contracts.metric import Floats
from coordtui.engine.running.results import CellResult
from coordtui.engine.running.summary import student_975
from coordtui.engine.storage.blocks import Block

BINS = 120
MOST_CURVES = 8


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


def in_order(metrics: Iterable[str], stated: Iterable[str]) -> list[str]:
    """As the file lists them, which is the author's order of importance. `m.x` goes where `m` does."""
    order = {name: i for i, name in enumerate([*stated, "return", "steps", "truncated"])}
    return sorted(dict.fromkeys(metrics), key=lambda name: order.get(name, order.get(name.partition(".")[0], 0)))


def thinned(values: Floats, bins: int = BINS) -> Floats:
    """The means of at most `bins` stretches of nearly equal length."""
    if values.shape[-1] <= bins:
        return values
    edges = np.arange(bins + 1) * values.shape[-1] // bins
    means: Floats = np.add.reduceat(values, edges[:-1], axis=-1) / np.diff(edges)
    return means


class Band:
    """One metric of one cell. It reads each run once, and keeps only a mean and a sum of squares (Chan et al.)."""

    def __init__(self, cell: CellResult, metric: str) -> None:
        self.metric, self._trials, self._blocks, self._runs = metric, cell.trials(metric).astype(float), 0, 0
        self._x = thinned(self._trials)
        self._count, self._mean, self._squares = np.zeros((3, len(self._x) + 1))

    def catch_up(self, blocks: Sequence[Block], most: int | None = None) -> "Band":
        for block in blocks[self._blocks :][:most]:
            self._blocks += 1
            if self.metric in block.final:
                self._runs += len(block.runs)
                with np.errstate(all="ignore"):  # a metric may be huge, or infinite
                    self._add(np.column_stack([thinned(block.curves[self.metric]), block.final[self.metric]]))
        return self

    def _add(self, values: Floats) -> None:
        known = np.isfinite(values)
        count = known.sum(axis=0)
        mean = np.where(known, values, 0).sum(axis=0) / np.maximum(count, 1)
        gap, share = mean - self._mean, count / np.maximum(self._count + count, 1)
        self._squares += (np.where(known, values - mean, 0) ** 2).sum(axis=0) + gap**2 * self._count * share
        self._mean += gap * share
        self._count += count

    def series(self, label: str, style: int, glimpse: Floats | None = None) -> Series:
        """Until a run is finished, it is the `glimpse` of one that is under way."""
        if not self._runs:
            mean = np.empty(0) if glimpse is None else glimpse
            x = thinned(self._trials[: len(mean)])
            return Series(label, x, thinned(mean), np.zeros(len(x)), 0, style=style)
        freedom = np.maximum(self._count - 1, 1)
        t = np.array([student_975(min(int(n), 10_000)) for n in freedom])
        margin = t * np.sqrt(self._squares / freedom / np.maximum(self._count, 1))
        mean = np.where(self._count > 0, self._mean, np.nan)
        return Series(label, self._x, mean[:-1], margin[:-1], self._runs, mean[-1], margin[-1], style)
