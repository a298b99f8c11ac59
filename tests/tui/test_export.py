import csv
import os
from pathlib import Path

import pytest

import coordtui
from coordtui.tui.cli import main


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return coordtui.run("dec-tiger", runs=2, trials=6, plain=True, out="kept")


@pytest.fixture
def export(results, capsys):
    return lambda *options: (main(["export", *options]), *capsys.readouterr())


def test_results_are_tidy_csv_on_standard_output_or_in_a_file(export, results):
    status, out, _ = export("kept")
    rows = [row for row in csv.DictReader(out.splitlines()) if row["metric"] == "return"]
    assert status == 0
    assert [(row["run"], row["trial"]) for row in rows] == [(run, trial) for run in "01" for trial in "246"]
    assert [float(row["value"]) for row in rows] == results[None].curves("return").ravel().tolist()
    assert export("kept", "--out", "tidy.csv") == (0, "", "")
    assert Path("tidy.csv").read_text() == out
    assert len(export("kept", "--table", "final")[1].splitlines()) == 1 + 2 * 3


def test_a_scenario_comes_back_from_dpomdp_with_its_published_optimum(export, capsys):
    assert export("dec-tiger", "--out", "tiger.dpomdp") == (0, "", "")
    assert main(["solve", "tiger.dpomdp", "--horizon", "3", "--json"]) == 0
    assert '"optimum": 5.1908' in capsys.readouterr().out


def test_cells_that_differ_only_in_their_learners_are_one_problem(export):
    assert export("dec-tiger", "--sweep", "learner.alpha=0.1,0.2") == export("dec-tiger")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["dec-tiger", "--sweep", "accuracy=0.6,0.7"], "accuracy=0.6 and accuracy=0.7 are different problems"),
        (["smart-surface", "--out", "old.dpomdp"], "exact tables"),
        (["dec-tiger", "--out", "x.csv"], "is not a folder of results"),
        (["kept", "--out", "old.dpomdp"], "results are written as CSV"),
        (["kept", "--seed", "0"], "only --table, --out, --condition, --phase and --set"),
        (["kept", "--out", "absent/x.csv"], "cannot be written"),
        (["kept", "--out", "kept"], "cannot be written"),
        (["kept", "--out", "kept/manifest.json"], "part of the results"),
        (["kept", "--out", "kept/shards/x.csv"], "part of the results"),
        (["mine.toml", "--out", "mine.toml"], "the scenario itself"),
        (["."], "holds no results"),
    ],
)
def test_a_refusal_changes_no_file(export, options, reason):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    Path("old.dpomdp").write_text("precious")
    Path("mine.toml").write_text('extends = "dec-tiger"')
    before = contents()
    status, out, error = export(*options)
    assert (status, out) == (2, "") and reason in error
    assert contents() == before


def test_a_failed_write_leaves_the_older_file(export, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    Path("tidy.csv").write_text("older")
    monkeypatch.setattr(os, "fsync", fail)
    assert export("kept", "--out", "tidy.csv") == (1, "", "tidy.csv cannot be written: No space left on device.\n")
    assert (Path("tidy.csv").read_text(), sorted(os.listdir())) == ("older", ["kept", "tidy.csv"])
