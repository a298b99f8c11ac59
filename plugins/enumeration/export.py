"""A scenario as a .dpomdp file."""

from coordtui.engine import Cell

from .enumeration import paying_steps, tables_of
from .supplied import trial_length
from .writer import write


def dpomdp_text(cell: Cell) -> str:
    """Returns the file's text. Raises `InputError`, with the reason, if the scenario has no exact tables."""
    tables = tables_of(cell)
    steps = paying_steps(tables, trial_length(cell)) + (tables.first_observation is not None)
    return f"# Written by coordtui. Horizon {steps} covers one whole trial.\n{write(tables)}"
