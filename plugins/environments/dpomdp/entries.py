"""The forms that T, O and R statements share: a single value, a row, or a matrix."""

from typing import NamedTuple

import numpy as np

from coordtui.engine import Floats

from .header import Selector, Space
from .statements import FormatError, Statement, check_no_more, check_width, number, probability, quoted

FORMS = {
    "T": "T: actions : state : next state : probability",
    "O": "O: actions : next state : observations : probability",
    "R": "R: actions : state : next state : observations : reward",
}


class TableEntry(NamedTuple):
    """A selector for every space, the values that fill the selected cells, and the line of each row of them."""

    selectors: list[Selector]
    values: float | Floats
    lines: int | list[int]


def read_entry(statement: Statement, spaces: tuple[Space, ...]) -> TableEntry:
    line, keyword, (*fields, last), rows = statement
    left_out = len(spaces) - len(fields)
    short_reward = keyword == "R" and left_out == 2  # SDM'Studio's `R: ja : s : r`
    if not ((left_out == 0 or short_reward) if last else left_out in (1, 2)):
        raise FormatError(line, f'expected "{FORMS[keyword]}", or a line that ends with a colon and has its rows below')
    selectors = [space.select(line, words) for space, words in zip(spaces, fields, strict=False)]
    selectors += [space.every for space in spaces[len(fields) :]]
    if last:
        check_no_more(rows)
        return TableEntry(selectors, (number if keyword == "R" else probability)(line, " ".join(last)), line)

    columns = spaces[-1]
    words = rows[0].words if rows else ()
    if words == ("uniform",) and keyword != "R":
        check_no_more(rows[1:])
        return TableEntry(selectors, 1 / columns.size, rows[0].line)
    if words == ("identity",) and keyword == "T" and left_out == 2:
        check_no_more(rows[1:])
        return TableEntry(selectors, np.eye(columns.size), rows[0].line)
    if words in (("uniform",), ("identity",)):
        only = "T and O" if words == ("uniform",) else "a whole T matrix"
        raise FormatError(rows[0].line, f"{quoted(words[0])} is only for {only}")
    if left_out == 1:
        return TableEntry(selectors, _matrix(statement, 1, columns)[0], rows[0].line)
    return TableEntry(selectors, _matrix(statement, spaces[-2].size, columns), [row.line for row in rows])


def _matrix(statement: Statement, height: int, columns: Space) -> Floats:
    read = number if statement.keyword == "R" else probability
    values = []
    for row in statement.rows[:height]:
        values.append([read(row.line, word) for word in row.words])
        check_width(row, columns.size, columns.noun)
    if len(values) < height:
        wanted = "a row of numbers" if height == 1 else f"{height} rows of numbers, one for each state,"
        raise FormatError(statement.line, f"expected {wanted} below this line, found {len(values)}")
    check_no_more(statement.rows[height:])
    return np.array(values).reshape(height, *columns.shape)
