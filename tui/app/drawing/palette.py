"""The colours of the two themes."""

from functools import lru_cache

from attrs import frozen

from coordtui.tui.plots.styles import BLACK, curve_style

SERIES = ("blue", "orange", "green", "purple", "red", "cyan", "yellow", "grey")


@frozen(eq=False)
class Palette:
    name: str
    background: str
    raised: str
    line: str
    dim: str
    text: str
    hues: dict[str, str]

    @property
    def accent(self) -> str:
        return self.hues["blue"]

    def series(self, style: int) -> str:
        return self.hues[SERIES[style % len(SERIES)]]

    def curve(self, style: int) -> str:
        """Returns the colour that a curve has in the report too. Only black gives way, to the colour of text."""
        colour = curve_style(style).colour
        return self.text if colour == BLACK else colour.lower()

    def line_of(self, style: int, dim: bool) -> str:
        """Returns a curve's colour for its thin line of dots: stronger if it is in front, and fainter behind."""
        colour = self.curve(style)
        return self.tint(blend(colour, self.dim, 0.3), 0.62) if dim else blend(colour, self.text, 0.25)

    def tint(self, colour: str, amount: float) -> str:
        return blend(self.background, colour, round(amount, 2))

    def heat(self, amount: float) -> tuple[str, str]:
        """Returns the colours of text and background for a share from 0 to 1. One beyond counts as the nearer end."""
        amount = max(0.0, min(amount, 1.0))
        return self.background if amount > 0.66 else self.text, self.tint(self.accent, 0.06 + 0.9 * amount)


@lru_cache(maxsize=4096)
def blend(under: str, over: str, amount: float) -> str:
    pairs = zip(bytes.fromhex(under[1:]), bytes.fromhex(over[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * amount) for a, b in pairs).hex()


def _hues(*colours: str) -> dict[str, str]:
    return dict(zip(SERIES, colours, strict=True))


DARK = Palette(
    "dark",
    *("#12161f", "#1c2230", "#364057", "#8994ad", "#dde3f0"),
    _hues("#62aeff", "#ffa347", "#5fd3a0", "#c099ff", "#ff7385", "#4fd6e8", "#e8d45f", "#8994ad"),
)
LIGHT = Palette(
    "light",
    *("#fcfcfa", "#edeff2", "#bfc6d2", "#5f6a7d", "#1d2433"),
    _hues("#1565c8", "#cf6200", "#0c8757", "#7d47cf", "#cc2843", "#07849a", "#917a00", "#6b7587"),
)
