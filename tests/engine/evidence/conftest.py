import numpy as np
import pytest

from coordtui.engine.results.cell_result import CellResult
from coordtui.engine.results.results import Results
from coordtui.engine.running.runs import Runs


@pytest.fixture
def made():
    """Results of one metric, `x`: each run's number or curve, by condition or as (condition, settings, runs)."""

    def cell(condition, settings, runs):
        curves = np.array(runs, float).reshape(len(runs), -1)
        parts = [Runs.from_values(i, {"x": curve}, {"x": curve[-1]}, 1) for i, curve in enumerate(curves)]
        document = {"experiment": {"runs": len(runs), "trials": curves.shape[1]}}
        return CellResult(condition, settings, Runs.joined(parts), document)

    return lambda *cells, **named: Results(
        [*(cell(*each) for each in cells), *(cell(k, {}, v) for k, v in named.items())]
    )
