"""Runs that start from saved tables: their draws, their groups and their ancestors."""

import json
import math

import numpy as np
import pytest

import coordtui
from coordtui.engine.replaying import after, each_after
from coordtui.engine.running import saved_tables

# The answer is independent of the cue, so no policy is right more than half of the time.
GUESSING = """
agents.a.actions.say = [0, 1]
states = { cue = { from = 0, to = 199 }, answer = [0, 1] }
observations.a.states = ["cue"]
transition.done = true
reward.all = "1 if a.say == answer else -1"
experiment = { runs = 20, trials = 100, final = 100 }
metrics = { correct = { last = "a.say == answer" }, shown = { last = "cue" } }
"""
# Members of the group are paid for 1 and the others for 0, so tables in the wrong group earn less.
GROUPED = """
agents.crew = { count = 12, actions.pick = [0, 1], groups.odd.where = "normal(0, 1) < 0" }
transition.done = true
reward.crew = "me.pick == me.odd"
learner = { alpha = 1, epsilon = 1 }
experiment = { runs = 2, trials = 30 }
"""
FROZEN = {"learner.alpha": 0, "learner.epsilon": 0}


@pytest.fixture
def save(scenario, tmp_path):
    def save(name, text=GUESSING, parent=None, **options):
        settings = options.pop("set", {}) | ({"experiment.start_from": parent} if parent else {})
        (cell,) = scenario(text, set=settings, **options).cells
        saved_tables.save(each_after(cell, cell.scenario.experiment.trials, plain=True), tmp_path / name)
        return str(tmp_path / name)

    return save


@pytest.fixture
def tested(scenario):
    def tested(path, text=GUESSING, settings=None, out=None, **options):
        study = scenario(text, set=FROZEN | {"experiment.start_from": path} | (settings or {}), **options)
        return coordtui.run(study, plain=True, out=out)

    return tested


def without_lineage(path):
    """Makes it a file whose header has only the keys that every file has."""
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].item())
    bare = {key: header[key] for key in ("format", "title", "cell", "trials", "runs", "minds", "digests")}
    np.savez(path, **arrays | {"header": np.bytes_(json.dumps(bare).encode())})
    return path


def test_a_test_after_training_cannot_beat_chance(save, tested):
    first = save("first.npz")
    for path in (first, save("second.npz", parent=first), without_lineage(save("bare.npz"))):
        assert tested(path).cells[0].summary("correct").mean == pytest.approx(0.5, abs=0.04)


def test_no_link_of_a_chain_meets_the_trials_of_another_even_if_it_learns_nothing(scenario, save, tested):
    chain = [save("0.npz", runs=1)]
    for link in (1, 2, 3):
        chain.append(save(f"{link}.npz", parent=chain[-1], runs=1, set=FROZEN))
    results = [coordtui.run(scenario(GUESSING, runs=1), plain=True), *(tested(path, runs=1) for path in chain)]
    assert len({each.cells[0].curves("shown").tobytes() for each in results}) == 5


def test_cells_that_start_from_equal_files_are_paired(save, tested):
    first, second = (
        tested(save("a.npz", runs=2), runs=3),
        tested(save("b.npz", runs=2), runs=3, settings={"learner.alpha": 1}),
    )
    assert first.cells[0].curves("shown").tolist() == second.cells[0].curves("shown").tolist()
    assert len({run.tobytes() for run in first.cells[0].curves("shown")}) == 3


def test_ancestors_pass_down_a_chain_and_are_stored_with_the_results(save, tested, tmp_path):
    path = save("many.npz", parent=save("two.npz", runs=2, trials=5), runs=3, trials=5)
    tested(path, runs=6, trials=5, out=tmp_path / "out")
    assert coordtui.run(tmp_path / "out", runs=7, plain=True).cells[0].units.tolist() == [0, 1, 0, 0, 1, 0, 0]
    (tmp_path / "many.npz").unlink()
    stored = coordtui.open_results(tmp_path / "out")
    assert stored.cells[0].units.tolist() == [0, 1, 0, 0, 1, 0, 0]
    assert "7 runs descend from 2 ancestors" in stored.notes()[0]


def test_runs_of_one_ancestor_are_no_strangers_and_give_no_interval(tmp_path):
    saved_tables.save([after(coordtui.load("lewis").cells[0], 0, 300, plain=True)], tmp_path / "one.npz")
    settings = {"experiment.start_from": str(tmp_path / "one.npz")}
    (finding,) = coordtui.intervene("lewis", set=settings, runs=6, trials=1, points=1, tests=30, plain=True)
    assert finding.change("scramble").mean < 0
    assert (finding.change("scramble").high, finding.verdict()) == (math.inf, "undecided")
    assert "stranger" not in finding.scores


@pytest.mark.parametrize("prepare", [str, without_lineage])
def test_a_member_that_would_change_groups_is_refused(save, tested, prepare):
    text = GROUPED.replace("normal(0, 1) < 0", "me.index < 3")
    path = prepare(save("t.npz", text))
    assert tested(path, text).cells[0].final("return") == pytest.approx([1, 1])
    with pytest.raises(coordtui.InputError, match=r"crew\[3\] uses the tables of .crew_odd. here"):
        tested(path, text.replace("< 3", "< 4"))


def test_random_groups_are_those_of_the_ancestor_in_every_descendant(save, tested, scenario):
    first = save("first.npz", GROUPED)
    second = save("second.npz", GROUPED, parent=first, runs=3, seed=5)
    for path, seed in ((first, 0), (second, 9), (without_lineage(save("bare.npz", GROUPED)), 0)):
        assert tested(path, GROUPED, runs=5, seed=seed).cells[0].curves("return") == pytest.approx(np.ones((5, 30)))
    compiled = coordtui.run(scenario(GROUPED, set=FROZEN | {"experiment.start_from": second}, runs=5))
    assert compiled.cells[0].final("return") == pytest.approx(np.ones(5))
    with pytest.raises(coordtui.InputError, match="trained in another group"):
        tested(path, GROUPED, seed=1)


def test_a_kept_state_is_the_ancestors_and_other_states_follow_it(scenario, save, tested):
    states = 'lot = { real = true, keep = true, start = "normal(0, 1)" }, echo = { real = true, start = "lot" },'
    text = GUESSING.replace("states = {", "states = { " + states).replace('last = "cue"', 'last = "echo"')
    drawn = coordtui.run(scenario(text, runs=2), plain=True).cells[0].curves("shown")
    started = tested(save("t.npz", text, runs=2), text, runs=3, seed=4).cells[0].curves("shown")
    assert started.tolist() == drawn[[0, 1, 0]].tolist()
    assert drawn[0, 0] != drawn[1, 0]


def test_trained_members_may_be_put_in_a_group_that_has_no_tables(save, tested):
    text = GROUPED.replace('"normal(0, 1) < 0"', '"me.index < 0", groups.odd.learner = { use = "fixed", action = 0 }')
    broken = tested(save("t.npz", text), text.replace("< 0", "< 3"))
    assert broken.cells[0].final("return") == pytest.approx([0.75, 0.75])


def test_a_tilde_is_the_home_folder(scenario, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    saved_tables.save([after(scenario(GUESSING).cells[0], 0, 1, plain=True)], "~/t.npz")
    assert (tmp_path / "t.npz").exists()
    assert saved_tables.is_tables("~/t.npz")
