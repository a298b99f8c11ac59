import json
import sys
from pathlib import Path

import pytest

import coordtui
from coordtui.engine import InputError, registry
from coordtui.engine.jit import compiler
from coordtui.tui.cli import main

GAME = """
agents.a.actions.pick = [0, 1, 2, 3]
transition.done = true
reward.all = "a.pick"
learner.use = "pick"
experiment = { runs = 2, trials = 3 }
"""


def learner(choice, name="Pick", head=""):
    """In GAME, the return is whatever it picks."""
    return f"""{head}
from attrs import frozen
from coordtui.engine import Learner

@frozen
class {name}(Learner):
    def act(self, tables, turn, rates):
        return {choice}
"""


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_added", {})
    Path("game.toml").write_text(GAME)
    yield
    registry._installed.cache_clear()
    for name in ("one", "two"):
        sys.modules.pop(name, None)


def install(distribution, source, target="Pick"):
    Path(f"{distribution}.py").write_text(source)
    (folder := Path(f"{distribution}-1.0.dist-info")).mkdir()
    (folder / "entry_points.txt").write_text(f"[coordtui.learners]\npick = {distribution}:{target}\n")
    registry._installed.cache_clear()


def picked(use="pick", plain=True, **options):
    return coordtui.run("game.toml", set={"learner.use": use}, plain=plain, **options).cells[0].summary("return").mean


def test_an_installed_plugin_is_imported_only_when_it_is_used():
    install("one", learner(2))
    assert [(p.distribution, p.version) for p in registry.plugins("learner") if p.name == "pick"] == [("one", "1.0")]
    picked("q")
    assert "one" not in sys.modules
    assert picked() == 2


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_module", "failed to import: ModuleNotFoundError"),
        ("def f(:", "failed to import: SyntaxError"),
        ("raise SystemExit(0)", "failed to import: SystemExit"),
        ("", "failed to import: AttributeError"),
        ("class Pick: ...", "is not a subclass of Learner"),
    ],
)
def test_a_broken_plugin_is_named_where_it_is_used_and_stops_no_other(source, reason):
    install("one", source)
    with pytest.raises(InputError, match=rf'game.toml:5:\d+: \[learner\] use: the learner "pick" from one {reason}'):
        coordtui.load("game.toml")
    assert 0 <= picked("q") <= 3


def test_a_shared_name_is_refused_until_its_distribution_is_given():
    install("one", learner(1))
    install("two", learner(2))
    with pytest.raises(InputError, match='Say which: "one:pick" or "two:pick"'):
        picked()
    assert (picked("one:pick"), picked("two:pick")) == (1, 2)


def test_a_file_does_not_silently_replace_an_installed_plugin():
    install("one", learner(1))
    Path("mine.py").write_text(learner(2))
    coordtui.register_file("mine.py")
    with pytest.raises(InputError, match=r'"mine.py:pick" or "one:pick"'):
        picked()


def test_a_file_does_not_silently_replace_another_files_plugin():
    for choice, file in enumerate(("a.py", "b.py")):
        Path(file).write_text(learner(choice))
        coordtui.register_file(file)
    assert (picked("a.py:pick"), picked("b.py:pick")) == (0, 1)


def test_an_unknown_name_gets_a_near_match():
    with pytest.raises(InputError, match=r'no learner named "histeretic" is installed\. Did you mean "hysteretic"\?'):
        picked("histeretic")


def test_a_file_offers_its_own_public_classes_by_their_hyphenated_names():
    Path("mine.py").write_text(learner(0, "MyNewRule") + learner(0, "_Draft", "from coordtui.engine import Metric"))
    assert [(p.kind, p.name) for p in coordtui.register_file("mine.py")] == [("learner", "my-new-rule")]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (None, "there is no such Python file"),
        ("1 / 0", "failed to import: ZeroDivisionError"),
        ("def f(:", "line 1"),
        ("x = 1", "defines no learner"),
    ],
)
def test_a_bad_file_is_the_users_input(source, reason, capsys):
    if source:
        Path("mine.py").write_text(source)
    assert main(["run", "game.toml", "--plugin", "mine.py"]) == 2
    error = capsys.readouterr().err
    assert error.startswith("mine.py") and reason in error


@pytest.mark.parametrize("line", ['plugin = "mine.py"', 'extends = "mine.py"', 'agents.a.learner.use = "mine:Pick"'])
def test_a_scenario_cannot_ask_for_a_file_to_be_run(line):
    Path("mine.py").write_text(learner(1, head="open('was-run', 'w').close()"))
    with pytest.raises(InputError):
        coordtui.load("game.toml", text=line + GAME)
    assert not Path("was-run").exists()


def test_a_plugin_that_cannot_be_compiled_runs_plainly_and_the_user_is_told_why(capsys):
    Path("mine.py").write_text(learner("json.loads('3')", head="import json"))
    assert main(["run", "game.toml", "--plugin", "mine.py", "--json"]) == 0
    out, error = capsys.readouterr()
    assert json.loads(out)["cells"][0]["metrics"]["return"]["mean"] == 3
    assert error.count("runs as plain Python") == 1
    assert "loads" in error and "mine.py, line 8" in error


def test_an_edited_plugin_is_not_served_from_the_cache_on_disk(monkeypatch):
    """Each edit keeps the file's length: to the method, to a function that it calls, and to a constant."""
    monkeypatch.setenv("COORDTUI_CACHE", "cache")
    for edits in ((0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)):
        monkeypatch.setattr(compiler, "_built", {})  # as in a new process
        head = f"MORE = {edits[2]}\ndef extra():\n    return MORE + {edits[1]}"
        Path("mine.py").write_text(learner(f"extra() + {edits[0]}", head=head))
        coordtui.register_file("mine.py")
        assert picked(plain=False, notify=pytest.fail) == sum(edits)
    assert len(list(Path("cache").rglob("*.nbi"))) == 4


def test_an_edited_plugin_is_not_served_from_memory():
    for choice in (1, 2):
        Path("mine.py").write_text(learner(choice))
        coordtui.register_file("mine.py")
        assert picked(plain=False, notify=pytest.fail) == choice


def test_a_damaged_package_stops_nothing_else():
    install("one", learner(1))
    Path("damaged-1.0.dist-info").mkdir()
    Path("damaged-1.0.dist-info/entry_points.txt").write_text("[coordtui.learners\n")
    with pytest.warns(match="damaged-1.0"):
        assert 0 <= picked("q") <= 3
