import re
import sys
from pathlib import Path

import pytest

from coordtui.engine import registry
from coordtui.tui.cli import main

MODULE = '''
from typing import Annotated
from attrs import frozen
from coordtui.engine import Between, Learner, Schedule

@frozen
class Idle(Learner):
    """Does [bold]nothing[/]."""
    patience: Annotated[Schedule, Between(0, 5)] = 2.5
    """How long it [red]waits."""
    choice: int = 0
    def act(self, tables, turn, rates):
        return self.choice

@frozen
class Unreadable(Learner):
    size: "Nothing" = 1
'''


@pytest.fixture(autouse=True)
def strangers(tmp_path, monkeypatch):
    """Two installed distributions, with a sound plugin, three broken ones and a name that they share."""
    offers = {
        "first_kit-1.2": "idle = kit:Idle\ntwin = kit:Idle\nmissing = no_such_module:X\nunreadable = kit:Unreadable",
        "second-3.4": "twin = kit:Idle\nnot-one = kit:Between",
    }
    for distribution, lines in offers.items():
        (folder := tmp_path / f"{distribution}.dist-info").mkdir()
        (folder / "entry_points.txt").write_text(f"[coordtui.learners]\n{lines}\n")
    (tmp_path / "kit.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_added", {})
    registry._installed.cache_clear()
    yield
    registry._installed.cache_clear()
    sys.modules.pop("kit", None)


def test_the_list_has_distribution_version_and_settings(capsys):
    assert main(["plugins"]) == 0
    out = capsys.readouterr().out
    assert re.search(r"idle +first-kit +1\.2 +gamma=0\.9 patience=2\.5 choice=0", out)
    assert re.search(r"\n q +coordtui +\S+ .*alpha=0\.1", out)
    assert all(title in out for title in ("Environments", "Learners", "Metrics", "Solvers"))


def test_broken_and_clashing_plugins_are_named_in_the_list(capsys):
    assert main(["plugins", "--kind", "learner"]) == 0
    out = capsys.readouterr().out
    assert '"missing" from first-kit failed to import: ModuleNotFoundError' in out
    assert '"unreadable" from first-kit has settings that cannot be read' in out
    assert '"not-one" from second is not a subclass of Learner' in out
    assert 'Write "first-kit:twin"' in out and 'Write "second:twin"' in out
    assert "Metrics" not in out


def test_they_stop_no_other_command():
    assert main(["schema"]) == 0
    assert main(["run", "block-pushing", "--plain", "--runs=1", "--trials=2", "--set=learner.use=idle"]) == 0


def test_show_gives_each_settings_meaning_as_it_was_written(capsys):
    assert main(["plugins", "show", "second:twin"]) == 0
    out = capsys.readouterr().out
    assert "Does [bold]nothing[/]." in out
    assert re.search(r"patience +2\.5 +from 0 to 5 +How long it \[red\]waits\.", out)


def test_a_name_that_two_kinds_have_gives_both(capsys):
    assert main(["plugins", "show", "random"]) == 0
    assert re.findall(r'The (\w+) "random"', capsys.readouterr().out) == ["learner", "solver"]


def test_check_passes_a_sound_plugin_and_fails_it_with_a_bad_setting(capsys):
    Path("student.py").write_text(MODULE.replace("Idle", "Lazy"))
    assert main(["plugins", "check", "lazy", "--plugin", "student.py"]) == 0
    assert re.findall(r"\n  (\w+)", capsys.readouterr().out) == ["passed"] * 12
    assert main(["plugins", "check", "idle", "--set", "choice=3"]) == 1
    assert re.search(r"FAILED +legal-actions +act\(\) gave 3", capsys.readouterr().out)


def test_check_fails_a_plugin_that_does_not_import(capsys):
    assert main(["plugins", "check", "missing"]) == 1
    assert re.search(r"FAILED +loads .*no_such_module", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["check", "idel"], 'Did you mean "idle"?'),
        (["check", "twin"], '"first-kit:twin" or "second:twin"'),
        (["check", "idle", "--kind", "metric"], 'no metric named "idle"'),
        (["check", "idle", "--scenario", "nowhere.toml"], "no file or built-in scenario"),
        (["check", "idle", "--set", "choice"], "KEY=VALUE"),
        (["check", "idle", "--set", "choise=1"], 'has no setting "choise". Did you mean "choice"?'),
        (["check", "dpomdp"], 'needs the setting "file"'),
        (["check"], "check NAME"),
        (["show", "missing"], "failed to import"),
        (["--set", "a=1"], "go with"),
        (["--plugin", "nowhere.py"], "no such Python file"),
    ],
)
def test_bad_input_is_explained(arguments, reason, capsys):
    assert main(["plugins", *arguments]) == 2
    assert reason in capsys.readouterr().err
