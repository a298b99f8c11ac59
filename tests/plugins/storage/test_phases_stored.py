"""Folders of a study with branching phases."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pandas
import polars
import pytest

import coordtui
from coordtui.engine import InputError
from coordtui.plugins.storage.folder import open_results
from coordtui.tui.cli import main


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store(play, branching):
    return lambda text=branching, **options: play(text, out="out", **options)


def counts(results):
    return {cell.phase: cell.runs for cell in results.where(["calm"])}


def test_one_digest_whether_unbroken_or_extended(play, store, branching):
    store(runs=1, conditions=["eager"], phases=["cross"], sweep={"prize": [1]})
    store(branching.partition("[phases.cross]")[0], runs=2, sweep={"prize": [3]})
    store(runs=3, conditions=["calm"], phases=["again", "swap"], sweep={"prize": [1, 4]})
    whole = {"runs": 4, "sweep": {"prize": [1, 3, 4]}}
    assert store(**whole).digest == open_results("out", notify=pytest.fail).digest == play(branching, **whole).digest


def test_a_folder_stands_in_for_its_scenario_and_counts_runs_in_the_first_phase(play, store, branching):
    store()
    results = coordtui.run("out", runs=4, plain=True)
    assert counts(results) == {"train": 4, "test": 4, "swap": 4, "cross": 12, "again": 12, "reversal": 4}
    assert results.digest == play(branching, runs=4).digest == coordtui.run("out").digest
    assert results.as_json()["cells"] == play(branching, runs=4).as_json()["cells"]
    assert coordtui.run("out", runs=2).digest == store(runs=2).digest
    assert coordtui.run("out").digest == results.digest  # though the last command asked for fewer


def test_branches_of_a_folder_share_the_phase_that_they_follow(store):
    store(conditions=["calm"])
    study = coordtui.load("out", runs=5, verify=False)
    assert {cell.line[0] for cell in study.cells} == {study.cells[0]}
    assert [phase.label for phase in study.only_phases(["again"]).cells[0].line] == [
        f"calm phase={name}" for name in ("train", "cross", "again")
    ]


def test_only_the_phases_asked_for_are_stored_or_chosen(play, store, branching):
    store(phases=["cross", "test"])
    assert counts(open_results("out", notify=pytest.fail)) == {"test": 3, "cross": 6}
    expected = play(branching, phases=["cross"], runs=4).digest
    assert coordtui.run("out", phases=["cross"], runs=4, plain=True).digest == expected
    assert coordtui.run(coordtui.load("out", set={"phase": "cross"}, verify=False)).digest == expected
    assert counts(open_results("out", notify=pytest.fail)) == {"test": 3, "cross": 12}


def test_a_lost_shard_of_a_later_phase_is_computed_again(store, monkeypatch):
    monkeypatch.setattr("coordtui.plugins.storage.writing.LATEST_SECONDS", 0)
    monkeypatch.setattr("coordtui.engine.running.plan.MOST_RUNS", 1)
    digest = store().digest
    for shard in sorted(Path("out/shards").iterdir())[::3]:
        shard.unlink()
    assert coordtui.run("out", plain=True).digest == digest


@pytest.mark.parametrize("stored", [[], ["again"]])
@pytest.mark.parametrize(
    "asked", [{}, {"phases": ["train"]}, {"phases": ["test"]}, {"sweep": {"prize": [7]}}, {"conditions": ["eager"]}]
)
def test_an_edit_of_the_first_phase_is_refused_whatever_is_stored_or_asked(store, branching, contents, stored, asked):
    options = {"sweep": {"prize": [1]}, "conditions": ["calm"]}
    store(phases=stored, **options)
    before = contents(Path("out"))
    with pytest.raises(InputError, match=r"phase=train, experiment\.trials is 12 there and 13 here"):
        store(branching.replace("trials = 12", "trials = 13"), **options | asked)
    assert contents(Path("out")) == before


@pytest.mark.parametrize("asked", [{}, {"sweep": {"prize": [7]}}, {"conditions": ["eager"]}])
def test_an_edit_of_a_later_phase_is_said_of_that_phase_only(store, branching, asked):
    options = {"sweep": {"prize": [1]}, "conditions": ["calm"]}
    store(**options)
    edited = branching.replace("trials = 7", "trials = 8")
    store(edited, phases=["train", "cross"], runs=4, **options)
    with pytest.raises(InputError, match=r"phase=reversal, [^;]*trials is 7 there and 8 here.* a new name"):
        store(edited, **options | asked)
    store(edited.replace("phases.reversal", "phases.longer"), **options | asked)


def test_a_phase_that_sets_a_swept_key_cannot_hide_an_edit(store, branching):
    store(sweep={"prize": [1, 3]})
    for values in ([1, 3], [5]):
        with pytest.raises(InputError, match=r"phase=reversal, parameters\.prize is -2 there and -3 here"):
            store(branching.replace("prize = -2", "prize = -3"), sweep={"prize": values})


def test_a_sweep_of_a_phases_own_key_can_be_widened(play, store, branching):
    store(sweep={"phases.reversal.trials": [2]})
    store(sweep={"phases.reversal.trials": [3]})
    assert open_results("out").digest == play(branching, sweep={"phases.reversal.trials": [2, 3]}).digest


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('after = "cross"', 'after = "train"', 'phase=again, phase.after is "cross" there and "train" here'),
        ('"next"', '"fresh"', "phase=swap, agents.second.from_run is"),
        ("train", "learn", 'phase.after is "train" there and "learn" here'),
    ],
)
def test_another_line_of_phases_is_another_experiment(store, branching, old, new, reason):
    store(phases=["again", "swap"])
    with pytest.raises(InputError, match=reason):
        store(branching.replace(old, new))


def test_runs_with_and_without_phases_are_not_mixed(play, store, branching):
    store()
    with pytest.raises(InputError, match="it has phases, and this has none"):
        play(out="out")
    play(out="plain")
    with pytest.raises(InputError, match="it has no phases, and this has"):
        play(branching, out="plain")


def test_a_plugin_that_only_an_earlier_phase_uses_is_checked(store, branching, rule):
    text = branching.replace("[phases.train]", '[phases.train]\nagents.first.learner.use = "coin"')
    text = text.replace("[phases.test]", '[phases.test]\nagents.first.from_run = "fresh"').partition("[phases.swap]")[0]
    text = text.replace("trials = 12", "trials = 100")
    Path("rule.py").write_text(rule)
    coordtui.register_file("rule.py")
    store(text, phases=["test"])
    Path("rule.py").write_text(rule.replace("CHOICES = 2", "CHOICES = 1"))
    coordtui.register_file("rule.py")
    with pytest.raises(InputError, match='the learner "coin" of the phase "train" has changed'):
        store(text, phases=["test"], runs=4)


def test_a_file_that_only_the_first_phase_reads_may_be_renamed_but_not_changed(play, store, game, branching):
    Path("game.toml").write_text(game)
    saving = ["tables", "game.toml", "--condition", "calm", "--plain", "--out"]
    assert main([*saving, "a.npz"]) == main([*saving, "other.npz", "--seed", "5"]) == 0
    store(phases=["test"], set={"experiment.start_from": "a.npz"})
    assert coordtui.run("out", runs=4, plain=True).reused == 6
    Path("a.npz").rename("b.npz")
    options = {"phases": ["test"], "runs": 5, "set": {"experiment.start_from": "b.npz"}}
    assert store(**options).digest == play(branching, **options).digest
    shutil.copy("other.npz", "b.npz")
    with pytest.raises(InputError, match="a file that the scenario reads has changed"):
        store(**options)


def test_phases_that_take_turns_make_no_more_shards(store, monkeypatch):
    monkeypatch.setattr("coordtui.engine.running.plan.HELD_BYTES", 0)
    monkeypatch.setattr("coordtui.engine.running.plan.MOST_RUNS", 1)
    monkeypatch.setattr("coordtui.plugins.storage.writing.SOONEST_SECONDS", 60)
    results = store(runs=12, conditions=["calm"], phases=["train", "test", "swap"])
    assert len(list(Path("out/shards").iterdir())) == len(results.cells) == 3


def test_every_table_names_the_phase(store):
    results = store(runs=2, conditions=["calm"])
    expected = {"train": 2, "test": 2, "swap": 2, "cross": 2, "again": 2, "reversal": 2}
    assert main(["export", "out", "--table", "final", "--out", "final.csv"]) == 0
    tables = [pandas.read_parquet("out/shards"), pandas.read_csv("final.csv"), results.to_arrow().to_pandas()]
    for table in tables:
        assert Counter(table.query("metric == 'return'").phase) == expected
    assert list(tables[1]) == ["cell", "condition", "run", "metric", "value", "phase"]


def test_without_phases_the_column_is_empty_or_a_swept_parameters(play, game):
    assert set(play(out="none").to_arrow()["phase"].to_pylist()) == {None}
    assert set(polars.read_parquet("none/shards")["phase"]) == {None}
    results = play(game.replace("noise", "phase"), sweep={"phase": [0.5, 2]}, out="swept")
    assert results.to_arrow().column_names == ["cell", "condition", "phase", "run", "metric", "value"]
    assert set(results.to_arrow()["phase"].to_pylist()) == set(polars.read_parquet("swept/shards")["phase"]) == {0.5, 2}
    assert coordtui.run("swept", runs=7, plain=True).reused == 24


def test_a_folder_whose_shards_lack_the_column_stays_one_table():
    shutil.copytree(Path(__file__).with_name("released"), "copy")
    results = coordtui.run("copy/results", runs=3, plain=True)
    assert "phase" not in polars.read_parquet("copy/results/shards").columns
    assert set(results.to_arrow()["phase"].to_pylist()) == {None}


def test_only_a_folder_with_phases_is_of_format_2(play, store):
    store(), play(out="plain")
    assert [json.loads(Path(name, "manifest.json").read_text())["format"] for name in ("plain", "out")] == [1, 2]


@pytest.mark.parametrize("phase", [5, {}, {"name": "cross", "after": 5}, "no partners"])
def test_a_manifest_whose_phases_were_changed_is_damaged(store, phase):
    store()
    manifest = json.loads(Path("out/manifest.json").read_text())
    scenario = next(cell["scenario"] for cell in manifest["cells"] if cell["settings"]["phase"] == "cross")
    scenario["phase"] = scenario["phase"] | {"partners": None} if phase == "no partners" else phase
    Path("out/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="is damaged"):
        open_results("out")
