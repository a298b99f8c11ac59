"""A terminal of 256 colours has fine greys but no faint hues, so a tint would come out as a loud colour."""

from functools import lru_cache

from rich.color import Color as RichColor
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

FAINT = 64
"""A colour whose channels differ by less than this becomes the grey that is as bright."""


class Muting(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style and _muted(style)) for text, style, _ in segments]


@lru_cache(maxsize=4096)
def _muted(style: Style) -> Style:
    return style + Style.from_color(_grey(style.color), _grey(style.bgcolor))


def _grey(colour: RichColor | None) -> RichColor | None:
    if colour and colour.triplet and max(colour.triplet) - min(colour.triplet) < FAINT:
        return Color(*colour.triplet).monochrome.rich_color
    return colour
