import pytest
from attrs import frozen

import coordtui
from coordtui.engine import registry
from coordtui.engine.scenario import files
from coordtui.plugins.learners.q import QLearning
from coordtui.tui.cli import COMMANDS, main


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command, "--help"])
    assert capsys.readouterr().out.startswith(f"usage: {' '.join(['coordtui', *command])}")


def test_list_names_every_built_in_scenario(capsys):
    assert main(["list"]) == 0
    assert set(files.built_in()) <= set(capsys.readouterr().out.split())


def test_check_gives_the_sizes_of_the_tuple(capsys):
    assert main(["check", "block-pushing", "--condition", "both"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["both:", f"{29 * 25 * 2:,}", "states,"] in [line[:3] for line in lines]
    assert ["follower", "1", "110", str(29 * 10 * 2)] in [line[:4] for line in lines]
    assert ["leader", "1", "220", str(29 * 2)] in [line[:4] for line in lines]


def test_check_says_what_each_learner_keeps(capsys):
    assert main(["check", "norms"]) == main(["check", "norms", "--set", "learner.shared=true"]) == 0
    assert main(["check", "lewis", "--set", "learner={use='actor-critic', hidden=[4]}"]) == 0
    out = capsys.readouterr().out
    assert "driver: 1 × 2 for each member," in out
    assert "driver: 1 × 2, shared," in out
    assert " numbers, " in out


def test_a_title_is_never_read_as_markup(capsys):
    assert main(["check", "dec-tiger", "--set", "title='[bold]虎[/] :smile:'"]) == 0
    assert "[bold]虎[/] :smile:" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rnu dec-tiger", 'there is no command "rnu". Did you mean "run"?'),
        ("check dec-tigre", 'Did you mean "dec-tiger"?'),
        ("check dec-tiger --set alpha=1", '"learner.alpha"'),
        ("check dec-tiger --set horizon", "KEY=VALUE"),
        ("check dec-tiger --set accuracy=2", "a probability must be from 0 to 1"),
        ("check block-pushing --condition sound,base", "repeat --condition"),
    ],
)
def test_bad_input_has_status_2_and_a_message(arguments, message, capsys):
    fixed = ["--set", "learner={use='fixed', action='listen'}"] * ("accuracy" in arguments)
    assert main(arguments.split() + fixed) == 2
    assert message in capsys.readouterr().err


@frozen
class NotANumber(QLearning):
    @staticmethod
    def update(value, target, rates):
        return value + float("nan")


@frozen
class Fraction(QLearning):
    def act(self, tables, turn, rates):
        return 0.5


@pytest.mark.parametrize(("learner", "message"), [(NotANumber, "NaN|does not exist"), (Fraction, "does not exist")])
def test_a_learner_that_goes_wrong_stops_the_run(learner, message, monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    coordtui.register(learner, "slip")
    with pytest.raises(coordtui.InputError, match=message):
        coordtui.run("dec-tiger", runs=1, trials=2, set={"learner.use": "slip"}, plain=True)
