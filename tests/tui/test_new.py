import shlex
from pathlib import Path

import numpy as np
import pytest
import tomli

import coordtui
from coordtui.engine.codegen.program import program_of
from coordtui.engine.scenario import files, study
from coordtui.tui.authoring import scaffolds
from coordtui.tui.cli import main


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("template", "metric", "random_play", "better", "worse"),
    [
        ("matrix", "return", 3 / 2 + 5 / 4, "optimistic", "plain"),  # a hare half the time, and a stag a quarter
        ("signalling", "success", 1 / 3, "clear", "noisy"),
        ("grid", "success", 0.35, "watching", "alone"),  # see the next test
        ("population", "agreement", 1 / 2, "anyone", "ring"),
    ],
)
def test_each_template_beats_random_play_and_its_conditions_differ(template, metric, random_play, better, worse):
    assert main(["new", "scenario", "mine", "--template", template]) == 0
    results = coordtui.run("mine.toml", runs=3, plain=True)
    assert results[better].summary(metric).mean > results[worse].summary(metric).mean + 0.03
    assert results[worse].summary(metric).mean > random_play + 0.08


def test_random_walkers_seldom_meet_at_the_goal_of_the_grid_template():
    walk = np.array([np.bincount(np.clip([at - 1, at, at + 1], 0, 4), minlength=5) / 3 for at in range(5)])
    apart = np.zeros((5, 5))  # the chance of each pair of positions, with no meeting so far
    apart[2, 2] = 1
    for _ in range(20):
        apart = walk.T @ apart @ walk
        apart[0, 0] = 0
    assert 1 - apart.sum() < 0.35


@pytest.mark.parametrize("name", ["mine.toml", "v1.2", "my study", "climbing", "./-x", "étude"])
def test_the_command_that_it_suggests_names_the_file_that_it_wrote(name, capsys):
    assert main(["new", "scenario", name]) == 0
    (written,) = Path().iterdir()
    assert written.name == Path(name).name.removesuffix(".toml") + ".toml"
    assert main(["check", shlex.split(capsys.readouterr().out.splitlines()[1])[2]]) == 0
    assert "Rendezvous" in capsys.readouterr().out


@pytest.mark.parametrize("source", files.built_in())
def test_a_copy_of_a_built_in_is_the_same_scenario(source, built_in_study):
    assert main(["new", "scenario", "mine", "--from", source]) == 0
    copy, original = study.read_study("mine.toml").cells, built_in_study(source).cells
    assert [cell.label for cell in copy] == [cell.label for cell in original]
    assert program_of(copy[0]).source == program_of(original[0]).source


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["scenario", "mine", "--from", "blok-pushing"], 'Did you mean "block-pushing"?'),
        (["scenario", ""], "cannot be the name"),
        (["scenario", ".."], "cannot be the name"),
        (["scenario", "nowhere/mine"], "there is no folder nowhere"),
        (["scenario", "x" * 300], "too long"),
        (["plugin", "nowhere/mine"], "there is no folder nowhere"),
        *((["plugin", name], "cannot be the name") for name in ("", ".", "2nd", "a b", 'a"b', "a--b", "a-", "a$b")),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(arguments, reason, capsys):
    assert main(["new", *arguments]) == 2
    assert reason in capsys.readouterr().err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("kind", "taken"), [("scenario", "mine.toml"), ("plugin", "mine"), ("plugin", "mine/README.md")]
)
def test_nothing_is_overwritten(kind, taken, capsys):
    Path(taken).parent.mkdir(exist_ok=True)
    Path(taken).write_text("my work")
    assert main(["new", kind, "mine"]) == 2
    assert "already exists" in capsys.readouterr().err
    assert [(str(path), path.read_text()) for path in Path().rglob("*") if path.is_file()] == [(taken, "my work")]


def test_a_link_is_not_written_through():
    Path("mine.toml").symlink_to("elsewhere.toml")
    assert main(["new", "scenario", "mine"]) == 2
    assert not Path("elsewhere.toml").exists()


def test_a_package_that_cannot_be_finished_is_taken_away(monkeypatch):
    monkeypatch.setitem(scaffolds._PACKAGE, "missing", "missing")
    assert main(["new", "plugin", "mine"]) == 1
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["my-rule", "My_Rule", "coordtui-my-rule"])
def test_a_package_has_three_plugins_and_asks_no_installer_for_coordtui(name):
    assert main(["new", "plugin", name]) == 0
    project = tomli.loads(Path(name, "pyproject.toml").read_text())["project"]
    assert (project["name"], project["dependencies"]) == ("coordtui-my-rule", ["attrs"])
    for kind in ("learner", "metric", "environment"):
        module, cls = project["entry-points"][f"coordtui.{kind}s"][f"my-rule-{kind}"].split(":")
        assert f"class {cls}(" in Path(name, "src", *module.split(".")).with_suffix(".py").read_text(encoding="utf-8")
    (folder,) = project["entry-points"]["coordtui.scenarios"].values()
    assert Path(name, "src", *folder.split("."), "my-rule-raft.toml").is_file()
