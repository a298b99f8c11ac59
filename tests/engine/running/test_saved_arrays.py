"""Saving what is not a plain table: arrays, tables that are shared, and Python objects."""

import json
import threading
from typing import ClassVar

import numpy as np
import pytest
from attrs import frozen

import coordtui
from coordtui.engine import Array, InputError, Learner, Threads, after, registry
from coordtui.engine.running import saved_tables
from coordtui.tui.cli import main

PAID = """
agents.crew = { count = 2, actions.go = [0, 1] }
reward.crew = "1 + me.index"
experiment = { runs = 2, trials = 3, max_steps = 1 }
"""
PHASES = PAID + "[phases.one]\n[phases.two]\nafter = 'one'\n"


@frozen
class Saver(Learner):
    """Has 100 at first, and adds its rewards at a rate that it keeps in working memory."""

    def tables(self, task):
        return {"purse": Array(2), "trials": Array(1, per="population", dtype="int64"), "rate": Array(kept=False)}

    def initialise(self, tables, turn):
        tables.purse[turn.owner, 0] += 100
        tables.rate[turn.owner] = 1

    def begin_trial(self, tables, turn, rates):
        tables.trials[0] += turn.learning

    def act(self, tables, turn, rates):
        return 0

    def learn(self, tables, experience, rates):
        tables.purse[experience.owner, 1] += tables.rate[experience.owner] * experience.reward


class Purse:
    def __init__(self):
        self.coins = np.array([100.0, 0.0])

    def arrays(self):
        return {"coins": self.coins}

    def restore(self, arrays):
        self.coins = arrays["coins"]


@frozen
class Keeper(Learner):
    """The same with objects. `hand` refers to the owner's purse, as an optimiser does to a network."""

    compiled: ClassVar[bool] = False

    def tables(self, task):
        return {"purse": Array(dtype="object"), "hand": Array(dtype="object")}

    def initialise(self, tables, turn):
        tables.purse[turn.owner] = tables.hand[turn.owner] = Purse()

    def act(self, tables, turn, rates):
        return 0

    def learn(self, tables, experience, rates):
        tables.hand[experience.owner].coins[1] += experience.reward


@pytest.fixture(autouse=True)
def plugins(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "_added", {})
    monkeypatch.chdir(tmp_path)
    for plugin in (Saver, Keeper):
        coordtui.register(plugin)


@pytest.fixture
def played(scenario):
    def play(use, changes=None, trials=3, text=PAID):
        return after(scenario(text, set={"learner.use": use} | (changes or {})).cells[-1], 0, trials, plain=True)

    return play


def purses(run, learner=0):
    return [getattr(each, "coins", each).tolist() for each in run.learners[learner].arrays["purse"]]


FROM_FILE = {"experiment.start_from": "saved.npz"}
EITHER = pytest.mark.parametrize("use", ["saver", "keeper"])


@EITHER
@pytest.mark.parametrize(("trials", "expected"), [(3, [[100, 6], [100, 12]]), (0, [[100, 3], [100, 6]])])
def test_a_run_goes_on_from_what_was_saved_even_before_the_first_trial(played, use, trials, expected):
    saved_tables.save([played(use, trials=trials)], "saved.npz")
    assert purses(played(use, FROM_FILE)) == expected


def test_looking_before_the_first_trial_changes_nothing(played):
    run = played("saver", trials=0)
    assert saved_tables.learned(run)[0].arrays["trials"].tolist() == [[0]]
    run.run_until()
    assert (purses(run), run.learners[0].arrays["trials"].tolist()) == ([[100, 3], [100, 6]], [[6]])


@EITHER
def test_a_phase_goes_on_with_working_memory_and_with_objects_that_refer_to_each_other(played, use):
    assert purses(played(use, text=PHASES)) == [[100, 6], [100, 12]]


