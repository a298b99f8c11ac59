"""How a scenario is drawn, as its `[view]` states it."""

from typing import Annotated, Literal

from attrs import Factory, frozen

from ..contracts.settings import Between

Colour = Literal["blue", "orange", "green", "red", "purple", "yellow", "cyan", "grey"]


@frozen
class Mark:
    """Something drawn on the grid. `at` gives `(row, col)` or `(row, col, value)`, or generates many."""

    at: str
    symbol: str | None = None
    symbols: dict[str, str] = Factory(dict)
    colour: Colour | None = None
    fill: bool = False
    trail: bool = False
    layer: int = 0


@frozen
class View:
    """How the grid is drawn."""

    rows: Annotated[int, Between(1, 1000)]
    cols: Annotated[int, Between(1, 1000)]
    origin: Literal["top", "bottom"] = "top"
    marks: dict[str, Mark] = Factory(dict)
