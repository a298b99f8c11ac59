import shutil
from pathlib import Path

import pytest

import coordtui
from coordtui import InputError
from coordtui.engine.running.threads import Threads
from coordtui.engine.scenario import files
from coordtui.plugins.storage.resume import cells_with_environments
from coordtui.plugins.storage.writing import writing
from coordtui.tui.cli import main

GAME = """
[parameters]
prize = 1

[agents.player]
count = 2
actions.pick = [0, 1]

[transition]
done = true

[reward]
all = "prize * (player[0].pick == player[1].pick) + normal(0, 1)"

[experiment]
runs = 3
trials = 8
seed = 5

[conditions.calm]

[conditions.wild]
learner.epsilon = 0.5
metrics.first = { mean = "player[0].pick" }

[sweep]
prize = [1, 4]
"""


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("game.toml").write_text(GAME)
    return coordtui.run("game.toml", out="kept", plain=True)


def test_a_folder_takes_more_runs_and_the_file_can_still_add_to_it(kept):
    more = coordtui.run("kept", runs=5, plain=True)
    assert (more.reused, more.digest) == (12, coordtui.run("game.toml", runs=5, plain=True).digest)
    assert coordtui.open_results("kept").digest == more.digest
    coordtui.run("game.toml", out="kept", conditions=["calm"], sweep={"prize": [9]}, plain=True)
    Path("game.toml").write_text(GAME + "[conditions.slow]\nlearner.alpha = 0.01\n")
    coordtui.run("game.toml", out="kept", conditions=["slow"], plain=True)
    assert [cell.runs for cell in coordtui.open_results("kept")] == [5, 5, 5, 5, 3, 3, 3]


def test_a_replay_is_the_stored_trial_without_the_file_and_after_a_command_that_asked_for_fewer_runs(kept):
    coordtui.run("game.toml", out="kept", runs=1, plain=True)
    Path("game.toml").unlink()
    trial = coordtui.replay("kept", 2, 6, conditions=["wild"], set={"prize": 4.0}, plain=True)
    assert trial.earned == kept["wild prize=4"].curves("return")[2, 6]


@pytest.mark.parametrize("name", sorted(files.built_in()))
def test_every_built_in_scenario_comes_back_from_its_folder(name, tmp_path):
    study = coordtui.load(name)
    with writing(tmp_path / "kept", study, Threads(), print):
        pass
    assert [cell.label for cell in coordtui.load(tmp_path / "kept").cells] == [cell.label for cell in study.cells]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"conditions": ["clam"]}, 'no condition "clam". Did you mean "calm"'),
        ({"set": {"prize": 2}}, "no cell with prize=2. They have 1, 4"),
        ({"set": {"learner.alpha": 0.3}}, "only chooses cells, and these sweep prize"),
        ({"seed": 0}, "keep their sweep, trials and seed"),
        ({"runs": 0}, "runs"),
    ],
)
def test_options_cannot_change_what_is_stored(kept, options, said):
    with pytest.raises(InputError, match=said):
        coordtui.load("kept", **options)


def test_a_file_that_it_reads_is_found_beside_the_folder_and_must_be_as_it_was(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["export", "dec-tiger", "--out", "tiger.dpomdp"]) == 0
    stored = coordtui.run("tiger.dpomdp", runs=2, trials=4, set={"horizon": 2}, out="work/kept", plain=True)
    problem = Path(shutil.move("tiger.dpomdp", "work"))
    assert coordtui.replay("work/kept", 1, plain=True).earned == stored[None].curves("return")[1, -1]
    assert main(["export", "dec-tiger", "--set", "reward.all=1", "--out", str(problem)]) == 0
    with pytest.raises(InputError, match="cannot be computed again: a file that the scenario reads has changed"):
        coordtui.load("work/kept")


def test_a_plugin_whose_code_has_changed_is_refused(kept):
    def register(factor):
        Path("mine.py").write_text(
            "from coordtui.plugins.learners.q import QLearning\n"
            "class Recalled(QLearning):\n    @staticmethod\n"
            f"    def update(value, target, rates):\n        return {factor} * target\n"
        )
        coordtui.register_file("mine.py")

    register(0.5)
    coordtui.run("game.toml", set={"learner.use": "recalled"}, out="mine", plain=True)
    assert len(coordtui.load("mine").cells) == 4
    register(-0.5)
    with pytest.raises(InputError, match='the code of the learner "recalled" has changed'):
        coordtui.run("mine", runs=4, plain=True, notify=print)


