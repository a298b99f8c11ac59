"""No command replaces what it read, a part of some results, or a file of another kind."""

import os
import shlex
from pathlib import Path

import pytest

import coordtui
from coordtui.tui.cli import main
from coordtui.tui.report.page import write_report

SMALL = "--plain --runs 1 --trials 4"


@pytest.fixture
def contents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("parent.toml").write_text('extends = "dec-tiger"')
    Path("child.toml").write_text('extends = "parent.toml"')
    Path("thesis.tex").write_text("precious")
    Path("prices.csv").write_text("a,b\n1,2\n")
    Path("sub").mkdir()
    Path("sub/model.toml").write_text('environment = { use = "dpomdp", file = "tiger.dpomdp" }')
    assert main(["export", "dec-tiger", "--out", "sub/tiger.dpomdp"]) == 0
    assert main(f"tables dec-tiger {SMALL} --out start.npz".split()) == 0
    coordtui.run("dec-tiger", runs=1, trials=2, plain=True, out="kept", set={"description": "prices.csv"})
    os.symlink("sub/tiger.dpomdp", "link.dpomdp")
    os.symlink("thesis.tex", "link.csv")
    os.symlink("kept/shards", "shortcut")
    Path("old/figures").mkdir(parents=True)
    os.symlink("../../thesis.tex", "old/figures/01-return.svg")
    return lambda: {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


REFUSALS = {
    "a file that it reads": [
        "export child.toml --out parent.toml",
        "export sub/model.toml --out sub/tiger.dpomdp",
        "export sub/model.toml --out link.dpomdp",
        "export link.dpomdp --out sub/tiger.dpomdp",
        "export kept --out prices.csv",
        f"tables dec-tiger {SMALL} --set experiment.start_from=start.npz --out ./start.npz",
    ],
    "part of the results": [
        "export dec-tiger --out kept/manifest.json",
        "export dec-tiger --out kept/.lock",
        "export kept --out shortcut/x.csv",
        f"tables dec-tiger {SMALL} --out kept/shards/x.npz",
        f"run dec-tiger {SMALL} --out kept/shards/more",
        "report kept --out shortcut",
        "replicate block-pushing --quick --out kept/shards",
        "new scenario kept/shards/x",
        "new plugin shortcut/x",
    ],
    "exists and is not a": [
        "export dec-tiger --out thesis.tex",
        "export dec-tiger --out start.npz",
        "export kept --out thesis.tex",
        "export kept --out link.csv",
        f"tables dec-tiger {SMALL} --out thesis.tex",
        "report kept --out old",
    ],
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_refused_command_changes_no_file(contents, capsys, reason):
    before = contents()
    for line in REFUSALS[reason]:
        capsys.readouterr()
        assert main(line.split()) == 2, line
        assert reason in capsys.readouterr().err, line
        assert contents() == before, line


def test_a_report_from_python_follows_the_same_rule_and_knows_the_home_folder(contents, monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    before = contents()
    for folder, reason in (("~/kept/shards", "part of the results"), ("~/old", "exists and is not a")):
        with pytest.raises(coordtui.InputError, match=reason):
            write_report(coordtui.open_results("kept"), folder)
    assert contents() == before


def test_python_follows_the_same_rule(contents):
    before = contents()
    for name in ("kept/manifest.json", "thesis.tex", "prices.csv"):
        with pytest.raises(coordtui.InputError, match="Choose another name"):
            coordtui.write_csv(coordtui.open_results("kept"), name)
    assert contents() == before


def test_a_command_can_be_repeated_whatever_its_file_is_called(contents):
    for line in ("export kept --out a.txt", "export dec-tiger --out b", "export kept --out kept/c.csv"):
        assert main(line.split()) == main(line.split()) == 0


@pytest.mark.parametrize("name", ["my $tables.npz", "010"])
def test_the_printed_option_can_be_pasted(tmp_path, monkeypatch, capsys, name):
    monkeypatch.chdir(tmp_path)
    assert main(["tables", "dec-tiger", *SMALL.split(), "--out", name]) == 0
    option = shlex.split(capsys.readouterr().err.partition("Start from it with ")[2])
    assert main(["run", "dec-tiger", *SMALL.split(), "--json", *option]) == 0
