import errno
import json
import os
import shutil
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import coordtui
from coordtui.engine import InputError
from coordtui.plugins.storage import writing
from coordtui.plugins.storage.folder import is_results, open_results
from coordtui.tui.cli import main


def shards(folder):
    return sorted((folder / "shards").iterdir())


def test_more_runs_compute_only_what_is_new(play, tmp_path, computed, contents):
    expected = play(runs=8)
    play(out=tmp_path)
    before = contents(tmp_path / "shards")
    computed.clear()
    results = play(out=tmp_path, runs=8)
    assert computed[0][1] < 6  # one stored run is checked first
    assert computed[1:] == [("calm", 6), ("calm", 7), ("eager", 6), ("eager", 7)]
    assert results.digest == expected.digest == open_results(tmp_path).digest
    assert (results.agent_steps, results.reused) == (2 * 8 * 10 * 2, 12)
    assert before.items() < contents(tmp_path / "shards").items()


def test_fewer_runs_add_nothing_and_lose_nothing(play, tmp_path, computed):
    expected, everything = play(runs=4), play(out=tmp_path)
    computed.clear()
    results = play(out=tmp_path, runs=4)
    assert (len(computed), results.digest) == (1, expected.digest)
    assert results["calm"].curves("return").tolist() == expected["calm"].curves("return").tolist()
    assert open_results(tmp_path).digest == everything.digest


@pytest.mark.parametrize(
    ("first", "second", "new"),
    [
        ({"sweep": {"prize": [1]}}, {"sweep": {"prize": [2.5, 1]}}, {"calm prize=2.5", "eager prize=2.5"}),
        ({"sweep": {"prize": [1]}}, {"sweep": {"prize": [2.5]}}, {"calm prize=2.5", "eager prize=2.5"}),
        (
            {"sweep": {"prize": [1, 2.5]}, "conditions": ["eager"]},
            {"sweep": {"prize": [1, 2.5]}, "conditions": ["calm"]},
            {"calm prize=1", "calm prize=2.5"},
        ),
    ],
)
def test_more_cells_compute_only_what_is_new(play, tmp_path, computed, first, second, new):
    play(out=tmp_path, **first)
    computed.clear()
    results = play(out=tmp_path, **second)
    assert {label for label, _ in computed[1:]} == new
    assert results.digest == play(**second).digest
    assert open_results(tmp_path).digest == play(sweep={"prize": [1, 2.5]}).digest


def test_a_new_title_is_taken_up_and_adds_nothing(play, game, tmp_path, computed):
    play(out=tmp_path)
    computed.clear()
    play("# Mended.\n" + game.replace("Noisy match", "[b]Better"), out=tmp_path)
    assert (len(computed), open_results(tmp_path).title) == (1, "[b]Better")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"seed": 1}, "in calm prize=1, experiment.seed is 0 there and 1 here"),
        ({"trials": 11}, "experiment.trials is 10 there and 11 here"),
        ({"set": {"learner.gamma": 0.5}}, "learner.gamma is unset there and 0.5 here"),
        ({"seed": 1, "sweep": {"prize": [5]}}, "experiment.seed is 0 there and 1 here"),
        ({"set": {"noise": 1}, "conditions": ["eager"]}, "parameters.noise is 0.5 there and 1 here"),
        ({"sweep": {"noise": [1]}}, "it sweeps prize, and this noise"),
        ({"sweep": {}}, "it sweeps prize, and this nothing"),
        ({"sweep": {"prize": [1, "2 * noise"]}}, "prize is swept over numbers there"),
    ],
)
def test_a_different_experiment_is_refused_and_the_folder_left_intact(play, tmp_path, contents, options, reason):
    stored = {"out": tmp_path, "sweep": {"prize": [1]}, "conditions": ["calm"]}
    play(**stored)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"holds a different experiment: .*{reason}"):
        play(**stored | options)
    assert contents(tmp_path) == before


def test_another_scenario_is_refused(play, tmp_path):
    play(out=tmp_path)
    with pytest.raises(InputError, match='it is "Noisy match", and this is "Dec-Tiger"'):
        coordtui.run("dec-tiger", out=tmp_path)