def test_a_declared_word_that_is_like_another_comes_back_from_its_folder(kept):
    text = GAME.replace("prize = 1", 'prize = 1\npaid = { value = "nearest", choices = ["nearest", "nearer"] }')
    text = text.replace("normal(0, 1)", "(paid == 'nearer')")
    stored = coordtui.run("game.toml", text=text, out="words", plain=True)
    assert coordtui.run("words", plain=True).digest == stored.digest


def test_a_built_in_name_hides_a_folder(kept):
    Path("kept").rename("lewis")
    assert len(coordtui.load("./lewis").cells) == 4
    assert "sender" in coordtui.load("lewis").cells[0].scenario.agents


def test_a_replication_names_the_folders_of_its_parts(kept):
    shutil.copytree("kept", "study/results/main")
    for opening in (coordtui.load, coordtui.open_results):
        with pytest.raises(InputError, match="Name one: study/results/main"):
            opening("study")


def test_a_misspelt_metric_is_an_error_and_another_cells_is_nan(kept):
    calm = kept.where(["calm"], {"prize": 4})["calm"]
    assert calm is kept["calm prize=4"]
    assert str(calm.final("first")) == "[nan nan nan]"
    with pytest.raises(KeyError, match='Did you mean "return"'):
        calm.summary("retrun")
    with pytest.raises(KeyError, match="by label: 'calm prize=1', 'calm prize=4'"):
        kept["calm"]


def test_an_environment_is_offered_for_a_report_only_while_its_file_is_as_it_was(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["export", "dec-tiger", "--out", "tiger.dpomdp"]) == 0
    coordtui.run("tiger.dpomdp", runs=1, trials=2, sweep={"horizon": [2]}, out="kept", plain=True)
    assert [cell.label for cell in cells_with_environments(Path("kept"))] == ["horizon=2"]
    assert main(["export", "dec-tiger", "--set", "accuracy=0.6", "--out", "tiger.dpomdp"]) == 0
    assert cells_with_environments(Path("kept")) == []


@pytest.mark.parametrize(
    ("stated", "sweep", "chosen", "label"),
    [
        ("paid = true", "paid=true,false", "paid=true", "paid=True"),
        ("paid = true", "paid=true,false", "paid=False", "paid=False"),
        ('paid = "true"', "paid=true,no", "paid=true", "paid=true"),
        ('mode = "007"', "mode=007,7", "mode=007", "mode=007"),
        ('mode = "007"', "mode=007,7", "mode=7", "mode=7"),
        ("mode = 1", "mode=7,8", "mode=007", "mode=7"),
    ],
)
def test_a_setting_chooses_the_cell_that_the_same_text_swept(stated, sweep, chosen, label, kept, capsys):
    Path("one.toml").write_text(f"agents.a = {{}}\ntransition.done = true\n[parameters]\n{stated}")
    assert main(["run", "one.toml", "--sweep", sweep, "--runs=1", "--trials=1", "--plain", "--out=one"]) == 0
    capsys.readouterr()
    assert main(["run", "one", "--set", chosen]) == 0
    assert capsys.readouterr().out.startswith(f"one, {label}: 1 run")


def test_a_folder_is_printed_without_the_optimum_of_a_problem_that_has_changed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["export", "dec-tiger", "--out", "tiger.dpomdp"]) == 0
    stored = coordtui.run("tiger.dpomdp", runs=1, trials=2, set={"horizon": 1}, out="kept", plain=True)
    monkeypatch.setattr("coordtui.tui.commands.run.OPTIMUM_SECONDS", 60)
    assert main(["run", "kept"]) == 0 and "so the gap is" in capsys.readouterr().out
    assert main(["export", "dec-tiger", "--set", "reward.all=1", "--out", "tiger.dpomdp"]) == 0
    assert main(["run", "kept"]) == 0
    printed = capsys.readouterr().out
    assert stored.digest in printed and "gap" not in printed
