"""Entropy, mutual information, transfer entropy and integration, in bits, over a window of trials."""

import math
from typing import Annotated

import numpy as np
from attrs import field, frozen

from coordtui.engine import Between, Floats, Stream, Unsuitable, Window, WindowMetric

from .counting import Codes, Sample, coded, columns_of

Streams = Stream | list[Stream]


@frozen
class Information(WindowMetric):
    given: Streams | None = field(default=None, kw_only=True)
    """Makes the measure conditional on these."""
    corrected: bool = field(default=True, kw_only=True)
    """False gives the figure as counted, which small samples bias."""

    def sample(self, window: Window, steps: Codes, *also_given: Floats) -> Sample:
        given = window.streams.get("given", np.empty((len(window.trial), 0)))[steps]
        codes = coded(np.hstack([given, *also_given]))
        return Sample(window.trial[steps], codes, corrected=self.corrected, seed=window.seed)


def steps_after(window: Window, lag: int) -> Codes:
    """The steps that have `lag` steps before them in their own trial."""
    trial = window.trial
    return lag + np.flatnonzero(trial[lag:] == trial[: max(len(trial) - lag, 0)])


@frozen
class Entropy(Information):
    """How unpredictable an expression is, or several together."""

    of: Streams

    def measure(self, window: Window) -> float:
        return self.sample(window, steps_after(window, 0)).entropy(coded(columns_of(window, "of")))


@frozen
class MutualInformation(Information):
    """How much one expression tells about another."""

    between: list[Stream]
    lag: Annotated[int, Between(0, 10**9)] = 0
    """The first expression is read this many steps before the second, and before `given`."""

    def __attrs_post_init__(self) -> None:
        if len(self.between) != 2:
            raise Unsuitable(f'between takes two expressions, as in ["x", "follower.angle"], not {len(self.between)}.')

    def measure(self, window: Window) -> float:
        both, steps = window.streams["between"], steps_after(window, self.lag)
        if both.shape[1] != 2:
            raise Unsuitable("each expression in between must give one value, not a list.")
        if not len(steps):
            return math.nan
        return self.sample(window, steps).dependence([coded(both[steps - self.lag, :1]), coded(both[steps, 1:])])


@frozen
class TransferEntropy(Information):
    """What the source's past tells about the target, beyond the target's own past (Schreiber, 2000)."""

    source: Streams
    target: Streams
    lag: Annotated[int, Between(1, 10**9)] = 1
    """The source is read this many steps before the target."""
    history: Annotated[int, Between(1, 64)] = 1
    """How many of the target's past values are known."""

    def measure(self, window: Window) -> float:
        source, target = columns_of(window, "source"), columns_of(window, "target")
        steps = steps_after(window, max(self.lag, self.history))
        if not len(steps):
            return math.nan
        past = [target[steps - ago] for ago in range(1, self.history + 1)]
        return self.sample(window, steps, *past).dependence([coded(source[steps - self.lag]), coded(target[steps])])


@frozen
class Integration(Information):
    """The sum of several expressions' entropies, less their joint entropy (Tononi, Sporns and Edelman, 1994)."""

    of: Streams

    def measure(self, window: Window) -> float:
        parts = [coded(column[:, None]) for column in window.streams["of"].T]
        if len(parts) < 2:
            raise Unsuitable("integration is of two or more expressions, or of one that gives a list.")
        return self.sample(window, steps_after(window, 0)).dependence(parts)
