"""Each member's part in a vote, or in anything else, over a whole trial and step by step."""

from typing import Annotated

import numpy as np
from attrs import frozen

from coordtui.engine import Between, Stream, Unsuitable, Window, WindowMetric

from .codes import columns_of, trial_numbers


@frozen
class Participation(WindowMetric):
    """For each item of a list, its mean over a trial's steps: the share of steps, if it is true or false."""

    of: Stream | list[Stream]
    cols: Annotated[int, Between(1)] | None = None
    """For a grid this wide, labels are `row.col` and not `index`."""
    along: Annotated[int, Between(0, 1000)] = 0
    """Also reports each of this many first steps, as `step0.…`, over the trials that last so long."""

    def measure(self, window: Window) -> dict[str, float]:
        if any(window.domains.get("of", ())):
            raise Unsuitable("of gives words, which have no mean. Compare them, as in c.push == 'down'.")
        parts, trial = columns_of(window, "of"), trial_numbers(window.trial)
        members, lengths = range(parts.shape[1]), np.bincount(trial)
        if self.cols and len(members) % self.cols:
            raise Unsuitable(f"of gives {len(members)} items, which do not fill rows of {self.cols}.")
        labels = [f"{member // self.cols}.{member % self.cols}" if self.cols else str(member) for member in members]
        starts = np.cumsum(lengths) - lengths
        means = {"": (np.add.reduceat(parts, starts) / lengths[:, None]).mean(axis=0)}
        for step in range(self.along):
            rows = starts[lengths > step] + step
            means[f"step{step}."] = parts[rows].mean(axis=0) if len(rows) else np.full(len(members), np.nan)
        return {when + label: x for when, its in means.items() for label, x in zip(labels, its.tolist(), strict=True)}
