"""How curves are told apart, in the app and in the report alike."""

from typing import NamedTuple

BLACK = "#000000"


class CurveStyle(NamedTuple):
    colour: str
    dashes: tuple[float, ...]
    """The lengths of line and gap in turn, as Matplotlib takes them."""
    marker: str
    """Matplotlib's name for its shape."""
    solid: str
    """The same shape, as a character."""
    hollow: str


# Okabe and Ito's colours, which stay apart under every common colour blindness. Dashes and markers serve in greyscale.
CURVE_STYLES = (
    CurveStyle("#0072B2", (), "o", "●", "○"),
    CurveStyle("#E69F00", (5, 1.5), "^", "▲", "△"),
    CurveStyle("#009E73", (1, 1.2), "s", "■", "□"),
    CurveStyle("#D55E00", (5, 1.2, 1, 1.2), "D", "◆", "◇"),
    CurveStyle("#CC79A7", (), "v", "▼", "▽"),
    CurveStyle("#56B4E9", (3, 3), "P", "✚", "+"),
    CurveStyle(BLACK, (8, 2), "X", "✖", "×"),
    CurveStyle("#999999", (2, 1), "*", "★", "☆"),
)


def curve_style(number: int) -> CurveStyle:
    """Returns the style of the curve with this number. After the last they begin again."""
    return CURVE_STYLES[number % len(CURVE_STYLES)]
