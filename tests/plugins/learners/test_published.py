"""Quick versions of benchmarks/learners.py: fewer runs, so each cell is judged within its sampling error."""

import importlib.util
import sys
from pathlib import Path

import pytest
from attrs import evolve

spec = importlib.util.spec_from_file_location("published_tables", Path(__file__).parents[3] / "benchmarks/learners.py")
tables = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(tables)

pytestmark = pytest.mark.filterwarnings("error:This runs as plain Python")


def name(entry):
    return f"{entry.game}: {entry.label}"


@pytest.mark.parametrize("entry", list(tables.table_a()), ids=name)
def test_table_a(entry):
    assert entry.agrees(entry.obtain(400), 400)


@pytest.mark.parametrize("entry", [entry for entry in tables.table_b() if entry.expected], ids=name)
def test_table_b(entry):
    assert entry.agrees(entry.obtain(200), 200)


@pytest.mark.parametrize(
    ("entry", "shortened"), list(zip(tables.table_c(), (1.2, 12.8, 25.2, 67.7), strict=True)), ids=list("2348")
)
def test_table_c_at_a_tenth_of_the_length(entry, shortened):
    """Shorter runs fail more often; `shortened` is the reference figure for them."""
    settings = entry.settings | {"experiment.trials": 10**5, "experiment.final": 10**5}
    entry = evolve(entry, settings=settings, reference=shortened)
    assert entry.agrees(entry.obtain(150), 150)


def test_a_cell_is_judged_by_the_published_figure_and_then_by_sampling_error():
    entry = tables.Entry("", "", "", {}, {}, 3000, published=64, reference=61.1, reference_runs=3000)
    assert [entry.verdict(x, 3000) for x in (66.9, 60.0, 57.0)] == ["reproduces", "borderline", "FAILS"]
    assert evolve(entry, published=90).verdict(60.0, 3000) == "misses, as expected"
