"""An axis on which phases lie end to end, and the trials or steps of each are counted afresh."""

import math
import textwrap
from itertools import accumulate, pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from coordtui.engine import Floats

LEAST_WIDTH = 0.4
"""A phase is drawn at least this wide, beside the longest, or a short test would vanish after a long training."""
_LETTER_INCHES = 0.065
_LINE_POINTS = 9


class PhaseAxis:
    """Places run from 0 to 1. A stage is one phase, or several that lie over one another."""

    def __init__(self, lengths: dict[int, float], log: bool) -> None:
        self._log, self._lengths = log, lengths
        widths = [max(length, LEAST_WIDTH * max(lengths.values())) for length in lengths.values()]
        edges = [edge / sum(widths) for edge in accumulate(widths, initial=0.0)]
        self.extents = dict(zip(lengths, pairwise(edges), strict=True))
        """Where each stage begins and ends."""

    def places(self, stage: int, counts: Floats) -> Floats:
        """Returns where some trials or steps of a stage lie."""
        (left, right), length = self.extents[stage], self._lengths[stage]
        shares = np.log(counts) / math.log(max(length, 2)) if self._log else counts / length
        return np.asarray(left + (right - left) * shares)

    def mark(self, ax: Axes, titles: list[str], inches: float) -> None:
        """Draws the boundaries, the titles and the ticks on axes that are about so wide.

        The tick at a boundary is the length of the phase that ends there.
        """
        ticks = {0.0: "1" if self._log else "0"}
        for i, (stage, (left, right)) in enumerate(self.extents.items()):
            if i:
                ax.axvline(left, color="0.35", linewidth=0.7, dashes=(2, 2))
            if i % 2:
                ax.axvspan(left, right, color="0.965", linewidth=0, zorder=0)
            length = f"{self._lengths[stage]:,.0f}"
            _add_if_clear(ticks, right, length, inches)
        for stage, (left, right) in self.extents.items():
            room = _LETTER_INCHES * (len(f"{self._lengths[stage]:,.0f}") + 2) / inches
            counts = self._round_counts(stage, max(1, min(5, int((right - left) / room / 1.3))))
            for count, place in zip(counts, self.places(stage, counts), strict=True):
                _add_if_clear(ticks, place, f"{count:,.0f}", inches)
        ax.set_xticks(sorted(ticks), [ticks[place] for place in sorted(ticks)])
        ax.set_xlim(0, 1.01)
        name_phases(ax, titles, list(self.extents.values()), inches)

    def _round_counts(self, stage: int, most: int) -> Floats:
        """Returns round numbers of trials or steps that lie inside a stage."""
        length = self._lengths[stage]
        if self._log:
            powers = int(math.log10(length)) + 1
            counts = np.array([10**power for power in range(0, powers, math.ceil(powers / most))], float)
        else:
            counts = np.asarray(MaxNLocator(most, integer=True, steps=(1, 2, 5, 10)).tick_values(0, length), float)
        return counts[(counts > (1 if self._log else 0)) & (counts < length)]


def _add_if_clear(ticks: dict[float, str], place: float, label: str, inches: float) -> None:
    """Adds a tick, unless its label would touch another's."""
    letters = inches / _LETTER_INCHES
    if all(abs(place - at) * letters > (len(label) + len(other)) / 2 + 0.5 for at, other in ticks.items()):
        ticks[place] = label


def name_phases(ax: Axes, titles: list[str], extents: list[tuple[float, float]], inches: float) -> None:
    """Writes each title above its part of the axes, on as many lines as it needs, and lifts the panel's title clear."""
    tallest = 1
    for title, (left, right) in zip(titles, extents, strict=True):
        letters = max(3, int((right - left) * inches / (0.9 * _LETTER_INCHES)))
        # textwrap breaks at spaces, so one is put after each underscore, and taken out again.
        lines = [line.replace("_ ", "_") for line in textwrap.wrap(title.replace("_", "_ "), letters)]
        text = title if len(title) <= letters else "\n".join(lines)
        tallest = max(tallest, text.count("\n") + 1)
        middle = (left + right) / 2
        ax.text(middle, 1.01, text, transform=ax.transAxes, ha="center", va="bottom", fontsize=7.5, color="0.25")
    ax.set_title(ax.get_title(), pad=5 + _LINE_POINTS * tallest)
