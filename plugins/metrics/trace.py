"""What happens along the steps of a trial, such as the response to a forced move."""

from typing import Annotated

import numpy as np
from attrs import frozen

from coordtui.engine import Between, Stream, Unsuitable, Window, WindowMetric

from .codes import columns_of, trial_numbers


@frozen
class Trace(WindowMetric):
    """The mean of an expression at each step of a trial, over the trials that reached that step."""

    of: Stream | list[Stream]
    """One number, or a list of them. Each is a stream, and labels are `STREAM.STEP`, both counted from 0."""
    steps: Annotated[int, Between(1, 1000)] = 50
    """How many of a trial's first steps are kept."""

    def measure(self, window: Window) -> dict[str, float]:
        if any(window.domains.get("of", ())):
            raise Unsuitable("of gives words, which have no mean. Compare them, as in c.push == 'down'.")
        values, lengths = columns_of(window, "of"), np.bincount(trial_numbers(window.trial))
        starts = np.cumsum(lengths) - lengths
        means = np.full((values.shape[1], self.steps), np.nan)
        for step in range(min(self.steps, lengths.max(initial=0))):
            means[:, step] = values[starts[lengths > step] + step].mean(axis=0)
        return {f"{stream}.{step}": float(mean) for (stream, step), mean in np.ndenumerate(means)}
