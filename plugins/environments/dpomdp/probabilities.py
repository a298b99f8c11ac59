"""T and O statements."""

import numpy as np

from coordtui.engine import Floats

from .entries import read_entry
from .header import Space
from .statements import FormatError, Statement, tolerance


class Probabilities:
    """A distribution over `columns` for each joint action and state. The later statement wins, cell by cell."""

    def __init__(self, keyword: str, actions: Space, states: Space, columns: Space) -> None:
        self.keyword = keyword
        self.spaces = (actions, states, columns)
        # An axis for each agent makes every selector, however it mixes wildcards, a plain slice.
        self.cells = np.zeros(actions.shape + states.shape + columns.shape)
        self.last_lines = np.zeros(actions.shape + states.shape, dtype=np.int64)

    def add(self, statement: Statement) -> None:
        entry = read_entry(statement, self.spaces)
        ja, s, column = entry.selectors
        self.cells[ja + s + column] = entry.values
        self.last_lines[ja + s] = entry.lines

    def table(self, end: int) -> Floats:
        """Returns the checked rows. One that no statement sets is reported at the line `end`."""
        actions, states, columns = self.spaces
        rows = self.cells.reshape(actions.size, states.size, columns.size)
        totals: Floats = rows.sum(axis=-1, keepdims=True)
        if len(wrong := np.flatnonzero(abs(totals - 1) > tolerance(rows))):
            ja, s = divmod(int(wrong[0]), states.size)
            row = f'the row "{self.keyword}: {actions.name(ja)} : {states.name(s)} :"'
            if line := int(self.last_lines.flat[wrong[0]]):
                raise FormatError(line, f"{row}, last set here, sums to {totals[ja, s, 0]:.9g}, not 1")
            raise FormatError(end, f"{row} is never set. Every row must sum to 1, even one that cannot be reached")
        # Rows that are off by rounding alone keep the very numbers that were written.
        return rows / np.where(abs(totals - 1) < 1e-14, 1, totals)
