"""Groups the cells of a study by the problem that they pose, so that each problem is solved once."""

from collections.abc import Iterable

import numpy as np
from attrs import astuple

from coordtui.engine import Cell, InputError, problem_of
from coordtui.engine.exact import Problem


def distinct_problems(
    cells: Iterable[Cell], horizon: int | None = None, discount: float | None = None
) -> list[tuple[Problem, list[Cell]]]:
    """Returns each problem with the cells that pose it. Cells that differ only in their learners pose the same one."""
    found: list[tuple[Problem, list[Cell]]] = []
    for cell in cells:
        try:
            problem = problem_of(cell, horizon, discount)
        except InputError as error:
            raise InputError(f"{error} (in {cell.label})" if cell.label else str(error)) from None
        if same := next((its for known, its in found if _same(known, problem)), None):
            same.append(cell)
        else:
            found.append((problem, [cell]))
    return found


def _same(first: Problem, second: Problem) -> bool:
    pairs = zip(astuple(first.tables, recurse=False), astuple(second.tables, recurse=False), strict=True)
    alike = all(np.array_equal(a, b) if isinstance(a, np.ndarray) else np.all(a == b) for a, b in pairs)
    return alike and (first.horizon, first.discount) == (second.horizon, second.discount)
