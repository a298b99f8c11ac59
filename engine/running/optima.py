"""The best possible `return` of each cell, for as many cells as can be solved in a moment."""

import json
from time import monotonic

from ..exact.reference import Reference, reference
from ..scenario.study import Study
from .results import CellResult, Results

SECONDS = 0.5
_NOT_THE_PROBLEM = ("learner", "metrics", "experiment")


def references(study: Study, results: Results) -> dict[CellResult, Reference]:
    """It stops at the first cell that has none, since the others are seldom easier."""
    deadline, solved, found = monotonic() + SECONDS, dict[str, Reference](), {}
    for cell, result in zip(study.cells, results.cells, strict=True):
        stated = {key: table for key, table in result.document.items() if key not in _NOT_THE_PROBLEM}
        problem = json.dumps([stated, cell.scenario.experiment.max_steps], sort_keys=True)
        if problem not in solved and (left := deadline - monotonic()) > 0:
            if best := reference(cell, left):
                solved[problem] = best
            else:
                deadline = 0.0
        if problem in solved:
            found[result] = solved[problem]
    return found
