"""`format-1` was written by the first version, with a learner that is not installed. Never write it again.

Its scenario, in which every number can be worked out by hand, is in its manifest: `return` is `prize * trial`.
The same goes for `format-2`, where it is `prize * total_steps`, which stands still in a frozen phase.
"""

import subprocess
import sys
from pathlib import Path

import pandas
import polars
import pytest

from coordtui.engine.running.runs import Runs
from coordtui.plugins.storage.export import write_csv
from coordtui.plugins.storage.folder import open_results

FOLDER = Path(__file__).with_name("format-1")
COLUMNS = ["cell", "condition", "prize", "run", "metric", "final", "trial", "curve", "agent_steps", "digest"]


def test_a_folder_of_format_1_opens():
    results = open_results(FOLDER)
    cell = results.cells[1]
    assert (results.title, results.agent_steps, results.digest) == ("Format 1", 24, "a9b76bdf211a7bb63bc688ca64ad7fef")
    assert [each.label for each in results.cells] == ["only prize=1", "only prize=2.5"]
    assert cell.curves("return").tolist() == [[0, 2.5, 5, 7.5]] * 3
    assert (cell.final("return").tolist(), cell.trials("return").tolist()) == ([7.5] * 3, [1, 2, 3, 4])
    assert (cell.curves("doubt").tolist(), cell.trials("doubt").tolist()) == ([[1, 1]] * 3, [2, 4])
    assert cell.document["learner"] == {"use": "coin"}
    curves = {metric: cell.curves(metric)[0] for metric in cell.metrics}
    final = {metric: cell.final(metric)[0] for metric in cell.metrics}
    assert Runs.from_values(0, curves, final, 4).digests == cell.finished.digest_of(0)


def test_a_folder_of_format_2_opens():
    results = open_results(FOLDER.with_name("format-2"), notify=pytest.fail)
    train, cross = results
    assert (train.phase, cross.phase, cross.partners) == ("train", "cross", ["others"])
    assert train.curves("return").tolist() == [[0, 1, 2, 3]] * 3
    assert cross.curves("return").tolist() == [[40, 40]] * 6
    assert results.digest == "be48f97c31250b726e3f119a6e5dc95e"


def test_opening_imports_no_plugin_and_compiles_nothing():
    script = "import sys; from coordtui.plugins.storage.folder import open_results; open_results(sys.argv[1]).as_json()"
    script += "; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, FOLDER], text=True).split()
    assert {name.split(".")[2] for name in modules if name.startswith("coordtui.plugins.")} == {"storage"}
    assert "numba" not in modules


def test_a_run_without_a_folder_imports_neither_storage_nor_pyarrow():
    script = "import sys; from coordtui.tui.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = ["run", "climbing", "--runs", "1", "--trials", "2", "--plain"]
    output = subprocess.check_output([sys.executable, "-c", script, *command], text=True).split()
    assert "Digest" in output
    assert not {"coordtui.plugins.storage", "pyarrow"} & set(output)


@pytest.mark.parametrize("library", [pandas, polars])
def test_data_frame_libraries_read_the_shards_as_they_are(library, play, tmp_path):
    play(out=tmp_path, sweep={"prize": [1]}, runs=2)
    results = play(out=tmp_path, sweep={"prize": [1, 2.5]})
    frame = library.read_parquet(tmp_path / "shards")
    assert list(library.read_parquet(FOLDER / "shards").columns) == COLUMNS
    assert list(frame.columns) == [*COLUMNS[:2], "phase", *COLUMNS[2:]]
    frame = frame.explode(["trial", "curve"])
    rows = zip(*(frame[name] for name in ("condition", "prize", "metric", "run", "trial", "curve")), strict=True)
    assert sorted(rows) == sorted(
        (cell.condition, cell.settings["prize"], metric, run, trial, value)
        for cell in results.cells
        for metric in cell.metrics
        for run, curve in enumerate(cell.curves(metric))
        for trial, value in enumerate(curve, 1)
    )


@pytest.mark.parametrize("table", ["curves", "final", "summary"])
def test_csv_holds_every_digit(play, tmp_path, table):
    results = play(sweep={"prize": [1, 2.5]})
    write_csv(results, tmp_path / "out.csv", table)
    assert polars.read_csv(tmp_path / "out.csv").to_dicts() == results.to_arrow(table).to_pylist()


def test_text_in_csv_stays_text(play, game, tmp_path):
    text = game.replace("calm]", '"=1+1"]').replace("eager]", "'a,\"é\"']")
    write_csv(play(text, sweep={"reward.all": ["-prize", -1]}), tmp_path / "out.csv", "final")
    read = pandas.read_csv(tmp_path / "out.csv")
    assert (set(read["condition"]), set(read["reward.all"])) == ({"'=1+1", 'a,"é"'}, {"'-prize", "-1"})