@EITHER
def test_what_was_shared_starts_a_population_of_any_size_shared_or_not(played, use):
    saved_tables.save([played(use, {"learner.shared": True})], "saved.npz")
    three = FROM_FILE | {"agents.crew.count": 3}
    assert purses(played(use, three | {"learner.shared": True})) == [[100, 9 + 18]]
    assert purses(played(use, three)) == [[100, 9 + 3], [100, 9 + 6], [100, 9 + 9]]


@EITHER
def test_a_member_that_was_in_another_group_is_not_handed_unfilled_tables(played, use):
    group = {"agents.crew.groups.idle": {"where": "me.index == 1", "learner": {"use": "random"}}}
    saved_tables.save([played(use, group)], "saved.npz")
    assert purses(played(use, FROM_FILE)) == [[100, 6], [100, 6]]
    run = played(use, FROM_FILE | group)
    (learner,) = (each for each in run.learners if each.arrays)
    assert getattr(learner.arrays["purse"][0], "coins", learner.arrays["purse"][0]).tolist() == [100, 6]


@pytest.mark.parametrize(("use", "shared", "number"), [("q", False, 1), ("q", True, 2), ("saver", False, 2)])
def test_only_a_file_of_plain_tables_has_the_first_format(played, use, shared, number):
    saved_tables.save([played(use, {"learner.shared": shared})], "saved.npz")
    assert json.loads(np.load("saved.npz")["header"].item())["format"] == f"coordtui tables {number}"


@pytest.mark.parametrize(("use", "entry"), [("saver", "0/crew/purse"), ("keeper", "0/crew/purse/1/coins")])
def test_an_array_that_was_edited_is_refused(played, use, entry):
    saved_tables.save([played(use)], "saved.npz")
    entries = dict(np.load("saved.npz"))
    np.savez("saved.npz", **entries | {entry: entries[entry] + 1})
    with pytest.raises(InputError, match="have changed"):
        played(use, FROM_FILE)


@pytest.mark.parametrize(
    ("method", "replacement", "reason"),
    [
        ("restore", None, r'keeps a Purse in "purse", .* restore\(self, arrays\)'),
        ("arrays", lambda self: {"coins": [None]}, '"coins", which is not an array of numbers'),
        ("arrays", lambda self: {"../x": 1}, "a name has only letters"),
        ("arrays", lambda self: 1 / 0, r"cannot be saved: ZeroDivisionError[\s\S]*test_saved_arrays.py"),
        ("restore", lambda self, arrays: arrays["notes"], "cannot be restored from the file: KeyError"),
    ],
)
def test_an_object_that_cannot_be_saved_or_restored_says_so(played, monkeypatch, method, replacement, reason):
    monkeypatch.setattr(Purse, method, replacement)
    with pytest.raises(InputError, match=reason):
        saved_tables.save([played("keeper")], "saved.npz")
        played("keeper", FROM_FILE)


def test_an_object_that_cannot_be_copied_says_so(scenario, monkeypatch):
    monkeypatch.setattr(Purse, "__init__", lambda self: vars(self).update(coins=[0, 0], lock=threading.Lock()))
    study = scenario(PHASES, set={"learner.use": "keeper"})
    with Threads(1, plain=True) as threads, pytest.raises(InputError, match=r"learner.*copied for a later phase.*lock"):
        threads.start(study.cells[-1], 0)


def test_the_command_shows_shapes_and_small_arrays(played, capsys):
    def printed(*options):
        assert main(["tables", "saved.npz", *options]) == 0
        return " ".join(capsys.readouterr().out.split())

    saved_tables.save([played("saver")], "saved.npz")
    assert "purse [2, 2] 3 52.25 100" in printed() and "[[100. 3.] [100. 6.]]" in printed()
    saved_tables.save([played("keeper")], "saved.npz")
    (array,) = json.loads(printed("--json", "--table", "purse/1"))["arrays"]
    assert (array["array"], array["entries"]) == ("purse/1/coins", [100, 6])