def test_a_tilde_is_the_home_folder(play, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    results = play(out="~/res")
    assert open_results("~/res").digest == coordtui.run("~/res", plain=True).digest == results.digest
    coordtui.write_csv(results, "~/a.csv")
    assert main(["export", "~/res", "--out=~/b.csv"]) == main(["new", "scenario", "~/c"]) == 0
    assert main(["tables", "~/c.toml", "--plain", "--condition=alone", "--runs=1", "--out=~/d.npz"]) == 0
    assert main(["tables", "~/d.npz"]) == 0
    assert os.listdir(tmp_path) == ["home"]
    assert sorted(os.listdir("home")) == ["a.csv", "b.csv", "c.toml", "d.npz", "res"]


def test_a_condition_that_failed_can_be_mended_in_the_same_folder(play, game, tmp_path):
    with pytest.raises(InputError, match="zero"):
        play(game.replace("learner.alpha = 0.5", 'reward.all = "1 / trial"'), out=tmp_path)
    results = play(out=tmp_path)
    assert (results.digest, results.reused) == (play().digest, 6)


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json"])
def test_a_folder_of_other_files_is_refused_untouched(play, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=r"not empty|some other program's"):
        play(out=tmp_path)
    with pytest.raises(InputError, match="a file is in the way"):
        play(out=tmp_path / name)
    assert os.listdir(tmp_path) == [name]


def test_a_second_writer_is_refused_but_a_reader_is_not(play, tmp_path, contents):
    tried = []

    def meanwhile(done, total):
        if done == 6:
            before = contents(tmp_path)
            with pytest.raises(InputError, match="another process is writing"):
                play(out=tmp_path)
            assert contents(tmp_path) == before
            assert [cell.runs for cell in open_results(tmp_path, notify=tried.append).cells] == [6]

    assert play(out=tmp_path, progress=meanwhile).digest == play().digest
    assert "lacks 6 of its runs" in tried[0]


def test_ctrl_c_keeps_every_finished_run(play, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SOONEST_SECONDS", 60)
    reached = []

    def interrupt(done, total):
        reached.append(done)
        if done > 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        play(out=tmp_path, progress=interrupt)
    results = play(out=tmp_path)
    assert 6 < results.reused == reached[-1] < 12
    assert results.digest == play().digest


@pytest.mark.parametrize("writes", range(3))
def test_a_full_disk_costs_only_the_file_that_was_being_written(play, tmp_path, monkeypatch, writes):
    monkeypatch.setattr(writing, "SOONEST_SECONDS", 60)
    room = iter(range(writes))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match=r"No space left on device\. What was stored is intact"):
            play(out=tmp_path)
    assert not list(tmp_path.glob(".draft*"))
    results = play(out=tmp_path)
    assert (results.digest, results.reused) == (play().digest, [0, 0, 6][writes])


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["flip", "cut", "swap"]), st.floats(0, 1, exclude_max=True))
def test_a_damaged_shard_costs_only_itself(play, tmp_path, computed, harm, where):
    for runs in (2, 4, 6):
        expected = play(out=tmp_path, runs=runs, conditions=["calm"])
    first, shard, _ = shards(tmp_path)
    data = bytearray(shard.read_bytes())
    at = int(where * len(data))
    data[at] ^= 1
    shard.write_bytes({"flip": data, "cut": data[:at], "swap": first.read_bytes()}[harm])
    notes = []
    assert open_results(tmp_path, notify=notes.append)["calm"].numbers.tolist() == [0, 1, 4, 5]
    assert f"{shard.name} is damaged" in notes[0] and "runs 2 to 3" in notes[0] and "lacks 2" in notes[1]
    computed.clear()
    results = play(out=tmp_path, conditions=["calm"], notify=notes.append)
    assert (computed[1:], results.digest) == ([("calm", 2), ("calm", 3)], expected.digest)
    assert "computed again" in notes[2] and len(shards(tmp_path)) == 3


def test_a_shard_that_goes_after_opening_is_named(play, tmp_path):
    results = play(out=tmp_path, conditions=["calm"])
    shutil.rmtree(tmp_path / "shards")
    with pytest.raises(InputError, match="has gone or been damaged"):
        results["calm"].curves("return")
    with pytest.raises(InputError, match="holds no finished runs"):
        open_results(tmp_path)


def test_shards_from_two_copies_of_a_folder_count_each_run_once(play, tmp_path):
    play(out=tmp_path / "a", runs=4)
    play(out=tmp_path / "b")
    shutil.copytree(tmp_path / "b" / "shards", tmp_path / "a" / "shards", dirs_exist_ok=True)
    assert open_results(tmp_path / "a").digest == play().digest


def test_what_is_not_results_is_refused(play, tmp_path):
    assert not is_results(tmp_path) and not is_results("\0")
    with pytest.raises(InputError, match="no such folder"):
        open_results(tmp_path / "absent")
    play(out=tmp_path)
    path = tmp_path / "manifest.json"
    text = path.read_text()
    for changed, reason in ((text[:100], "is damaged"), (text.replace('"format": 1', '"format": 3'), "of format 3")):
        path.write_text(changed)
        for attempt in (lambda: open_results(tmp_path), lambda: play(out=tmp_path)):
            with pytest.raises(InputError, match=reason):
                attempt()
        assert path.read_text() == changed


def test_no_value_in_a_manifest_gives_a_traceback(play, tmp_path):
    play(out=tmp_path, conditions=["calm"], sweep={"prize": [1]}, runs=1)
    path = tmp_path / "manifest.json"
    data = json.loads(path.read_text())
    cell = data["cells"][0]
    for table in (data, data["columns"]["prize"], data["scenario"]["experiment"], cell, cell["settings"]):
        for key, kept in list(table.items()):
            for wrong in (None, False, -1, 3, 3.0, "../x", [], {"a": 0}):
                table[key] = wrong
                path.write_text(json.dumps(data))
                with suppress(InputError):
                    open_results(tmp_path, notify=lambda _: None).to_arrow("curves")
            table[key] = kept


@pytest.mark.parametrize("prize", [1, 2])
def test_other_tables_to_start_from_are_another_experiment(play, game, tmp_path, monkeypatch, prize):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "game.toml").write_text(game)
    saving = ["tables", "game.toml", "--condition", "calm", "--plain", "--out", "start.npz"]
    options = {"out": "out", "set": {"experiment.start_from": "start.npz"}}
    assert main(saving) == 0
    play(sweep={"prize": [1]}, **options)
    assert main([*saving, "--seed", "1"]) == 0
    with pytest.raises(InputError, match="a file that the scenario reads has changed"):
        play(sweep={"prize": [prize]}, **options)
