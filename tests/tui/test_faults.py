import pytest

from coordtui.engine.errors import InternalError
from coordtui.tui.cli import main


@pytest.fixture
def broken_list(monkeypatch):
    monkeypatch.delenv("COORDTUI_DEBUG", raising=False)
    monkeypatch.setattr("coordtui.tui.commands.list.built_in", lambda: {}["lost"])


def test_a_fault_of_ours_is_reported_as_ours_with_its_place(broken_list, capsys):
    assert main(["list"]) == 1
    first, second = capsys.readouterr().err.splitlines()
    assert first == "This is a fault in coordtui, not in your input: KeyError: 'lost'"
    assert "list.py, line" in second and "COORDTUI_DEBUG=1" in second


def test_a_fault_of_ours_in_a_rule_names_the_rule(broken_list, capsys, monkeypatch):
    def fail():
        raise InternalError.at(("reward", "all"), NameError("c"))

    monkeypatch.setattr("coordtui.tui.commands.list.built_in", fail)
    assert main(["list"]) == 1
    first, second = capsys.readouterr().err.splitlines()
    assert first.startswith("[reward] all: this is a fault in coordtui") and "COORDTUI_DEBUG=1" in second


def test_the_traceback_is_there_when_asked_for(broken_list, capsys, monkeypatch):
    monkeypatch.setenv("COORDTUI_DEBUG", "1")
    assert main(["list"]) == 1
    assert capsys.readouterr().err.startswith("Traceback")
