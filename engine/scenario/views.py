"""How a scenario is drawn, as its `[view]` states it."""

from typing import Annotated, Literal

from attrs import Factory, frozen

from ..contracts.settings import Between

Colour = Literal["blue", "orange", "green", "red", "purple", "yellow", "cyan", "grey"]


@frozen
class Mark:
    """Something drawn on the grid. It has either `at` or `grid`."""

    at: str = ""
    """Gives `(row, col)` or `(row, col, value)`, or generates many."""
    grid: str = ""
    """Names a map, or a state that is an array."""
    arrow: str = ""
    """Gives `(rows, cols)`, how far an arrow from the mark reaches, or generates one for each position."""
    symbol: str | None = None
    """The character or the word to draw."""
    symbols: dict[str, str] = Factory(dict)
    """A symbol for each value."""
    colour: Colour | None = None
    """Its colour."""
    fill: bool = False
    """Whether it colours the cell behind it."""
    trail: bool = False
    """Whether it leaves a trace through the trial."""
    layer: int = 0
    """A higher one is drawn on top."""


@frozen
class Members:
    """A population, coloured by what each member holds."""

    by: str
    """Names a `per` state or a part of the action, or is an expression of `me`."""
    of: str = ""
    """The population, if there is more than one."""
    where: str = ""
    """Only members for which this holds get a colour."""
    colours: dict[str, Colour] = Factory(dict)
    """A colour for some of the values."""
    title: str = ""
    """What the legend calls the values."""
    others: str = "others"
    """What the legend calls the members that `where` leaves out."""


@frozen
class View:
    """How the scenario is drawn. Left at 0, `rows` and `cols` are those of what is drawn."""

    rows: Annotated[int, Between(1, 1000)] = 0
    """How many rows the grid has."""
    cols: Annotated[int, Between(1, 1000)] = 0
    """How many columns the grid has."""
    origin: Literal["top", "bottom"] = "top"
    """Where row 0 is."""
    row_labels: str | list[str] | None = None
    """A word for each row, or an expression that gives them."""
    col_labels: str | list[str] | None = None
    """A word for each column, or an expression that gives them."""
    row_title: str = ""
    """What the rows stand for."""
    col_title: str = ""
    """What the columns stand for."""
    marks: dict[str, Mark] = Factory(dict)
    """What is drawn on the grid."""
    members: Members | None = None
    """Draws a population, each member in the colour of its value."""
