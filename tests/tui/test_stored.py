"""Commands that are given a folder of results in place of a scenario."""

import json
from pathlib import Path

import pytest
from scipy import stats

import coordtui
from coordtui.tui.cli import main

pytestmark = pytest.mark.usefixtures("small_jobs_plainly")

OPTIONS = ["--sweep", "n=2,3", "--runs", "5", "--trials", "60", "--seed", "3"]


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return coordtui.run("lewis", sweep={"n": [2, 3]}, runs=5, trials=60, seed=3, plain=True, out="kept")


@pytest.fixture
def command(results, capsys):
    return lambda *words: (main(words), *capsys.readouterr())


@pytest.mark.parametrize(
    "words", [["replay", "--run", "4"], ["tables"], ["intervene", "--points", "1", "--tests", "5"]]
)
def test_a_folder_stands_for_the_scenario_and_its_options(command, words):
    def output(*source):
        status, out, _ = command(*words, *source, "--set", "n=3", "--plain", "--json")
        assert status == 0
        return out.replace('"n": 3', "").replace("n=3", "")

    assert output("kept") == output("lewis", *OPTIONS)


@pytest.mark.parametrize(("flag", "end"), [("--highest", max), ("--lowest", min)])
def test_the_run_that_stands_out_is_found_among_all_cells(command, results, flag, end):
    finals = {(cell.settings["n"], run): x for cell in results for run, x in enumerate(cell.final("return"))}
    n, run = end(finals, key=finals.get)
    for name in ("replay", "tables"):
        status, out, err = command(name, "kept", flag, "return", "--plain")
        assert (status, out) == command(name, "kept", "--set", f"n={n}", "--run", str(run), "--plain")[:2]
        assert err.startswith(f"Run {run} of n={n} ends with the {flag[2:]} return")
        assert command(name, "lewis", *OPTIONS, flag, "return", "--plain") == (0, out, err)


def test_differences_are_those_of_the_paired_t_test(command, results):
    found = json.loads(command("run", "kept", "--differences", "--json")[1])["differences"]
    (row,) = (each for each in found if each["metric"] == "return")
    test = stats.ttest_rel(results["n=3"].final("return"), results["n=2"].final("return"))
    assert (row["first"], row["second"]) == ("n=3", "n=2")
    assert [row["low"], row["high"], row["p"]] == pytest.approx([*test.confidence_interval(), test.pvalue])
    out = command("run", "kept", "--differences")[1]
    assert f"{row['low']:.4g} to {row['high']:.4g}" in out
    assert "steps is the same in every pair of runs." in out


def test_export_chooses_cells(command):
    rows = command("export", "kept", "--table", "summary", "--set", "n=3")[1].splitlines()[1:]
    assert {row.split(",")[0] for row in rows} == {'"n=3"'}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("replay kept", "kept has 2 cells (n=2, n=3)"),
        ("replay kept --lowest retrun", 'Did you mean "return"'),
        ("replay kept --lowest return.x", "no run has a final value"),
        ("run kept --set n=2 --differences", "there is only one"),
        ("run lewis --out kept", "`coordtui run kept --runs N`"),
        ("export kept --out figure.pdf", "`coordtui report kept`"),
    ],
)
def test_slips_are_told_what_to_do(command, line, said):
    status, out, err = command(*line.split())
    assert (status, out) == (2, "")
    assert said in err
    assert [path.name for path in Path().iterdir()] == ["kept"]
