"""Feeds window metrics. The loop logs their streams, and stops whenever a window ends or the log is full."""

import numpy as np

from ..contracts.metric import Floats, Window, WindowMetric, Withheld
from ..contracts.settings import Unsuitable
from ..errors import ScenarioError
from ..runtime.draws import stream
from .state import RunState

_LOG_NUMBERS = 1 << 17
WINDOW_NEEDED = ".(window needed)"
"""A run that withholds a figure of the metric `m` records what window would do as `m.(window needed)`."""


class Windows:
    def __init__(self, run: RunState) -> None:
        scenario, columns = run.scenario, run.program.log
        self._w, self._experiment, self._columns = run.w, run.experiment, columns.of_stream
        self._metrics = {name: metric for name, metric in scenario.metrics.items() if isinstance(metric, WindowMetric)}
        self._words, self._layers = columns.words, run.cell.layers
        self.log = np.empty((max(_LOG_NUMBERS // columns.width, 64) if self._metrics else 1, columns.width))
        self._periods, self._first_trial = scenario.metric_periods, run.trials_over
        self._last_window: dict[str, Floats] = {}
        self._steps: dict[str, list[Floats]] = {name: [] for name in self._metrics}
        self._results: dict[str, list[dict[str, float]]] = {name: [] for name in self._metrics}

    def _end(self, name: str) -> int:
        """How many trials will have been reported when the metric's present window ends."""
        ends = window_ends(self._experiment.reported, self._metrics[name].window)
        done = len(self._results[name])
        return ends[done] if done < len(ends) else self._experiment.trials + 1

    @property
    def next_stop(self) -> int:
        if not self._metrics:
            return self._experiment.trials
        ends = (self._end(name) * (self._experiment.evaluate_every or 1) for name in self._metrics)
        return min(ends)

    def drain(self) -> None:
        """Takes the logged steps, and measures each window that they complete."""
        if not self._metrics:
            return
        steps, self._w.logged = self.log[: self._w.logged].copy(), 0
        for name, metric in self._metrics.items():
            self._steps[name].append(steps)
            if self._w.reported >= self._end(name) or self._w.ended:
                window, self._steps[name] = np.concatenate(self._steps[name]), []
                if self._w.ended:  # its last window reaches back into the one before, so that it is whole
                    window = np.concatenate([self._last_window.get(name, window[:0]), window])
                    window = window[self._reported(window) >= self._w.reported - metric.window]
                if self._experiment.until:
                    self._last_window[name] = window
                result = self._measure(name, window)
                left = len(window_ends(self._experiment.reported, metric.window)) - len(self._results[name])
                self._results[name] += [result] * (left if self._w.ended else 1)

    def _reported(self, steps: Floats) -> Floats:
        """Returns, for each logged step, how many trials were reported before its own."""
        return (steps[:, 0] - self._first_trial) // (self._experiment.evaluate_every or 1)

    def _measure(self, name: str, steps: Floats) -> dict[str, float]:
        if period := self._periods.get(name):
            steps = steps[self._reported(steps) % period == 0]
        streams = {key: steps[:, columns] for key, columns in self._columns[name].items()}
        words = {key: self._words[columns] for key, columns in self._columns[name].items()}
        seed = stream(self._w.run_key, name, self._w.reported)
        try:
            result = self._metrics[name].measure(Window(streams, steps[:, 0].astype(np.int64), seed, words))
        except Unsuitable as error:
            raise self._layers.locate(ScenarioError(("metrics", name), str(error))) from None
        labelled = {f"{name}.{label}": x for label, x in result.items()} if isinstance(result, dict) else {name: result}
        return labelled | {label + WINDOW_NEEDED: x.window for label, x in labelled.items() if isinstance(x, Withheld)}

    def curves(self) -> dict[str, Floats]:
        return {
            label: np.array([result.get(label, np.nan) for result in results], float)
            for results in self._results.values()
            for label in {label for result in results for label in result}
        }


def window_ends(reported: int, window: int) -> range:
    """Windows are counted back from the end, so that the last, which the summary shows, is whole."""
    return range(reported % window or window, reported + 1, window)
