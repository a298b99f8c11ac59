"""Entropy, mutual information, transfer entropy and integration, in bits, over a window of trials."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from attrs import field, frozen

from coordtui.engine import Between, Floats, Stream, Unsuitable, Window, WindowMetric, Withheld

from .codes import Codes, coded, columns_of, trial_numbers
from .counting import Sample

Streams = Stream | list[Stream]
LEAST_ADVISED = 100
"""A handful of trials says too little about how many would do."""


@frozen
class Information(WindowMetric):
    given: Streams | None = field(default=None, kw_only=True)
    """Makes the measure conditional on these."""
    corrected: bool = field(default=True, kw_only=True)
    """False gives the figure as counted, which small samples bias, however sparse the window is."""

    def bits(self, window: Window, steps: Codes, parts: list[Floats], also_given: Sequence[Floats] = ()) -> float:
        """The entropy of one part, or the dependence among several, at these steps. Each part is `[step, column]`.

        The figure is withheld if the window is too sparse to support it.
        """
        if not len(steps):
            return math.nan
        given = np.hstack([window.streams.get("given", np.empty((len(window.trial), 0)))[steps], *also_given])
        sample = Sample(window.trial[steps], coded(given), seed=window.seed, corrected=self.corrected)
        codes = [coded(part) for part in parts]
        if self.corrected and not (coverage := sample.coverage(codes)).enough:
            growth = coverage.growth_needed(np.hstack([given, *parts]))
            trials = int(trial_numbers(window.trial)[-1]) + 1
            return Withheld(_rounded_up(max(trials * growth, LEAST_ADVISED)))
        return sample.entropy(codes[0]) if len(codes) == 1 else sample.dependence(codes)


def _rounded_up(trials: float) -> float:
    """To the next of 100, 200, 500, 1,000 and so on."""
    power = 10.0 ** math.floor(math.log10(trials))
    return next(lead * power for lead in (1, 2, 5, 10) if lead * power >= trials)


def steps_after(window: Window, lag: int) -> Codes:
    """The steps that have `lag` steps before them in their own trial."""
    trial = window.trial
    return lag + np.flatnonzero(trial[lag:] == trial[: max(len(trial) - lag, 0)])


@frozen
class Entropy(Information):
    """How unpredictable an expression is, or several together."""

    of: Streams

    def measure(self, window: Window) -> float:
        return self.bits(window, steps_after(window, 0), [columns_of(window, "of")])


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
        return self.bits(window, steps, [both[steps - self.lag, :1], both[steps, 1:]])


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
        past = [target[steps - ago] for ago in range(1, self.history + 1)]
        return self.bits(window, steps, [source[steps - self.lag], target[steps]], past)


@frozen
class Integration(Information):
    """The sum of several expressions' entropies, less their joint entropy (Tononi, Sporns and Edelman, 1994)."""

    of: Streams

    def measure(self, window: Window) -> float:
        parts = [column[:, None] for column in window.streams["of"].T]
        if len(parts) < 2:
            raise Unsuitable("integration is of two or more expressions, or of one that gives a list.")
        return self.bits(window, steps_after(window, 0), parts)
