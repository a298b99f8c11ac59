"""A folder holds one experiment, whatever changes between one command and the next."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import coordtui
from coordtui import InputError
from coordtui.plugins.storage.manifest import with_numbers
from coordtui.tui.cli import main

EARLIER = Path(__file__).with_name("two-spellings")
PLUGIN = """
from attrs import frozen
from coordtui.engine import Metric, Stream

@frozen
class Priced(Metric):
    of: Stream
    file: str = "price.txt"

    @property
    def price(self):
        with open(self.file) as file:
            return float(file.read())

    def fold(self, memory, values):
        memory[0] += values.of * self.price

    @staticmethod
    def result(memory, steps):
        return memory[0]
"""
SCENARIO = """
parameters.k = 1
agents.a.actions.pick = [0, 1]
transition.done = true
experiment = { runs = 4, trials = 2 }
metrics.cost = { use = "priced", of = "k" }
"""


@pytest.fixture(autouse=True)
def priced(tmp_path, monkeypatch):
    """`cost` is `k` times the number in a file, which no `Path` setting names."""
    monkeypatch.chdir(tmp_path)
    Path("price.txt").write_text("50")
    Path("s.toml").write_text(SCENARIO)
    Path("p.py").write_text(PLUGIN)
    coordtui.register_file("p.py")


def store(scenario="s.toml", **options):
    return coordtui.run(scenario, **{"out": "kept", "plain": True} | options)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: store(runs=8),
        lambda: store(),
        lambda: store("kept", runs=8),
        lambda: coordtui.replay("kept", plain=True),
        lambda: coordtui.intervene("kept", plain=True),
    ],
)
def test_a_changed_data_file_is_refused_until_it_is_put_back(attempt, contents):
    store()
    before = contents(Path("kept"))
    Path("price.txt").write_text("70")
    with pytest.raises(InputError, match="run 3 now gives other numbers"):
        attempt()
    assert contents(Path("kept")) == before
    Path("price.txt").write_text("50")
    assert store(runs=8)[None].final("cost").tolist() == [50] * 8


def test_the_advice_of_a_refusal_works(capsys):
    store(out="my $results")
    Path("price.txt").write_text("70")
    with pytest.raises(InputError, match="give --out a new folder") as refusal:
        store(out="my $results", runs=8)
    commands = [shlex.split(command)[1:] for command in re.findall("`(.*?)`", str(refusal.value))]
    assert commands == [["report", "my $results"], ["export", "my $results"]]
    assert main(commands[1]) == 0 and ",50.0,\n" in capsys.readouterr().out
    assert store("my $results", out=None)[None].final("cost").tolist() == [50] * 4
    for source in ("s.toml", "my $results"):
        assert store(source, out=f"new {source}")[None].final("cost").tolist() == [70] * 4


def test_the_command_prints_a_folder_whose_numbers_have_changed_and_verifies_once_to_add(computed, capsys):
    digest = store().digest
    computed.clear()
    Path("price.txt").write_text("70")
    assert main(["run", "kept"]) == 0 and digest in capsys.readouterr().out
    assert computed == []
    assert main(["run", "kept", "--runs", "5", "--plain"]) == 2
    computed.clear()
    Path("price.txt").write_text("50")
    assert main(["run", "kept", "--runs", "5", "--plain"]) == 0
    assert [run for _, run in computed] == [3, 4]


def test_a_folder_is_offered_for_more_runs_only_if_it_would_take_them(monkeypatch):
    store(out="lewis")
    with pytest.raises(InputError, match=r"experiment\.seed is 0 there") as refusal:
        store(out="lewis", seed=1)
    (command,) = re.findall("`coordtui (.*?)`", str(refusal.value))
    monkeypatch.setattr("coordtui.engine.registry._added", {})
    assert main([*shlex.split(command.replace("--runs N", "--runs 5")), "--plain"]) == 0
    assert coordtui.open_results("lewis")[None].runs == 5
    Path("price.txt").write_text("70")
    with pytest.raises(InputError, match=r"choose another folder\.$"):
        store(out="lewis", seed=1)


@pytest.mark.parametrize("stored", [[0, 2], [2, 0]])
def test_new_cells_are_checked_against_a_stored_cell_in_which_the_change_shows(stored):
    store(sweep={"k": stored})
    Path("price.txt").write_text("70")
    with pytest.raises(InputError, match="of k=2 now gives other numbers"):
        store(sweep={"k": [3]})


def test_a_new_condition_is_checked_against_the_others():
    Path("s.toml").write_text(SCENARIO + "conditions.one = {}\nconditions.two.parameters.k = 2")
    store(conditions=["one"])
    Path("price.txt").write_text("70")
    with pytest.raises(InputError, match="of one now gives other numbers"):
        store(conditions=["two"])


def test_each_file_of_a_sweep_is_checked():
    for name in "abc":
        Path(name).write_text("50")
    store(sweep={"metrics.cost.file": list("abc")})
    Path("b").write_text("70")
    with pytest.raises(InputError, match="file=b now gives other numbers"):
        store(sweep={"metrics.cost.file": list("abc")}, runs=5)


def test_a_sweep_costs_one_run_for_each_program(computed):
    sweep = {"k": list(range(10)), "agents.a.count": [1, 2]}
    store(sweep=sweep, runs=1)
    computed.clear()
    assert store(sweep=sweep, runs=1).reused == 20
    assert sorted(label.split()[0] for label, _ in computed) == ["agents.a.count=1", "agents.a.count=2"]


def test_what_a_swept_table_is_merged_with_cannot_change(play, game):
    play(out="kept", sweep={"learner": [{"alpha": 0.3}]})
    with pytest.raises(InputError, match="holds a different experiment"):
        play(game.replace("epsilon = 0.2", "epsilon = 0.2001"), out="kept", sweep={"learner": [{"alpha": 0.4}]})


def test_another_version_with_the_same_numbers_goes_on(monkeypatch, computed):
    store()
    monkeypatch.setattr("coordtui.plugins.storage.identity.product_version", lambda: "99")
    computed.clear()
    assert store(runs=6).reused == 4
    assert [run for _, run in computed] == [3, 4, 5]
    assert coordtui.open_results("kept")[None].runs == 6


def edit_plugin(old, new):
    Path("p.py").write_text(PLUGIN.replace(old, new))
    coordtui.register_file("p.py")


@pytest.mark.parametrize("upgraded", [False, True])
def test_an_edit_that_shows_in_only_one_stored_cell_is_refused(monkeypatch, upgraded):
    store(sweep={"k": [1, 2, 3]})
    edit_plugin("* self.price", "* self.price + (values.of == 2)")
    if upgraded:
        monkeypatch.setattr("coordtui.plugins.storage.identity.product_version", lambda: "99")
    with pytest.raises(InputError, match=r'of k=2 now gives other numbers.*the metric "cost" has changed'):
        store(sweep={"k": [1, 2, 3]}, runs=5, notify=print)


def test_a_change_of_data_that_shows_in_only_one_stored_cell_is_refused():
    edit_plugin("values.of * self.price", "1 + min(values.of % 3, self.price)")
    store(sweep={"k": [1, 2, 4]})
    Path("price.txt").write_text("1.5")
    with pytest.raises(InputError, match="of k=2 now gives other numbers"):
        store(sweep={"k": [1, 2, 4]}, runs=5, notify=print)


def test_an_edit_that_changes_no_stored_run_is_checked_in_full_and_only_once(computed):
    store()
    edit_plugin("values.of * self.price", "self.price * values.of")
    computed.clear()
    notes = []
    store(runs=5, notify=notes.append)
    store(runs=6, notify=notes.append)
    assert [run for _, run in computed] == [3, 0, 1, 2, 3, 4, 4, 5]
    assert notes == ["A plugin or its data has been edited, so 4 stored runs are computed again and compared."]


def test_a_file_can_be_renamed_and_a_swept_file_removed():
    assert main(["export", "dec-tiger", "--out", "a.dpomdp"]) == 0
    options = {"runs": 1, "trials": 2}
    store("a.dpomdp", sweep={"horizon": [2]}, **options)
    Path("a.dpomdp").rename("b.dpomdp")
    store("b.dpomdp", sweep={"horizon": [3]}, **options)
    assert store("b.dpomdp", sweep={"horizon": [2, 3]}, **options).reused == 2
    shutil.copy("b.dpomdp", "c.dpomdp")
    store("b.dpomdp", out="files", sweep={"environment.file": ["c.dpomdp"]}, **options)
    Path("c.dpomdp").unlink()
    notes = []
    store("b.dpomdp", out="files", sweep={"environment.file": ["b.dpomdp"]}, notify=notes.append, **options)
    assert len(coordtui.open_results("files").cells) == 2 and "taken on trust" in notes[0]


@pytest.mark.parametrize(("first", "second"), [([0, -10], [0.0, -5.0, -10.0]), ([-0.0, -10.0], [0, -5, -10])])
def test_equal_numbers_are_one_cell(first, second):
    store(sweep={"k": first})
    assert store(sweep={"k": second}).reused == 8
    assert [(cell.settings["k"], cell.runs) for cell in coordtui.open_results("kept")] == [(0, 4), (-10, 4), (-5, 4)]


def test_a_number_that_was_stored_as_text_is_that_number():
    assert with_numbers({"a": ".5", "b": "-5.", "c": "5", "d": "."}) == {"a": 0.5, "b": -5, "c": "5", "d": "."}


@pytest.mark.parametrize("values", [[0, -5, -10], [0.0, -5.0, -10.0]])
def test_a_folder_of_the_first_version_is_extended_under_its_own_names(values, contents):
    shutil.copytree(EARLIER / "results", "kept")
    before = contents(Path("kept/shards"))
    assert [(cell.settings["k"], cell.runs) for cell in coordtui.open_results("kept")] == [(0, 2), (-10, 2), (-5, 2)]
    results = store(EARLIER / "penalty.toml", sweep={"k": values}, runs=3)
    fresh = store(EARLIER / "penalty.toml", sweep={"k": values}, runs=3, out=None)
    assert (results.reused, results.digest) == (6, fresh.digest)
    assert store("kept", runs=4).reused == 9
    after = contents(Path("kept/shards"))
    assert before.items() < after.items()
    assert {path.name[:16] for path in after} == {path.name[:16] for path in before}
    old, new = (json.loads((folder / "manifest.json").read_text()) for folder in (EARLIER / "results", Path("kept")))
    assert (new["format"], set(new), set(new["cells"][0])) == (1, set(old), set(old["cells"][0]))


def test_a_folder_of_the_first_version_refuses_other_numbers(monkeypatch):
    shutil.copytree(EARLIER / "results", "kept")
    monkeypatch.setattr("coordtui.engine.running.run.run_key", lambda seed, number: number)
    with pytest.raises(InputError, match="now gives other numbers"):
        store("kept", runs=3)
    assert len(coordtui.open_results("kept").cells) == 3
