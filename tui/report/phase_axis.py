"""An axis on which phases lie end to end, and the trials or steps of each count from 0."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from coordtui.engine import Floats
from coordtui.tui.plots.timelines import Span, end_to_end

LEAST_WIDTH = 0.4
"""A phase is drawn at least this wide, beside the longest, or a short test would vanish after a long training."""
_LETTER_INCHES = 0.065


class PhaseAxis:
    """Places run from 0 to 1."""

    def __init__(self, spans: list[Span], log: bool) -> None:
        self._log, self._lengths = log, {span.phase: span.length for span in spans}
        least = LEAST_WIDTH * max(self._lengths.values())
        widths = {span.phase: max(span.length, least) for span in spans}
        shares = end_to_end((phase, width / sum(widths.values())) for phase, width in widths.items())
        self.extents = {span.phase: (span.start, span.start + span.length) for span in shares}
        """Where each phase begins and ends."""

    def places(self, phase: str | None, counts: Floats) -> Floats:
        """Returns where some trials or steps of a phase lie."""
        (left, right), length = self.extents[phase], self._lengths[phase]
        shares = np.log(counts) / math.log(max(length, 2)) if self._log else counts / length
        return np.asarray(left + (right - left) * shares)

    def mark(self, ax: Axes, inches: float) -> None:
        """Draws the boundaries, the names and the ticks on axes that are about so wide."""
        places, labels = [], []
        for i, (phase, (left, right)) in enumerate(self.extents.items()):
            if i:
                ax.axvline(left, color="0.35", linewidth=0.7, dashes=(2, 2))
            if i % 2:
                ax.axvspan(left, right, color="0.965", linewidth=0, zorder=0)
            name_phase(ax, phase or "", (left + right) / 2, (right - left) * inches)
            room = _LETTER_INCHES * (len(f"{self._lengths[phase]:,.0f}") + 2) / inches
            counts = self._ticks(phase, max(1, min(5, int((right - left) / room / 1.3))))
            for count, place in zip(counts, self.places(phase, counts), strict=True):
                if place == left or math.isclose(right, 1) or place < right - 0.6 * room:  # clear of the next one's 0
                    places.append(place)
                    labels.append(f"{count:,.0f}")
        ax.set_xticks(places, labels)
        ax.set_xlim(0, 1.01)

    def _ticks(self, phase: str | None, most: int) -> Floats:
        length = self._lengths[phase]
        if self._log:
            powers = int(math.log10(length)) + 1
            return np.array([10**power for power in range(0, powers, math.ceil(powers / most))], float)
        ticks = np.asarray(MaxNLocator(most, integer=True, steps=(1, 2, 5, 10)).tick_values(0, length), float)
        return ticks[(ticks >= 0) & (ticks <= length)]


def name_phase(ax: Axes, phase: str, place: float, inches: float) -> None:
    """Writes a phase's name above the axes, and cuts it short if it has fewer inches than it needs."""
    letters = max(3, int(inches / (0.85 * _LETTER_INCHES)))
    name = phase if len(phase) <= letters else f"{phase[: letters - 1]}…"
    ax.text(place, 1.01, name, transform=ax.transAxes, ha="center", va="bottom", fontsize=7.5, color="0.25")
