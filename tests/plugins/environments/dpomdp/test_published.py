"""The field's benchmarks and their published optima, which are kept beside the checkout for their licence."""

import csv
from functools import cache
from pathlib import Path

import pytest

from coordtui.engine.errors import InputError
from coordtui.plugins.environments.dpomdp.reader import read
from coordtui.plugins.solvers.optimum import Optimum

FOLDER = Path(__file__).resolve().parents[5] / "shared" / "dpomdp"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason=f"the benchmark files are not in {FOLDER}")


@cache
def reading(file):
    return read(FOLDER / file)


def test_every_valid_file_loads_and_means_what_it_does_in_madp():
    files = [f"{path.parent.name}/{path.name}" for path in FOLDER.glob("*/*.dpomdp") if path.stem != "example"]
    assert len(files) >= 20
    assert [note for file in files for note in reading(file).notes] == []


def test_the_example_file_is_refused_at_its_first_fault():
    with pytest.raises(InputError, match=r"example\.dpomdp:199: no action 2 for agent 1"):
        reading("madp/example.dpomdp")


def test_published_optima_up_to_horizon_4_and_dec_tiger_to_6():
    with (FOLDER / "optima.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if int(row["horizon"]) <= (6 if "tiger" in row["file"] else 4)]
    assert len(rows) > 50
    for row in rows:
        solution = Optimum().solve(reading(row["file"]).tables, int(row["horizon"]), float(row["discount"]))
        assert solution.exact, row
        assert solution.value == pytest.approx(float(row["value"]), abs=1e-5), row


@pytest.mark.parametrize(
    ("name", "value"), [("tiger", 5.190813), ("mabc", 2.99), ("recycling", 10.660125), ("GridSmall", 0.91)]
)
def test_the_quoted_dialect_has_the_known_values_at_horizon_3(name, value):
    tables = reading(f"dialect/sdms_{name}.dpomdp").tables
    assert Optimum().solve(tables, 3, 1).value == pytest.approx(value, abs=1e-5)
