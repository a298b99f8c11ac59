"""What the first release stored is still good. The digests and numbers here are those that it printed."""

import json
import shutil
from pathlib import Path

import pytest

import coordtui
from coordtui.tui.cli import main

TWO_RUNS, FIVE_RUNS = "20241009cd1273fe3556419f17adddc6", "217bf983326dfb7f90c1e089705dddeb"
DESCENDANTS = "fe322bc549b7d8eef6e065d83a6e2fa5"
SENDER_OF_RUN_1 = [[-0.006236718020081961, 0.10271708279940822], [-0.013621670574788478, 0.402789798872586]]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("released"), tmp_path / "copy"))


def test_its_folder_opens_whole():
    results = coordtui.open_results("results", notify=pytest.fail)
    assert (results.digest, [cell.runs for cell in results]) == (TWO_RUNS, [2, 2])
    assert results["calm"].curves("right")[1].tolist() == [0, 0, 0, 0, 1, 1, 1, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("scenario", ["signal.toml", "results"])
def test_its_folder_takes_more_runs(scenario, contents):
    before = contents(Path("results/shards"))
    results = coordtui.run(scenario, out="results", runs=5, plain=True, notify=pytest.fail)
    assert (results.reused, results.digest, coordtui.open_results("results").digest) == (4, FIVE_RUNS, FIVE_RUNS)
    assert before.items() < contents(Path("results/shards")).items()


def test_its_folder_takes_another_condition():
    Path("signal.toml").write_text(Path("signal.toml").read_text() + "\n[conditions.slow]\nlearner.alpha = 0.01")
    coordtui.run("signal.toml", out="results", conditions=["slow"], plain=True)
    assert coordtui.open_results("results").digest == coordtui.run("signal.toml", plain=True).digest


@pytest.mark.parametrize(
    "source", ["trained.npz", "signal.toml --condition calm --set experiment.start_from=trained.npz --after 0"]
)
def test_its_tables_are_shown_and_started_from(source, capsys):
    assert main(["tables", *source.split(), "--run", "1", "--agent", "sender", "--json"]) == 0
    (table,) = json.loads(capsys.readouterr().out)["tables"]
    assert [row["entries"] for row in table["rows"]] == SENDER_OF_RUN_1


def test_its_runs_from_saved_tables_are_shown_but_not_mixed_with_new_ones(contents):
    """They met the very trials that had trained their tables, which runs must not do."""
    before = contents(Path("descendants/shards"))
    with pytest.raises(coordtui.InputError, match="gave such runs other random numbers"):
        coordtui.run("descendants", runs=3, plain=True)
    assert contents(Path("descendants/shards")) == before
    for results in (coordtui.open_results("descendants"), coordtui.run("descendants")):
        assert results.digest == DESCENDANTS
        assert "Run the experiment again" in results.notes()[0]
