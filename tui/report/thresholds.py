"""How many runs of a cell reach a threshold, and how soon."""

from attrs import frozen

from coordtui.engine import CellResult
from coordtui.engine.evidence import times_to_reach, whole_curves
from coordtui.engine.results import Waiting


@frozen
class Threshold:
    metric: str
    value: float
    falling: bool

    def __str__(self) -> str:
        return f"{self.metric} {'falls' if self.falling else 'rises'} to {self.value:g}"


def reached(cell: CellResult, threshold: Threshold) -> Waiting:
    """Returns how many runs reach a threshold, and how soon. Those that never do count as later than the rest."""
    trials = cell.trials(threshold.metric).astype(float)
    times = times_to_reach(whole_curves(cell, threshold.metric), trials, threshold.value, threshold.falling)
    return Waiting.of(times, int(trials[-1]), cell.units)
