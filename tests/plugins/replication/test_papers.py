"""The protocols of the built-in studies ask only for what their experiments record."""

import math

import attrs
import numpy as np
import pytest

import coordtui
from coordtui.engine.evidence.claims import judge
from coordtui.engine.results.cell_result import CellResult
from coordtui.engine.running.runs import Runs
from coordtui.plugins.replication.protocol import plan
from coordtui.tui.report import panels

BRIEFLY = {"experiment.runs": 1, "experiment.trials": 2, "experiment.max_steps": 2}


def all_zeros(cell, metrics):
    """The result of one run of a cell, with every point of its whole protocol recorded, and each of them 0."""
    blank = CellResult.of(cell)
    curves = {metric: np.zeros(len(blank.trials(metric))) for metric in metrics}
    return CellResult.of(cell, [Runs.from_values(0, curves, dict.fromkeys(metrics, 0.0), 1)])


def one_cell_of_each_condition(study):
    return attrs.evolve(study, cells=tuple({cell.condition: cell for cell in study.cells}.values()))


@pytest.mark.parametrize("name", ["block-pushing", "smart-surface"])
def test_every_claim_and_figure_of_a_paper_reads_what_its_part_records(name):
    study = coordtui.load(name)
    whole, judged = plan(study, optional=True), set()
    for part, brief in plan(study, optional=True, changes=BRIEFLY).parts.items():
        measured = {c.condition: c.metrics for c in coordtui.run(one_cell_of_each_condition(brief), plain=True).cells}
        cells = [all_zeros(cell, measured[cell.condition]) for cell in whole.parts[part].cells]
        for key, claim in whole.stated.claims.items():
            if whole.stated.part_of(claim) == part:
                comparisons = judge(key, claim, cells).comparisons  # it raises if a span of trials is not recorded
                assert all(math.isfinite(comparison.estimate.value) for comparison in comparisons), key
                judged.add(key)
        for key, figure in whole.stated.figures.items():
            assert whole.stated.part_of(figure) != part or panels.arrange(figure, cells), key
    assert judged == set(whole.stated.claims) != set()


def test_the_default_among_the_readings_is_the_scenario_itself():
    study, changes = coordtui.load("block-pushing"), {"experiment.runs": 1, "experiment.trials": 25}
    readings = plan(study, quick=True, optional=True, changes=changes)
    default = {"a": 4, "learner.alpha": 0.01, "bootstrap": 0}
    cells = tuple(cell for cell in readings.parts["readings"].cells if default.items() <= cell.settings.items())
    found = coordtui.run(attrs.evolve(study, cells=cells), plain=True)
    plainly = coordtui.run("block-pushing", conditions=[cell.condition for cell in cells], set=changes, plain=True)
    assert [cell.final("distance") for cell in found.cells] == [cell.final("distance") for cell in plainly.cells]
